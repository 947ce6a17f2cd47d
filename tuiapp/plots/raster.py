"""Lines and points as places on a canvas, measured in cells from its bottom left corner."""

from typing import Any

import numpy as np

from engine import Bools, Floats, Ints
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Contours, Dots, Function, Segments, Trace

#: Braille dots in a cell.
ACROSS, UP = 2, 4
#: The fit is drawn over cells of more points than this, if there are enough in all to bury it.
CROWD = 4
#: A plot of more points than this is dense.
_DENSE = 100 * CROWD
#: Urgent marks overrun a dense plot if they have this share of its marks, and twice their share of points.
_OVERRUN = 0.25
#: A mark with no more neighbours than this stands alone.
_ALONE = 1
#: In dots up for each dot across.
_STEEP = 1.3
#: Points are binned this many at a time, so that they stay in cache.
_BLOCK = 1 << 16


class Raster:
    def __init__(self, x: Axis, y: Axis, columns: int, rows: int) -> None:
        self.x, self.y, self.columns, self.rows = x, y, columns, rows
        self.width, self.height = columns * ACROSS, rows * UP

    def trace(self, trace: Trace) -> tuple[Floats, Floats]:
        """The dots of a line, all of them on the canvas."""
        with np.errstate(all="ignore"):
            if isinstance(trace.shape, Contours):
                x, y = self._contours(trace.shape, trace.gap)
            elif isinstance(trace.shape, Segments):
                x, y = self._segments(trace.shape, trace.gap)
            else:
                x, y = self._curve(trace.shape, trace.gap)
        return self._inside(x / ACROSS, y / UP)

    def doubled(self, x: Floats, y: Floats, scattered: bool) -> tuple[Floats, Floats]:
        """A line as two, a dot apart: side by side where it is steep, unless its dots are in no order."""
        steep = np.zeros(len(x), dtype=bool)
        if len(x) > 1 and not scattered:
            steep = np.abs(np.gradient(y) * UP) > _STEEP * np.abs(np.gradient(x) * ACROSS)
        across, up = np.where(steep, 0.5 / ACROSS, 0), np.where(steep, 0, 0.5 / UP)
        return self._inside(np.r_[x - across, x + across], np.r_[y - up, y + up])

    def _inside(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        seen = (x >= 0) & (x < self.columns) & (y >= 0) & (y < self.rows)
        return x[seen], y[seen]

    def _curve(self, function: Function, gap: int) -> tuple[Floats, Floats]:
        x = np.arange(self.width) + 0.5
        at = self.x.sampled(x / self.width)
        known = ~np.isnan(at)
        y = np.full(len(x), np.nan)
        y[known] = (self.y.share(function(at[known])) * self.height).clip(-2, self.height + 2)
        lengths = np.concatenate([[0], np.fmax(1, np.abs(np.diff(y))).cumsum()])
        steps = np.arange(0, lengths[-1] + 0.01, gap)
        return np.interp(steps, lengths, x), np.interp(steps, lengths, y)

    def _segments(self, shape: Segments, gap: int) -> tuple[Floats, Floats]:
        size = np.array([[self.width], [self.height]])
        points = np.array([self.x.share(shape.x), self.y.share(shape.y)]) * size
        start, move = points[:, :-1], np.diff(points)
        # The share of each segment at which it enters the canvas and leaves it (Liang and Barsky).
        crossings = np.array([-start / move, (size - start) / move])
        enters = np.fmax(np.fmax.reduce(crossings.min(axis=0)), 0)
        leaves = np.fmin(np.fmin.reduce(crossings.max(axis=0)), 1)
        kept = np.isfinite(move).all(axis=0) & (enters <= leaves)
        start, move = (start + enters * move)[:, kept], ((leaves - enters) * move)[:, kept]
        counts = np.ceil(np.abs(move).max(axis=0).clip(1, size.max())).astype(int)
        segment = np.repeat(np.arange(len(counts)), counts + 1)
        along = np.arange(len(segment)) - ((counts + 1).cumsum() - counts - 1)[segment]
        x, y = start[:, segment] + move[:, segment] * (along / counts[segment])
        # Short segments fall on the same dots, which must count once for the gaps to show.
        dots = np.floor([x, y])
        new = np.diff(dots, prepend=np.nan).any(axis=0)
        return x[new][::gap], y[new][::gap]

    def _contours(self, shape: Contours, gap: int) -> tuple[Floats, Floats]:
        x, y = np.meshgrid(np.arange(self.width) + 0.5, np.arange(self.height) + 0.5, indexing="ij")
        values = shape.function(self.x.at(x.ravel() / self.width), self.y.at(y.ravel() / self.height))
        band = np.where(np.isnan(values), np.nan, np.searchsorted(shape.levels, values)).reshape(x.shape)
        edge = (abs(band[1:, 1:] - band[:-1, 1:]) > 0) | (abs(band[1:, 1:] - band[1:, :-1]) > 0)
        return x[1:, 1:][edge][::gap], y[1:, 1:][edge][::gap]

    def dots(self, dots: Dots) -> tuple[Ints, Bools, Bools]:
        """For each cell the kind that it shows, or −1; whether it is one of a crowd; and whether it is faint.

        A cell shows its commonest kind, or else one that must be seen. The first and the last row collect
        what lies below and above the canvas.
        """
        count, columns, rows = len(dots.marks), self.columns, self.rows
        tally = np.zeros((columns + 2) * (rows + 2) * count)
        for start in range(0, len(dots.x), _BLOCK):
            part = slice(start, start + _BLOCK)
            cell = _cells(self.x.share(dots.x[part]), columns) * (rows + 2)
            cell += _cells(self.y.share(dots.y[part]), rows)
            cell *= count
            tally += np.bincount(
                cell if dots.kinds is None else cell + dots.kinds[part], minlength=len(tally)
            )
        kinds, found = np.arange(count), tally.reshape(columns + 2, rows + 2, count)[1:-1]
        claims = np.where(kinds >= dots.urgent, (found > 0) * 1e12 * (1 + kinds), found * (1 + kinds / 1e6))
        shown = np.where(found.any(axis=2), claims.argmax(axis=2), -1)
        dense, faint = len(dots.x) > _DENSE, np.zeros(shown.shape, dtype=bool)
        if dense and dots.firm:
            faint[:, 1:-1] = _give_way(shown[:, 1:-1], found[:, 1:-1], dots.urgent, dots.firm)
        return shown, (found.sum(axis=2) > CROWD) & (shown < dots.urgent) & dense, faint


def _give_way(shown: Ints, found: Floats, urgent: int, firm: int) -> Bools:
    """Where urgent marks overrun the plot, give their cells in `shown` to the commonest kind.

    Returns those that remain with fewer points than the average cell, and that do not stand alone.
    """
    totals, used = found.sum(axis=2), shown >= 0
    claimed = (shown >= urgent) & (shown < firm)
    of_points = found[:, :, urgent:firm].sum() / max(1, totals.sum())
    if claimed.sum() <= max(_OVERRUN, 2 * of_points) * used.sum():
        return np.zeros_like(claimed)
    shown[claimed] = (firm - 1 - found[:, :, :firm][:, :, ::-1].argmax(axis=2))[claimed]
    padded, (columns, rows) = np.pad(used, 1), used.shape
    around = np.sum([padded[i : i + columns, j : j + rows] for i in range(3) for j in range(3)], axis=0) - 1
    faint: Bools = claimed & (shown >= urgent) & (totals < totals[used].mean()) & (around > _ALONE)
    return faint


def _cells(share: Floats, count: int) -> Any:
    """Cells from 1 to `count`; 0 and `count` + 1 collect what is off the canvas or not a number."""
    with np.errstate(all="ignore"):
        return np.fmin(np.fmax(share * count + 1, 0), count + 1).astype(np.intp)
