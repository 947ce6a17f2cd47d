"""The inside of a plot: its lines, points and names, as styled text."""

from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from rich.cells import cell_len

from engine import Bools, Floats, Ints
from tuiapp.drawing.text import STYLES, Line, Pen
from tuiapp.plots.braille import braille
from tuiapp.plots.chart import Chart, Contours, Dots, Segments, Trace, entry
from tuiapp.plots.raster import UP, Raster

_ROLES = list(STYLES)
_RULE = "┆"
#: Fewer dots than this, left over beside the strong line, would be taken for specks.
_FEWEST_DOTS = 4
#: The share of its dots that a line to be drawn whole may lose.
_MOST_BLURRED = 0.2
#: The rows that a dotted line must keep from the strong one, or their dots would read as one blur.
_CLEARANCE = 0.8
#: In placing a label: the strong line counts as this many more, and covering a line as this many beside it.
_STRONG_COST, _COVER_COST = 3, 4
#: The end of a series counts as this many lines, since it tells where the series leads.
_END_COST = 10
#: Series that coincide take turns, of this many columns each.
_TURN = 2


@dataclass(frozen=True, eq=False)
class Layer:
    """The dots of a trace, in cells."""

    x: Floats
    y: Floats

    @property
    def cells(self) -> tuple[Ints, Ints]:
        return self.x.astype(int), self.y.astype(int)

    def only(self, kept: Bools) -> "Layer":
        return Layer(self.x[kept], self.y[kept])


class Cells:
    """`lines` from the top down, and `legend` for the traces that could be drawn.

    Its arrays are indexed by column and by row from the bottom.
    """

    def __init__(self, chart: Chart, pen: Pen, columns: int, rows: int) -> None:
        self.chart, self.pen, self.columns, self.rows = chart, pen, columns, rows
        self.raster = Raster(chart.x, chart.y, columns, rows)
        self._glyphs, self._roles = np.full((columns, rows), " "), np.zeros((columns, rows), dtype=int)
        #: Cells that no name may cover, those of the strong line, and the number of lines through each.
        self.taken = np.zeros((columns, rows), dtype=bool)
        self.strong = np.zeros((columns, rows), dtype=bool)
        self.crossed = np.zeros((columns, rows))
        self.legend: list[Line] = []
        self._too_near: set[Trace] = set()
        whole = [self._layer(trace) for trace in chart.traces]
        self._traces = list(zip(chart.traces, whole, self._kept_apart(whole), strict=True))
        for column, _, role in self._rule_columns():
            self._put((column, slice(rows - 1)), _RULE, role)
        self._draw_traces()
        for dots in chart.dots:
            self._draw_points(dots)
        self.lines = [self._line(row) for row in reversed(range(rows))]
        self._name_rules()

    def _put(self, cells: Any, glyph: str, role: str) -> None:
        self._glyphs[cells], self._roles[cells] = self.pen.spell(glyph), _ROLES.index(role)

    def _line(self, row: int) -> Line:
        text, roles = "".join(self._glyphs[:, row].tolist()), self._roles[:, row]
        ends = [0, *(1 + np.flatnonzero(roles[1:] != roles[:-1])).tolist(), self.columns]
        return [(text[start:stop], _ROLES[roles[start]]) for start, stop in pairwise(ends)]

    def _layer(self, trace: Trace) -> Layer:
        if self.pen.ascii and isinstance(trace.shape, Contours) and len(trace.shape.levels) > 2:
            # Whole cells are too coarse for every ring.
            trace = replace(trace, shape=replace(trace.shape, levels=trace.shape.levels[::2]))
        x, y = self.raster.trace(trace)
        if trace.strong and not _glyph(trace, self.pen):
            x, y = self.raster.doubled(x, y, isinstance(trace.shape, Contours))
        return Layer(x, y)

    def _draw_traces(self) -> None:
        dotted = []
        for trace, _, layer in self._traces:
            if glyphs := _glyph(trace, self.pen):
                heights = (layer.y % 1 * len(glyphs)).astype(int)
                for height, glyph in enumerate(glyphs):
                    self._put(layer.only(heights == height).cells, glyph, trace.role)
            elif len(layer.x):
                dotted.append((_ROLES.index(trace.role), layer.x, layer.y))
        for column, row, text, role in braille(dotted, self.columns, self.rows) if dotted else ():
            run = slice(column, column + len(text)), row
            self._glyphs[run], self._roles[run] = list(text), role

    def _kept_apart(self, layers: list[Layer]) -> list[Layer]:
        """Each layer without what lies under a later one, or too near the strong line."""
        near = np.zeros((self.columns, self.rows * UP), dtype=bool)
        reach = np.arange(-round(_CLEARANCE * UP) + 1, round(_CLEARANCE * UP))
        # A cell has one colour, so it can hold the dots of several lines only if they share that.
        owner, kept = np.full((self.columns, self.rows), -1), []
        turns = self._turns(layers)
        for trace, layer in zip(self.chart.traces[::-1], layers[::-1], strict=True):
            role, clear = _ROLES.index(trace.role), self._clear_of(near, trace, layer)
            if len(layer.x) and not len(clear.x):
                self._too_near.add(trace)
            if trace in turns:
                clear = clear.only(turns[trace][clear.cells])
            kept.append(clear.only(np.isin(owner[clear.cells], (-1, role))))
            self.crossed[layer.cells] += 1
            owner[kept[-1].cells] = role
            if trace.strong:
                dots = (layer.y[:, None] * UP).astype(int) + reach
                near[layer.cells[0][:, None], dots.clip(0, self.rows * UP - 1)] = True
                self.strong[layer.cells] = True
        return kept[::-1]

    def _turns(self, layers: list[Layer]) -> dict[Trace, Bools]:
        """The cells that each series may have, so that none is hidden under another for long."""
        series = {t: layer for t, layer in zip(self.chart.traces, layers, strict=True) if _is_series(t)}
        if len(series) < 2:
            return {}
        through = np.zeros((len(series), self.columns, self.rows), dtype=bool)
        for own, layer in zip(through, series.values(), strict=True):
            own[layer.cells] = True
        turn = np.arange(self.columns)[:, None] // _TURN % through.sum(axis=0).clip(1)
        return dict(zip(series, through.cumsum(axis=0) - 1 == turn, strict=True))

    def _clear_of(self, near: Bools, trace: Trace, layer: Layer) -> Layer:
        """The dots that are not `near` the strong line. A solid line or a lettered one keeps them all."""
        if trace.gap == 1 or (trace.label and not trace.if_hidden):
            return layer
        column, dot = layer.x.astype(int), (layer.y * UP).astype(int)
        # A band has no label. It runs beside the strong line however steep, so it needs room sideways too.
        sides = (0,) if trace.label else (-1, 0, 1)
        clear = ~np.any([near[(column + side).clip(0, self.columns - 1), dot] for side in sides], axis=0)
        needed = (1 - _MOST_BLURRED) * len(dot) if trace.whole else min(_FEWEST_DOTS, len(dot))
        return layer.only(clear & (clear.sum() >= needed))

    def _draw_points(self, dots: Dots) -> None:
        """Through a crowd the strong line keeps every other column, so that both can be seen."""
        kinds, crowded, faint = self.raster.dots(dots)
        shown, crowded = kinds[:, 1:-1], crowded[:, 1:-1]
        shown[::2][(crowded & self.strong)[::2]] = -1
        for kind in reversed(range(len(dots.marks))) if dots.spaced else ():
            own = np.pad(shown == kind, ((1, 1), (0, 0)))
            shown[(own[:-2] | own[2:]) & (shown < kind)] = -1
        self.taken |= shown >= 0
        for kind in _kinds_in(shown):
            self._put(shown == kind, *dots.marks[kind])
        speck = "," if self.pen.ascii else "·"  # the ASCII for this dot would be that of full weight
        for kind in _kinds_in(shown[faint[:, 1:-1]]):
            glyph, role = dots.marks[kind]
            self._put((shown == kind) & faint[:, 1:-1], speck, role)
            self.legend.append(entry(speck, role, f"a few {glyph}"))
        for glyph, edge in (("▼", 0), ("▲", -1)) if dots.held else ():
            outside = kinds[:, edge]
            self.taken[outside >= 0, edge] = True
            for kind in _kinds_in(outside):
                self._put((outside == kind, edge), glyph, dots.marks[kind][1])

    def _rule_columns(self) -> list[tuple[int, str, str]]:
        shares = self.chart.x.share(np.array([at for at, _, _ in self.chart.rules])).tolist()
        return [
            (int(share * self.columns), text, role)
            for share, (_, text, role) in zip(shares, self.chart.rules, strict=True)
            if 0 <= share < 1
        ]

    def _name_rules(self) -> None:
        """Each label beside its rule, where it hides least, and then as high as there is room."""
        for column, text, role in self._rule_columns():
            size = cell_len(text := self.pen.spell(text))
            places = [
                (np.count_nonzero(self._glyphs[start : start + size, row] != " "), start, row)
                for start in (column + 1, column - size)
                for row in range(self.rows - 2, -1, -1)
                if text and start >= 0 and self.is_free(start, row, size)
            ]
            if places:
                _, start, row = min(places, key=lambda place: place[0])
                self.write(text, role, start, row)

    def name_traces(self) -> None:
        """Write each label on its line, and make the legend. What needs explaining least comes last."""
        last: list[Line] = []
        for trace, whole, drawn in self._traces[::-1]:
            symbol = _symbol(trace, self.pen)
            if trace.if_hidden and not len(drawn.x):
                if trace in self._too_near:
                    last.insert(0, [(trace.if_hidden, "dim")])
                continue
            labelled = bool(trace.label) and self._label(trace, drawn if trace.if_hidden else whole)
            if trace.name and (len(drawn.x) or labelled):
                (last if trace.strong else self.legend).append(
                    entry(trace.label or symbol, trace.role, trace.name)
                )
            elif trace.label and not labelled and len(drawn.x):
                self.legend.append(entry(symbol, trace.role, trace.label))
        self.legend += last

    def _label(self, trace: Trace, layer: Layer) -> bool:
        """Put the label where it covers least of the other lines, and has fewest beside it."""
        text = _shortened(self.pen, trace.label, max(1, self.columns // 2))
        size = cell_len(text)
        if not len(layer.x) or size > self.columns:
            return False
        others = self.crossed + _STRONG_COST * self.strong
        others[layer.cells] -= 1
        beside = np.pad(others, ((0, 0), (1, 1)))
        cost = _COVER_COST * others + beside[:, :-2] + beside[:, 2:]
        for each, whole, _ in self._traces:
            if _is_series(each) and len(whole.x):
                cost[tuple(cells[[0, -1]] for cells in whole.cells)] += _COVER_COST * _END_COST
        sums = np.pad(np.array([cost, self.taken]).cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
        # It may end at the line, stand across it or start at it, and it keeps a blank on each side.
        column, row = (np.tile(each, 3) for each in layer.cells)
        start = (column - np.repeat([size - 1, size // 2, 0], len(layer.x))).clip(0, self.columns - size)
        covered, blocked = (
            sums[:, (start + size + 1).clip(max=self.columns), row] - sums[:, (start - 1).clip(0), row]
        )
        if blocked.all():
            return False
        best = np.lexsort((-start, covered, blocked > 0))[0]
        self.write(text, trace.role, int(start[best]), int(row[best]))
        return True

    def is_free(self, start: int, row: int, size: int) -> bool:
        """Whether text there would hide no point, no other text and none of the strong line."""
        cells = slice(max(0, start - 1), start + size + 1), row
        return start + size <= self.columns and not (self.taken[cells] | self.strong[cells]).any()

    def write(self, text: str, role: str, start: int, row: int) -> None:
        """Text that has been spelt, at a row counted from the bottom."""
        stop = start + cell_len(text)
        if len(text) > 1:  # among lines a word needs its blanks
            if stop < self.columns and self._glyphs[stop, row] != self.pen.spell(_RULE):
                text += " "
            if start > 0 and self._glyphs[start - 1, row] != self.pen.spell(_RULE):
                text, start = f" {text}", start - 1
        self.lines[-1 - row] = overwritten(self.lines[-1 - row], start, [(text, role)])
        self.taken[start:stop, row] = True


def _is_series(trace: Trace) -> bool:
    """A solid line through given points, which has its name on it."""
    return isinstance(trace.shape, Segments) and bool(trace.label) and trace.gap == 1 and not trace.strong


def _kinds_in(cells: Ints) -> list[int]:
    """Not by `np.unique`, which would load numpy.ma before the first frame."""
    return sorted(set(cells[cells >= 0].tolist()))


def _shortened(pen: Pen, text: str, width: int) -> str:
    """Cut in the middle, since terms such as area^2 and area^3 differ at their ends."""
    text = pen.spell(text)
    if cell_len(text) <= width or width < 8:
        return pen.cut(text, width)
    return pen.cut(text[:-3], width - cell_len(text[-3:])) + text[-3:]


def _glyph(trace: Trace, pen: Pen) -> str:
    """The characters that a trace is drawn with; none if it is drawn in dots."""
    if not pen.ascii:
        return trace.glyph
    usual = "=" if trace.strong else {1: "-", 2: "~", 3: ":"}.get(trace.gap, ".")
    return trace.plain or trace.glyph or usual


def _symbol(trace: Trace, pen: Pen) -> str:
    """A piece of the line, for the legend."""
    return _glyph(trace, pen) or ("⠶⠶" if trace.strong else {1: "⠒⠒", 2: "⠂⠂"}.get(trace.gap, "⠂⠐"))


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
