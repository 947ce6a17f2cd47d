"""A Chart at a size, as lines. plotext draws the cells; the ticks are ours, as its own are not round.

plotext aborts the process on a line with a value that is not finite or far outside the limits. It is
therefore given only separate points, already checked to lie on the canvas.
"""

import re
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from rich.cells import cell_len

from engine.arrays import Floats
from tuiapp.drawing.text import STYLES, Line, Pen
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Chart, Dots, Trace
from tuiapp.plots.loading import plotext

#: plotext carries each role through as a colour number.
_ROLES = list(STYLES)
_FIRST_COLOUR = 16
_RUNS = re.compile(r"\x1b\[38;5;(\d+)m([^\x1b]*)|\x1b\[[\d;]*m|([^\x1b]+)")
#: Braille dots in a cell.
_ACROSS, _UP = 2, 4
#: The fit is drawn over cells of more points than this, if there are enough in all to bury it.
CROWD = 4

Layer = tuple[str, str, Floats, Floats]  # glyph, role, and positions in cells


@dataclass(frozen=True, eq=False)
class Drawn:
    chart: Chart
    lines: list[Line]
    left: int
    width: int
    height: int

    def with_cursor(self, pen: Pen, spot: tuple[float, float] | None) -> list[Line]:
        """The lines with the cell at `spot` bracketed. It costs no new plot."""
        if spot is None or not self.width:
            return self.lines
        across, up = self.chart.x.share(np.array(spot[:1]))[0], self.chart.y.share(np.array(spot[1:]))[0]
        if not (0 <= across < 1 and 0 <= up < 1):
            return self.lines
        row, column = self.height - 1 - int(up * self.height), self.left + int(across * self.width)
        cells = [(glyph, role) for text, role in self.lines[row] for glyph in text]
        cells += [(" ", "")] * (column + 2 - len(cells))
        cells[column - 1 : column + 2] = [("[", "key"), (cells[column][0], "cursor"), ("]", "key")]
        return [*self.lines[:row], _joined(cells[: self.left + self.width]), *self.lines[row + 1 :]]


def _joined(cells: Line) -> Line:
    line: Line = []
    for text, role in cells:
        if line and line[-1][1] == role:
            line[-1] = (line[-1][0] + text, role)
        else:
            line.append((text, role))
    return line


def draw(chart: Chart, pen: Pen, width: int, height: int) -> Drawn:
    roomy = height >= 14
    rows = height - 1 - roomy
    ticks = chart.y.ticks(max(3, min(8, max(5, rows // 3 + 1), rows // 2 + 1))) if rows > 1 else []
    labels = {rows - 1 - min(rows - 1, int(share * rows)): text for share, text in _placed(chart.y, ticks)}
    left = max((len(text) for text in labels.values()), default=0) + 2
    columns = width - left - 1
    if rows < 2 or columns < 4:
        return Drawn(chart, [], 0, 0, 0)
    layers = [layer for trace in chart.traces for layer in _trace(chart, trace, pen, columns, rows)]
    for at, _, role in chart.rules:
        if 0 <= (share := chart.x.share(np.array([at]))[0]) < 1:
            layers.insert(0, ("┆", role, np.full(rows - 1, share * columns), np.arange(rows - 1) + 0.5))
    crowds, singles = zip(*(_dots(chart, dots, columns, rows) for dots in chart.dots), ([], []), strict=True)
    layers += chain(*crowds, [layer for layer in layers if layer[1] == "key" and any(crowds)], *singles)
    layers += [layer for layer in layers if layer[0].isalnum() and len(layer[2]) == 1]  # the curves' tags
    body = _plot(layers, pen, columns, rows)
    body[0] = _named(pen, body[0], f"↑ {chart.y.name}", columns)
    for place, (at, text, role) in enumerate(chart.rules):
        if text and 0 <= (share := chart.x.share(np.array([at]))[0]) < 1 and place + 1 < rows:
            body[place + 1] = _written(pen, body[place + 1], text, int(share * columns), columns, role)
    lines = [
        [(labels.get(row, "").rjust(left - 1) + pen.spell("┤" if row in labels else "│"), "dim"), *line]
        for row, line in enumerate(body)
    ]
    return Drawn(chart, lines + _x_axis(chart, pen, left, columns)[not roomy :], left, columns, rows)


def _placed(axis: Axis, ticks: list[tuple[float, str]]) -> list[tuple[float, str]]:
    shares = axis.share(np.array([value for value, _ in ticks])).clip(0, 1).tolist()
    return list(zip(shares, (text for _, text in ticks), strict=True))


def _x_axis(chart: Chart, pen: Pen, left: int, columns: int) -> list[Line]:
    """The ruled line, and the labels with the axis's name at their end."""
    name = pen.cut(chart.x.name, max(4, columns // 4)) + pen.spell(" →")
    room = left + columns - cell_len(name)
    widest = max((len(text) for _, text in chart.x.ticks(6)), default=1)
    rule, text = ["─"] * columns, ""
    for share, label in _placed(chart.x, chart.x.ticks(max(2, min(10, columns // (widest + 4))))):
        column = min(columns - 1, int(share * columns))
        rule[column] = "┬"
        start = max(0, left + column - len(label) // 2)
        if start > len(text) - (not text) and start + len(label) < room:
            text = text.ljust(start) + label
    return [
        [(" " * (left - 1) + pen.spell("└" + "".join(rule)), "dim")],
        [(text.ljust(room), "dim"), (name, "")],
    ]


def _named(pen: Pen, line: Line, name: str, columns: int) -> Line:
    """The y axis's name, in the blank cells at the top left."""
    if not line or line[0][1]:
        return line
    blank = len(line[0][0]) - len(line[0][0].lstrip())
    name = pen.cut(name, min(blank - 1, columns // 2)) if blank > 4 else ""
    return [(name, ""), (line[0][0][cell_len(name) :], ""), *line[1:]]


def _written(pen: Pen, line: Line, text: str, column: int, columns: int, role: str) -> Line:
    """A rule's label beside it, on the side that has room."""
    text = pen.spell(text)
    start = column + 1 if column + 1 + len(text) <= columns else column - len(text)
    cells = [(glyph, own) for part, own in line for glyph in part]
    if start >= 0:
        cells[start : start + len(text)] = [(glyph, role) for glyph in text]
    return _joined(cells)


def _trace(chart: Chart, trace: Trace, pen: Pen, columns: int, rows: int) -> list[Layer]:
    with np.errstate(all="ignore"):
        if trace.level is None:
            x, y = _along(chart, trace, columns * _ACROSS, rows * _UP)
        else:
            x, y = _contour(chart, trace, columns * _ACROSS, rows * _UP)
    x, y = x / _ACROSS, y / _UP
    at = int(trace.tag_at * len(x))
    tag = [(trace.tag, trace.role, x[at : at + 1], y[at : at + 1])] if trace.tag else []
    if not pen.ascii:
        return [("braille", trace.role, x, y), *tag]
    _, first = np.unique(x.astype(int) * rows + y.astype(int), return_index=True)
    x, y = x[first], y[first]
    if trace.gap > 1:
        return [(":" if trace.gap % 2 else "~" if trace.gap == 2 else ".", trace.role, x, y), *tag]
    third = (y % 1 * 3).astype(int)
    return [*((glyph, trace.role, x[third == i], y[third == i]) for i, glyph in enumerate("_-'")), *tag]


def _along(chart: Chart, trace: Trace, width: int, height: int) -> tuple[Floats, Floats]:
    """Dots at even steps along the part of the curve that is on the canvas."""
    x = np.arange(width) + 0.5
    y = (chart.y.share(trace.function(chart.x.at(x / width))) * height).clip(-2, height + 2)
    lengths = np.concatenate([[0], np.fmax(1, np.abs(np.diff(y))).cumsum()])
    steps = np.arange(0, lengths[-1] + 0.01, trace.gap)
    x, y = np.interp(steps, lengths, x), np.interp(steps, lengths, y)
    seen = (y >= 0) & (y < height)
    return x[seen], y[seen]


def _contour(chart: Chart, trace: Trace, width: int, height: int) -> tuple[Floats, Floats]:
    x, y = np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5, indexing="ij")
    values = trace.function(chart.x.at(x.ravel() / width), chart.y.at(y.ravel() / height))
    above = values.reshape(x.shape) > (trace.level or 0)
    edge = (above[1:, 1:] != above[:-1, 1:]) | (above[1:, 1:] != above[1:, :-1])
    return x[1:, 1:][edge][:: trace.gap], y[1:, 1:][edge][:: trace.gap]


def _dots(chart: Chart, dots: Dots, columns: int, rows: int) -> tuple[list[Layer], list[Layer]]:
    """The crowded cells, and the others. Each shows its commonest kind, or else one that must be seen."""
    count = len(dots.marks)
    tally = np.zeros((columns + 2) * (rows + 2) * count)
    for start in range(0, len(dots.x), 1 << 16):
        part = slice(start, start + (1 << 16))
        cell = _cells(chart.x.share(dots.x[part]), columns) * (rows + 2)
        cell += _cells(chart.y.share(dots.y[part]), rows)
        cell *= count
        tally += np.bincount(cell if dots.kinds is None else cell + dots.kinds[part], minlength=len(tally))
    kinds = np.arange(count)
    claims = tally.reshape(columns + 2, rows + 2, count)[1:-1, 1:-1]
    claims = np.where(kinds >= dots.urgent, (claims > 0) * 1e12 * (1 + kinds), claims * (1 + kinds / 1e6))
    top = (claims.argmax(axis=2) + 1) * claims.any(axis=2)
    crowded = (tally.reshape(columns + 2, rows + 2, count)[1:-1, 1:-1].sum(axis=2) > CROWD) & (
        top <= dots.urgent
    )
    crowded &= len(dots.x) > 100 * CROWD

    def layers(cells: Any) -> list[Layer]:
        places = (np.nonzero((top == kind + 1) & cells) for kind in kinds)
        return [(*mark, x + 0.5, y + 0.5) for mark, (x, y) in zip(dots.marks, places, strict=True) if len(x)]

    return layers(crowded), layers(~crowded)


def _cells(share: Floats, count: int) -> Any:
    """Cells from 1 to `count`; 0 and `count` + 1 collect what is off the canvas or not a number."""
    with np.errstate(all="ignore"):
        return np.fmin(np.fmax(share * count + 1, 0), count + 1).astype(np.intp)


@cache
def _marker(glyph: str, role: str) -> Any:
    return plotext.marker(glyph, plotext.pixel(_FIRST_COLOUR + _ROLES.index(role)))


def _plot(layers: list[Layer], pen: Pen, columns: int, rows: int) -> list[Line]:
    """plotext has one figure for the whole process, so only the thread that paints may call this."""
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
    for glyph, role, x, y in layers:
        if len(x):
            figure.draw(figure.signal(x.tolist(), y.tolist(), marker=_marker(pen.spell(glyph), role)))
    return [
        _joined(
            [
                (text or blank, _ROLES[int(colour) - _FIRST_COLOUR] if colour else "")
                for colour, text, blank in _RUNS.findall(row)
                if text or blank
            ]
        )
        for row in figure.build().string().split("\n")[:rows]
    ]
