"""The points with their fitted values, residuals and weights, as CSV."""

from collections.abc import Iterator, Sequence

import numpy as np

from tuiapp.reports.analysis import Analysis
from tuiapp.reports.csv_output import Column, to_csv
from tuiapp.reports.groups import GroupResult

#: The place, from 0, of the `used` column. The predictors, y and any prior weight follow it.
USED = 2


def points_csv(analysis: Analysis) -> bytes:
    return to_csv([_columns(analysis)])


def group_csv(results: Sequence[GroupResult], _: Analysis) -> bytes:
    return to_csv(_columns(result.analysis) for result in results if result.analysis)


def _columns(analysis: Analysis) -> list[Column]:
    sample, dataset, points = analysis.sample, analysis.dataset, analysis.points
    added = np.full(len(sample) - len(sample.rows), np.nan)
    before: list[Column] = [
        ("row", np.r_[dataset.rows[sample.rows] + 1, added], int),
        ("line", np.r_[dataset.lines[sample.rows], added], int),
        ("used", analysis.used, int),
    ]
    theirs: list[Column] = [(name, x, float) for name, x in zip(dataset.names, sample.X.T, strict=True)]
    theirs.append((dataset.y_name, sample.y, float))
    after: list[Column] = [] if analysis.priors is None else [("prior_weight", analysis.priors, float)]
    after += [
        ("fitted", points.fitted, float),
        ("residual", points.residuals, float),
        ("weight", points.weights, float),
        ("leverage", sample.spread(analysis.fit.leverage), float),
        ("outlier", analysis.outliers, int),
        *_words(analysis),
    ]
    own = list(_own_units(analysis))
    taken = {name for name, _, _ in theirs + own}

    def ours(columns: list[Column]) -> list[Column]:
        return [(f"reweigh_{name}" if name in taken else name, cells, kind) for name, cells, kind in columns]

    return [*ours(before), *theirs, *ours(after), *own]


def _words(analysis: Analysis) -> Iterator[Column]:
    sample, dataset, every = analysis.sample, analysis.dataset, range(len(analysis.sample))
    states, reasons = [""] * len(sample), [""] * len(sample)
    for i in np.flatnonzero(sample.edited | ~sample.included).tolist():
        states[i], reasons[i] = sample.state_of(i), sample.reason(i)
        if sample.edited[i] and not sample.included[i]:
            states[i] += ", moved"
    yield "state", states, str
    yield "reason", reasons, str
    if (column := dataset.x_column) and column.kind != "number" and sample.x is not None:
        yield column.kind, [column.show(x) for x in sample.x.tolist()], str
    if dataset.table.text_columns:
        labels = [dataset.whole_label(row) for row in dataset.rows[sample.rows].tolist()]
        yield "label", [*labels, *map(sample.label, every[len(labels) :])], str
    if sample.group is not None:
        yield "group", [sample.group] * len(sample), str
    if dataset.part(0):
        yield "part", [sample.part(i) for i in every], str


def _own_units(analysis: Analysis) -> Iterator[Column]:
    """The columns that were fitted only through an expression of them."""
    sample, x, y = analysis.sample, analysis.dataset.x_units, analysis.dataset.y_units
    if x and x.name not in analysis.dataset.names and sample.x is not None:
        yield x.name, sample.x, float
    if not y.is_plain:
        yield y.name, sample.readings, float
