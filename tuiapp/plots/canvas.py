"""A Chart at a size, as lines: its cells, inside axes with round ticks."""

from dataclasses import dataclass, replace

import numpy as np
from rich.cells import cell_len

from tuiapp.drawing.text import Line, Pen
from tuiapp.plots.axes import Axis
from tuiapp.plots.cells import Cells, overwritten, split
from tuiapp.plots.chart import Chart

#: From this height a row can be spared for a ruled x axis above its labels.
_RULED = 16
#: The blanks between the labels of an x axis.
_APART = 3


@dataclass(frozen=True, eq=False)
class Drawn:
    chart: Chart
    lines: list[Line]
    #: Entries, most important first; the caller leaves out those that do not fit.
    legend: list[Line]
    #: Where the cells start, and how many there are.
    left: int = 0
    width: int = 0
    height: int = 0

    def with_cursor(self, pen: Pen, spot: tuple[float, float] | None) -> list[Line]:
        """The lines with the cell at `spot` bracketed. It costs no new plot."""
        if spot is None or not self.width:
            return self.lines
        across, up = self.chart.x.share(np.array(spot[:1]))[0], self.chart.y.share(np.array(spot[1:]))[0]
        if self.chart.points and self.chart.points.held:
            up = np.clip(up, 0, 0.999)
        if not (0 <= across < 1 and 0 <= up < 1):
            return self.lines
        row, column = self.height - 1 - int(up * self.height), self.left + int(across * self.width)
        glyph = "".join(text for text, _ in split(self.lines[row])[column : column + 1])
        cursor = [("[", "key"), (glyph if cell_len(glyph) == 1 else " ", "cursor"), ("]", "key")]
        return [*self.lines[:row], overwritten(self.lines[row], column - 1, cursor), *self.lines[row + 1 :]]


def draw(chart: Chart, pen: Pen, width: int, height: int) -> Drawn:
    rows = height - _axis_rows(height)
    chart = replace(chart, y=chart.y.aligned(rows))
    labels = _y_labels(chart.y, pen, rows)
    return _above_axis(chart, pen, labels, _margin(labels), width, rows, height)


def draw_stacked(chart: Chart, lower: Chart, pen: Pen, width: int, height: int) -> tuple[Drawn, Drawn]:
    """One plot over another, with one left margin and the upper one's x axis. The legend is the first's."""
    rows = height - _axis_rows(height) - 1
    under = max(3, rows // 3) | 1  # odd, so that zero has a row to itself
    lower = replace(lower, x=chart.x, y=lower.y.aligned(under))
    labels = _y_labels(chart.y, pen, rows - under), _y_labels(lower.y, pen, under)
    left = max(map(_margin, labels))
    top = _body(chart, pen, labels[0], left, width, rows - under)
    if not top.width:
        return draw(chart, pen, width, height), Drawn(lower, [], [])
    bottom = _above_axis(lower, pen, labels[1], left, width, under, height)
    title = pen.cut(f" {lower.title} ", top.width - 1)
    rule = [(" " * (left - 1) + pen.spell("├─"), "dim"), (title, "bold")]
    rule.append((pen.spell("─") * (top.width - 1 - cell_len(title)), "dim"))
    legend = top.legend + [each for each in bottom.legend if each not in top.legend]
    return replace(top, lines=[*top.lines, rule], legend=legend), bottom


def _axis_rows(height: int) -> int:
    return 2 if height >= _RULED else 1


def _y_labels(axis: Axis, pen: Pen, rows: int) -> dict[int, str]:
    """Labels by row from the top: the most that are evenly spaced and leave air between them."""
    if rows < 2:
        return {}
    most = len(axis.named) or max(3, min(8, max(5, rows // 3 + 1), (rows + 1) // 2))
    labels = {
        rows - 1 - min(rows - 1, int(share * rows)): pen.spell(text) for share, text in _placed(axis, most)
    }
    if len(labels) < 2 and most > 2:  # so few rows that round values share one
        ends = axis.at(np.array([1 - 0.5 / rows, 0.5 / rows])).tolist()
        return {row: pen.spell(axis.label(end)) for row, end in zip((0, rows - 1), ends, strict=True)}
    return labels


def _margin(labels: dict[int, str]) -> int:
    return max(map(len, labels.values()), default=0) + 2


def _placed(axis: Axis, most: int) -> list[tuple[float, str]]:
    ticks = axis.ticks(most)
    shares = axis.share(np.array([value for value, _ in ticks])).clip(0, 1).tolist()
    return list(zip(shares, (text for _, text in ticks), strict=True))


def _body(chart: Chart, pen: Pen, labels: dict[int, str], left: int, width: int, rows: int) -> Drawn:
    """The cells and the y axis. Its name stands in the top row, or else in the legend if it is needed."""
    columns = width - left - 1
    if rows < 2 or columns < 4:
        return Drawn(chart, [], [])
    cells, legend = Cells(chart, pen, columns, rows), list(chart.legend)
    if chart.y.name:
        title = pen.spell(f"↑ {chart.y.title}")
        name = title if chart.y.offset else pen.cut(title, 2 * columns // 3)
        size = cell_len(name)
        start = next((at for at in range(columns - size + 1) if cells.is_free(at, rows - 1, size)), None)
        if not chart.dots and cells.crossed[:size, -1].any():  # with no points, the lines are the data
            start = None
        if start is not None:
            cells.write(name, "", start, rows - 1)
        elif chart.y.offset or chart.y.name not in chart.title:
            legend.insert(0, [(title, "")])
    cells.name_traces()
    lines = [
        [(labels.get(row, "").rjust(left - 1) + pen.spell("┤" if row in labels else "│"), "dim"), *line]
        for row, line in enumerate(cells.lines)
    ]
    return Drawn(chart, lines, legend + cells.legend, left, columns, rows)


def _above_axis(
    chart: Chart, pen: Pen, labels: dict[int, str], left: int, width: int, rows: int, height: int
) -> Drawn:
    """The body, and under it the x axis. Its name ends the rule or the labels, or else leads the legend."""
    body = _body(chart, pen, labels, left, width, rows)
    if not body.width:
        return body
    axis, columns, legend = chart.x, body.width, body.legend
    title = pen.spell(f"{axis.title} →")
    name = title if axis.offset else pen.cut(axis.name, max(4, columns // 3)) + pen.spell(" →")
    ticks = _x_labels(axis, pen, left, columns)
    ruled = _axis_rows(height) == 2
    # On the rule the name costs no label, unless it is so long that it would hide their ticks.
    on_rule = ruled and cell_len(name) <= columns // 2
    if not on_rule:
        clear = [tick for tick in ticks if tick[1] + len(tick[2]) < width - 1 - cell_len(name)]
        if len(clear) < 2:
            name, legend = "", [[(title, "")], *legend]
        else:
            ticks = clear
    text = ""
    for _, start, label in ticks:
        text = text.ljust(start) + label
    lines = [[(text, "dim")]]
    if ruled:
        lines.insert(0, [(" " * (left - 1) + pen.spell(_rule(axis, columns, ticks)), "dim")])
    if name:
        row = 0 if on_rule else -1
        lines[row] = overwritten(lines[row], width - 2 - cell_len(name), [(f" {name}", "")])
    return replace(body, lines=body.lines + lines, legend=legend)


def _x_labels(axis: Axis, pen: Pen, left: int, columns: int) -> list[tuple[int, int, str]]:
    """Each label with its column and where its text starts: the most that stand apart."""
    widest = max(len(text) for _, text in axis.ticks(6))
    for most in range(max(2, min(10, columns // (widest + _APART) + 1)), 1, -1):
        labels: list[tuple[int, int, str]] = []
        end, apart = -_APART, 1 if most == 2 else _APART
        placed = _placed(axis, most)
        if axis.zero and axis.low <= axis.zero[0] and len(placed) > 3:
            (zero, _), (share, text) = placed[:2]
            # Zero stands close to the scale, so it costs the label beside it rather than every other one.
            if int(share * columns) - len(text) // 2 - int(zero * columns) - 1 < apart:
                del placed[1]
        for share, text in placed:
            column, text = min(columns - 1, int(share * columns)), pen.spell(text)
            start = max(0, min(left + column - len(text) // 2, left + columns - len(text)))
            if most == 2 and end - start < len(text) // 2:  # the last resort: off centre, beside the first
                start = max(start, end + 1)
            if start >= end + apart and start + len(text) <= left + columns + 1:
                labels.append((column, start, text))
                end = start + len(text)
        if len(labels) == len(placed):
            break
    return labels


def _rule(axis: Axis, columns: int, ticks: list[tuple[int, int, str]]) -> str:
    """The axis's line, with a tick over each label and a gap where a log scale breaks off before zero."""
    values = axis.sampled((np.arange(columns) + 0.5) / columns)
    rule = [" " if np.isnan(value) else "─" for value in values]
    for column, _, _ in ticks:
        rule[column] = "┬"
    return "└" + "".join(rule)
