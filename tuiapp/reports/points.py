"""The points with their fitted values, residuals and weights, as CSV."""

import csv
import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.groups import GroupResult

#: The place, from 0, of the `used` column. The predictors, y and any prior weight follow it.
USED = 2


def points_csv(analysis: Analysis) -> str:
    return _csv([analysis])


def group_csv(results: Sequence[GroupResult], _: Analysis) -> str:
    return _csv([result.analysis for result in results if result.analysis])


def _csv(analyses: Sequence[Analysis]) -> str:
    """One row for each point of each analysis, with numbers at full precision."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    for analysis in analyses:
        headings, columns = zip(*_columns(analysis), strict=True)
        if analysis is analyses[0]:
            writer.writerow(map(_text, headings))
        writer.writerows(zip(*columns, strict=True))
    return out.getvalue()


def _columns(analysis: Analysis) -> list[tuple[str, Sequence[Any]]]:
    sample, dataset, fit, points = analysis.sample, analysis.dataset, analysis.fit, analysis.points
    added, every = len(sample) - len(sample.rows), range(len(sample))
    lines = dataset.lines[sample.rows].tolist() + [""] * added
    reasons = {line: _text(reason) for line, reason in sample.reasons.items()}
    used = sample.included if sample.weights is None else sample.included & (sample.weights > 0)
    theirs = [
        *zip(dataset.names, map(_numbers, sample.X.T), strict=True),
        (dataset.y_name, _numbers(sample.y)),
    ]
    states = [""] * len(sample)
    for i in np.flatnonzero(sample.edited | ~sample.included).tolist():
        states[i] = sample.state_of(i) + ", moved" * bool(sample.edited[i] and not sample.included[i])
    before: list[tuple[str, Sequence[Any]]] = [
        ("row", (dataset.rows[sample.rows] + 1).tolist() + [""] * added),
        ("line", lines),
        ("used", used.astype(int).tolist()),
    ]
    after: list[tuple[str, Sequence[Any]]] = []
    if sample.weights is not None:
        after.append(("prior_weight", _numbers(sample.weights)))
    after += [
        ("fitted", _numbers(points.fitted)),
        ("residual", _numbers(points.residuals)),
        ("weight", _numbers(points.weights)),
        ("leverage", _numbers(sample.spread(fit.leverage))),
        ("outlier", analysis.outliers.astype(int).tolist()),
        ("state", states),
        ("reason", [reasons.get(line, "") for line in lines]),
    ]
    if (column := dataset.x_column) and column.kind != "number":
        after.append((column.kind, [_text(column.show(x)) for x in sample.X[:, 0].tolist()]))
    if dataset.table.text_columns:
        after.append(("label", [_text(sample.label(i)) for i in every]))
    if sample.group is not None:
        after.append(("group", [_text(sample.group)] * len(sample)))
    taken = {name for name, _ in theirs}

    def ours(columns: list[tuple[str, Sequence[Any]]]) -> list[tuple[str, Sequence[Any]]]:
        return [(f"reweigh_{name}" if name in taken else name, cells) for name, cells in columns]

    return [*ours(before), *theirs, *ours(after)]


def _numbers(values: Floats) -> Sequence[Any]:
    cells: list[Any] = values.tolist()
    return [cell if cell == cell else "" for cell in cells] if np.isnan(values).any() else cells


def _text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from taking the cell for a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
