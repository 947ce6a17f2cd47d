"""The inside of a plot: its lines, points and names, as styled text. plotext draws the cells.

plotext aborts the process on a line with a value that is not finite or far outside the limits. It is
therefore given only separate points, already checked to lie on the canvas.
"""

import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from rich.cells import cell_len

from engine.arrays import Bools, Floats, Ints
from tuiapp.drawing.text import STYLES, Line, Pen
from tuiapp.plots.chart import Chart, Trace, entry
from tuiapp.plots.loading import plotext
from tuiapp.plots.raster import ACROSS, UP, Raster

#: plotext carries each role through as a colour number.
_ROLES = list(STYLES)
_FIRST_COLOUR = 16
_RUNS = re.compile(r"\x1b\[38;5;(\d+)m([^\x1b]*)|\x1b\[[\d;]*m|([^\x1b]+)")
_BRAILLE = "braille"
#: Fewer dots than this, left over beside the strong line, would be taken for specks.
_FEWEST_DOTS = 4
#: The rows that a line must keep from the strong one, or their dots would read as one blur.
_CLEARANCE = 0.8


@dataclass(frozen=True, eq=False)
class Layer:
    glyph: str
    role: str
    x: Floats
    y: Floats

    @property
    def cells(self) -> tuple[Ints, Ints]:
        return self.x.astype(int), self.y.astype(int)

    def only(self, kept: Bools) -> "Layer":
        return Layer(self.glyph, self.role, self.x[kept], self.y[kept])


class Cells:
    """`lines` from the top down, and `legend` for the traces that could be drawn."""

    def __init__(self, chart: Chart, pen: Pen, columns: int, rows: int) -> None:
        self.chart, self.pen, self.columns, self.rows = chart, pen, columns, rows
        self.raster = Raster(chart.x, chart.y, columns, rows)
        #: Cells that no name may cover, and the number of lines through each cell.
        self.taken = np.zeros((columns, rows), dtype=bool)
        self.crossed = np.zeros((columns, rows))
        self.legend: list[Line] = []
        whole = [self._layer(trace) for trace in chart.traces]
        drawn = self._kept_apart(whole)
        crowds, singles = self._points()
        strong = [layer for trace, layer in zip(chart.traces, drawn, strict=True) if trace.strong]
        self.lines = _plot([*self._rules(), *drawn, *crowds, *(strong if crowds else []), *singles], self)
        self._name_rules()
        self._pending = list(zip(chart.traces, whole, drawn, strict=True))

    def _layer(self, trace: Trace) -> Layer:
        x, y = self.raster.trace(trace)
        if trace.glyph or self.pen.ascii:
            return Layer(trace.glyph or _plain(trace), trace.role, x, y)
        if trace.strong:
            x, y = self.raster.inside(np.r_[x, x], np.r_[y - 0.5 / UP, y + 0.5 / UP])
        return Layer(_BRAILLE, trace.role, x, y)

    def _kept_apart(self, layers: list[Layer]) -> list[Layer]:
        """Each layer without what lies under a later one, or too near the strong line."""
        near = np.zeros((self.columns, self.rows * UP), dtype=bool)
        reach = np.arange(-round(_CLEARANCE * UP) + 1, round(_CLEARANCE * UP))
        kept = []
        for trace, layer in zip(self.chart.traces[::-1], layers[::-1], strict=True):
            column, dot = layer.x.astype(int), (layer.y * UP).astype(int)
            clear = layer.only(~near[column, dot] & (self.crossed[layer.cells] == 0))
            if len(clear.x) < min(_FEWEST_DOTS, len(layer.x)):
                clear = clear.only(np.zeros(len(clear.x), dtype=bool))
            self.crossed[layer.cells] += 1
            if trace.strong:
                near[column[:, None], (dot[:, None] + reach).clip(0, self.rows * UP - 1)] = True
                self.taken[layer.cells] = True
            kept.append(clear)
        return kept[::-1]

    def _points(self) -> tuple[list[Layer], list[Layer]]:
        crowds: list[Layer] = []
        singles: list[Layer] = []
        for dots in self.chart.dots:
            shown, crowded = self.raster.dots(dots)
            outside = (("▼", 0, shown[:, 0]), ("▲", self.rows - 1, shown[:, -1]))
            shown, crowded = shown[:, 1:-1], crowded[:, 1:-1]
            self.taken |= shown >= 0
            for kind in np.unique(shown[shown >= 0]).tolist():
                for layers, cells in ((crowds, crowded), (singles, ~crowded)):
                    x, y = np.nonzero((shown == kind) & cells)
                    if len(x):
                        layers.append(Layer(dots.marks[kind][0], dots.marks[kind][1], x + 0.5, y + 0.5))
            for glyph, row, kinds in outside if dots.held else ():
                self.taken[kinds >= 0, row] = True
                for kind in np.unique(kinds[kinds >= 0]).tolist():
                    at = np.flatnonzero(kinds == kind) + 0.5
                    singles.append(Layer(glyph, dots.marks[kind][1], at, np.full(len(at), row + 0.5)))
        return crowds, singles

    def _rule_columns(self) -> list[tuple[int, str, str]]:
        shares = self.chart.x.share(np.array([at for at, _, _ in self.chart.rules])).tolist()
        return [
            (int(share * self.columns), text, role)
            for share, (_, text, role) in zip(shares, self.chart.rules, strict=True)
            if 0 <= share < 1
        ]

    def _rules(self) -> list[Layer]:
        y = np.arange(self.rows - 1) + 0.5
        return [Layer("┆", role, np.full(len(y), at + 0.5), y) for at, _, role in self._rule_columns()]

    def _name_rules(self) -> None:
        """Each label beside its rule, as high as there is room."""
        for column, text, role in self._rule_columns():
            size = cell_len(text := self.pen.spell(text))
            start = column + 1 if column + 1 + size <= self.columns else column - size
            if text and start >= 0:
                free = (row for row in range(self.rows - 2, -1, -1) if self.is_free(start, row, size))
                if (row := next(free, None)) is not None:
                    self.write(text, role, start, row)

    def name_traces(self) -> None:
        """Write each label on its line, and make the legend. What needs explaining least comes last."""
        last: list[Line] = []
        for trace, whole, drawn in self._pending[::-1]:
            labelled = bool(trace.label) and self._label(trace, whole)
            if trace.name and (len(drawn.x) or labelled):
                named = entry(trace.label or _symbol(trace, self.pen), trace.role, trace.name)
                (last if trace.strong else self.legend).append(named)
            elif trace.if_hidden and len(whole.x):
                last.insert(0, [(trace.if_hidden, "dim")])
            elif trace.label and not labelled and len(drawn.x):
                self.legend.append(entry(_symbol(trace, self.pen), trace.role, trace.label))
        self.legend += last

    def _label(self, trace: Trace, layer: Layer) -> bool:
        """Put the label where it covers least of the other lines, and has fewest beside it."""
        text = self.pen.cut(trace.label, max(1, self.columns // 3))
        size = cell_len(text)
        if not len(layer.x) or size > self.columns:
            return False
        others = self.crossed.copy()
        others[layer.cells] -= 1
        around = np.pad(others, ((0, 0), (1, 1)))
        cost = 4 * others + around[:, :-2] + around[:, 2:] + 1e6 * self.taken
        totals = np.vstack([np.zeros(self.rows), cost.cumsum(axis=0)])
        column, row = layer.cells
        start = (column - size // 2).clip(0, self.columns - size)
        covered = (
            totals[np.minimum(start + size + 1, self.columns), row] - totals[np.maximum(start - 1, 0), row]
        )
        best = int(np.argmin(covered - 1e-3 * column))
        if covered[best] >= 1e6:
            return False
        self.write(text, trace.role, int(start[best]), int(row[best]))
        return True

    def is_free(self, start: int, row: int, size: int) -> bool:
        return start + size <= self.columns and not self.taken[start : start + size, row].any()

    def write(self, text: str, role: str, start: int, row: int) -> None:
        """Text that has been spelt, at a row counted from the bottom."""
        self.lines[-1 - row] = overwritten(self.lines[-1 - row], start, [(text, role)])
        self.taken[start : start + cell_len(text), row] = True


def _plain(trace: Trace) -> str:
    if trace.plain:
        return trace.plain
    if trace.strong:
        return "="
    return {1: "-", 2: "~", 3: ":"}.get(trace.gap, ".")


def _symbol(trace: Trace, pen: Pen) -> str:
    """A piece of the line, for the legend."""
    if trace.glyph or pen.ascii:
        return trace.glyph or _plain(trace)
    if trace.strong:
        return "⠶⠶"
    return {1: "⠒⠒", 2: "⠂⠂"}.get(trace.gap, "⠂⠐")


def split(line: Line) -> Line:
    """One span for each cell. A wide character is followed by an empty one."""
    cells: Line = []
    for text, role in line:
        for glyph in text:
            size = cell_len(glyph)
            if size == 0 and cells:
                cells[-1] = (cells[-1][0] + glyph, role)
            else:
                cells += [(glyph, role), ("", role)][:size]
    return cells


def overwritten(line: Line, start: int, spans: Line) -> Line:
    cells, new = split(line), split(spans)
    stop = start + len(new)
    cells += [(" ", "")] * (stop + 1 - len(cells))
    if not cells[start][0]:  # half of a wide character cannot stay
        cells[start - 1] = (" ", "")
    if not cells[stop][0]:
        cells[stop] = (" ", "")
    cells[start:stop] = new
    while cells and cells[-1] == (" ", ""):
        cells.pop()
    return _joined(cells)


def _joined(spans: Line) -> Line:
    return [("".join(text for text, _ in run), role) for role, run in groupby(spans, lambda span: span[1])]


def _centred(places: Floats, dots: int) -> list[float]:
    """Each place at the middle of its dot, where plotext's own rounding cannot move it."""
    middles: list[float] = ((np.floor(places * dots) + 0.5) / dots).tolist()
    return middles


def _plot(layers: list[Layer], cells: Cells) -> list[Line]:
    """plotext has one figure for the whole process, so only the thread that paints may call this."""
    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.plot_size(cells.columns, cells.rows)
    figure.theme("colorless")
    figure.axes(False)
    for name, size in (("x", cells.columns), ("y", cells.rows)):
        ruler = figure.ruler(name)
        ruler.lim(0, size)
        ruler.alignment("edge")
        ruler.ticks([])
    for layer in layers:
        if len(layer.x):
            colour = plotext.pixel(_FIRST_COLOUR + _ROLES.index(layer.role))
            marker = plotext.marker(cells.pen.spell(layer.glyph), colour)
            figure.draw(figure.signal(_centred(layer.x, ACROSS), _centred(layer.y, UP), marker=marker))
    return [
        _joined(
            [
                (text or blank, _ROLES[int(colour) - _FIRST_COLOUR] if colour else "")
                for colour, text, blank in _RUNS.findall(row)
                if text or blank
            ]
        )
        for row in figure.build().string().split("\n")[: cells.rows]
    ]
