"""What `reweigh fit` prints."""

import shlex
from collections.abc import Sequence

import numpy as np

from engine.digits import brief, counted
from engine.results.summary import summary
from engine.spec import Spec
from tuiapp.reports.analysis import Analysis, unusable
from tuiapp.reports.command import flags_of
from tuiapp.reports.grid import Grid, Shown, grid_text
from tuiapp.tables.dataset import Dataset, Dropped
from tuiapp.tables.phrases import on_lines
from tuiapp.workspace.sample import Sample

#: Longer lists are cut short in the terminal; the exports hold them whole.
MOST = 10


def fit_text(analysis: Analysis) -> str:
    sample, dataset = analysis.sample, analysis.dataset
    heading = [f"{analysis.origin}: {columns_used(dataset)}", *edited_warning(sample)]
    _, body = summary(analysis.fit).split("\n", 1)  # the heading names the columns more fully
    parts = ["\n".join([*heading, body]), "\n".join(data_notes(sample))]
    if analysis.fit.status != "not_converged":
        parts.append("\n".join([analysis.verdict_text, *remedy(analysis)]))
        if len(analysis.verdict.rows):
            parts.append(grid_text(suspects(analysis)))
    return "\n\n".join(filter(None, parts))


def columns_used(dataset: Dataset) -> str:
    choice = dataset.choice

    def named(name: str) -> str:
        unit = dataset.table.column(name).unit
        return f"{name} ({unit})" if unit else name

    more = [f"{len(choice.x) - 30:,} more"] * (len(choice.x) > 30)
    text = f"{named(dataset.y_name)} ~ {' + '.join([*map(named, choice.x[:30]), *more])}"
    if dataset.x_column and dataset.x_column.kind != "number":
        text += " in days since 1970-01-01" if dataset.x_column.kind == "date" else " in hours"
    return text + (f", weighted by {choice.weights}" if choice.weights else "")


def options_used(spec: Spec, but: str = "") -> str:
    """The loss and the flags that differ from the defaults, for a table of several fits."""
    changed = {name: value for name, value in spec.changed().items() if name not in ("loss", but)}
    return " ".join([spec.loss, *flags_of(changed)])


def edited_warning(sample: Sample) -> list[str]:
    count = int(np.count_nonzero(sample.edited))
    return [f"EDITED DATA: {counted(count, 'what-if point')}, so this is not a fit to the file."] * bool(
        count
    )


def remedy(analysis: Analysis) -> list[str]:
    """The flags that mend what the verdict found."""
    spec, changes = analysis.workspace.spec, analysis.verdict.remedy
    needed = {name: value for name, value in changes.items() if getattr(spec, name) != value}
    without = "".join(f" without --{name}" for name, value in needed.items() if value is None)
    return [" ".join(f"Try {shlex.join(flags_of(needed))}{without}".split())] * bool(needed)


def data_notes(sample: Sample) -> list[str]:
    """Every way in which the rows fitted differ from the file's."""
    return [
        *sample.dataset.notes,
        *left_out(unusable(sample.dataset, sample.group)),
        *_cut("Excluded", exclusions(sample)),
        *_cut("Edited", edits(sample)),
    ]


def left_out(dropped: Sequence[Dropped]) -> list[str]:
    """Rows with the same reason share a line."""
    lines: dict[str, list[int]] = {}
    for row in dropped[:1000]:
        lines.setdefault(row.reason, []).append(row.line)
    shown = list(lines.items())[:MOST]
    more = len(dropped) - sum(len(each) for _, each in shown)
    items = [f"  {on_lines(each)}: {reason}" for reason, each in shown] + [f"  and {more:,} more"] * bool(
        more
    )
    return [f"Left out, {counted(len(dropped), 'row')}:", *items] if dropped else []


def exclusions(sample: Sample) -> list[str]:
    return [
        _place(sample, i) + (f": {reason}" if (reason := sample.reason(i)) else "")
        for i in np.flatnonzero(~sample.included).tolist()
    ]


def edits(sample: Sample) -> list[str]:
    def point(x: Sequence[float], y: float) -> str:
        return f"({', '.join(brief(value, 6) for value in (*x, y))})"

    found, dataset = [], sample.dataset
    for i in np.flatnonzero(sample.edited).tolist():
        now = point(sample.X[i], sample.y[i])
        if i < len(sample.rows):
            was = point(dataset.X[sample.rows[i]], dataset.y[sample.rows[i]])
            found.append(f"{_place(sample, i)}: moved from {was} to {now}")
        else:
            found.append(f"point {sample.number(i)}: added at {now}")
    return found


def suspects(analysis: Analysis, most: int = MOST) -> Grid:
    """The rows that the verdict names, worst first, with the lines that `--exclude` takes."""
    sample, points, rows = analysis.sample, analysis.points, analysis.verdict.rows
    shown = sample.fitted_points[rows[:most]].tolist()
    return Grid.of(
        [
            ("row", [sample.number(i) for i in shown]),
            ("label", [sample.label(i) for i in shown]),
            ("line", [sample.line(i) or None for i in shown]),
            (analysis.dataset.y_name, [float(sample.y[i]) for i in shown]),
            ("residual", [float(points.residuals[i]) for i in shown]),
            ("weight", [Shown(points.relative[i], f"{points.relative[i]:.3f}") for i in shown]),
        ],
        [f"and {len(rows) - most:,} more"] * (len(rows) > most),
    )


def _place(sample: Sample, i: int) -> str:
    return f"line {sample.line(i)} ({', '.join(filter(None, [f'row {sample.number(i)}', sample.label(i)]))})"


def _cut(title: str, items: list[str]) -> list[str]:
    more = [f"and {len(items) - MOST:,} more"] * (len(items) > MOST)
    lines = [f"  {item}" for item in items[:MOST] + more]
    return [f"{title}, {counted(len(items), 'row')}:", *lines] if items else []
