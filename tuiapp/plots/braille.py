"""Lines as braille characters, drawn by plotext.

plotext aborts the process on a line with a value that is not finite or far outside the limits, so it is given
only dots that lie on the canvas. It spends 10 µs on each, so a solid line is given by its corners.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from engine import Floats
from tuiapp.plots.raster import ACROSS, UP

#: plotext carries each line's number through as a colour.
_FIRST_COLOUR = 16
_RUNS = re.compile(r"\x1b\[38;5;(\d+)m([^\x1b]*)|\x1b\[[\d;]*m|([^\x1b]+)")
#: In dots: neighbours further apart than this are not joined, and a corner stands this far off straight.
_BREAK, _BEND = 1.6, 0.3


def braille(
    lines: Sequence[tuple[int, Floats, Floats]], columns: int, rows: int
) -> Iterator[tuple[int, int, str, int]]:
    """Each line is a number and its dots, in cells. Yields the column, row, text and number of each run.

    plotext has one figure for the whole process, so only the thread that paints may call this.
    """
    from tuiapp.plots.loading import plotext  # a terminal of ASCII alone never needs it

    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.plot_size(columns, rows)
    figure.theme("colorless")
    figure.axes(False)
    for name, size in (("x", columns), ("y", rows)):
        ruler = figure.ruler(name)
        ruler.lim(0, size)
        ruler.alignment("edge")
        ruler.ticks([])
    for number, x, y in lines:
        dots = np.array([x * ACROSS, y * UP])
        corners, joined = _corners(dots)
        # At the middle of its dot, plotext's own rounding cannot move a corner.
        across, up = ((np.floor(dots[:, corners]) + 0.5) / [[ACROSS], [UP]]).tolist()
        signal = figure.signal(
            across, up, marker=plotext.marker("braille", plotext.pixel(_FIRST_COLOUR + number))
        )
        for i in joined:
            signal.line(i)
        figure.draw(signal)
    for row, text in zip(range(rows - 1, -1, -1), figure.build().string().split("\n"), strict=False):
        column = 0
        for colour, run, blank in _RUNS.findall(text):
            if run:
                yield column, row, run, int(colour) - _FIRST_COLOUR
            column += len(run or blank)


def _corners(dots: Floats) -> tuple[list[int], list[int]]:
    """The dots that suffice to draw a line, and which of those are joined to the one before."""
    starts = (1 + np.flatnonzero(np.abs(np.diff(dots)).max(axis=0) > _BREAK)).tolist()
    corners, joined = [], []
    for first, stop in zip([0, *starts], [*starts, dots.shape[1]], strict=True):
        corners.append(first)
        ends = [stop - 1] if stop - 1 > first else []
        while ends:
            if (bend := _bend(dots, corners[-1], ends[-1])) is not None:
                ends.append(bend)
            else:
                joined.append(len(corners))
                corners.append(ends.pop())
    return corners, joined


def _bend(dots: Floats, first: int, last: int) -> int | None:
    """The dot between two others that is furthest from their chord, unless all are on it."""
    if last - first < 2:
        return None
    x, y = dots[:, first : last + 1] - dots[:, first : first + 1]
    length = np.hypot(x[-1], y[-1])
    off = np.abs(x * y[-1] - y * x[-1]) / length if length > 1 else np.hypot(x, y)
    furthest = 1 + int(off[1:-1].argmax())
    return first + furthest if off[furthest] > _BEND else None
