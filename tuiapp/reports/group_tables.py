"""All the groups at once: their fits worst first, how they differ, and their samples."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from engine import CURVES, Fit, SharedFit, Sharing, contrasts, number
from tuiapp.reports import run_page, wording
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.comparison import MOST_TERMS, determined, estimate_columns, undetermined_note
from tuiapp.reports.grid import Cell, Grid, Headed, Shown
from tuiapp.reports.groups import GroupResult
from tuiapp.reports.readback import read_back

#: Intervals and outliers take a millisecond or two a group, so a table gives them for no more than these.
MOST_DETAILED = 500
#: The shift costs a fit under every other loss, so it is given for no more groups than this.
_MOST_SHIFTED = 50
_MOST_COMPARED = 24
#: A group's note names its outliers if there are no more than these.
_MOST_NAMED = 3


def grids(results: Sequence[GroupResult]) -> list[Grid]:
    """The table of groups, then their differences where those can be told."""
    fitted = {name: analysis for name, analysis, _ in results if analysis}
    groups = group_grid(results)
    if len(fitted) < 2 or not _are_comparable([analysis.fit for analysis in fitted.values()]):
        return [groups]
    differences = _contrast_grid(fitted)
    if differences.rows:
        return [groups, differences]
    return [replace(groups, notes=(*differences.notes, *groups.notes))]


def _are_comparable(fits: Sequence[Fit]) -> bool:
    """If they share parameters; or if they are few, have intervals, and are not polynomials."""
    if fits[0].spec.share:
        return True
    return len(fits) <= _MOST_COMPARED and fits[0].asked.degree == 1 and fits[0].inference is not None


def _contrast_grid(analyses: dict[str, Analysis]) -> Grid:
    """Of all that the groups do not share; or, if they share nothing, of the parameter that leads."""
    first_name, first = next(iter(analyses.items()))
    spec, leading = first.fit.spec, _leading(first.fit)
    fits = {name: each.fit for name, each in islice(analyses.items(), MOST_DETAILED)}

    def is_compared(term: str) -> bool:
        if not spec.share:
            return term == leading
        return term not in spec.share and not _is_value_in_1970(term, first)

    rows = [
        (name, term, contrast)
        for name, own in contrasts(fits).items()
        for term, contrast in own.items()
        if is_compared(term)
    ]
    reference = f"{first.dataset.choice.by} {first_name}"
    notes = [f"Each is against {reference}, with its 95% interval."] if rows else []
    lost = set(filter(is_compared, first.fit.undetermined.names))
    if lost:
        notes.append(
            f"No group is compared by {', '.join(sorted(lost))}: the reference is the first group, "
            f"{reference}, whose data do not determine {'it' if len(lost) == 1 else 'them'}."
        )
    if any(is_compared(term) for fit in fits.values() for term in set(fit.undetermined.names) - lost):
        notes.append("A group is not compared by a parameter that its data do not determine.")
    if sharing := sharing_of(first.fit):
        notes.append(sharing_text(sharing))
    names = dict(zip(first.fit.terms, dict(wording.coefficients(first.fit, first.dataset)), strict=False))
    cells = [
        (
            name,
            f"{'ratio of' if each.ratio else 'difference in'} {names.get(term, term)}",
            *map(_precise, (each.value, each.low, each.high)),
        )
        for name, term, each in rows
    ]
    return Grid(("group", "compared", "value", "low", "high"), cells, tuple(notes), [row[0] for row in rows])


def _precise(value: float | None) -> Shown | None:
    return None if value is None else Shown(value, number(value))


def _is_value_in_1970(term: str, analysis: Analysis) -> bool:
    """Lines in time that are not parallel differ there by an amount that means nothing."""
    fit = analysis.fit
    parallel = set(fit.terms) <= set(fit.spec.share)
    return term == wording.INTERCEPT and not parallel and wording.in_time(fit, analysis.dataset) is not None


def sharing_of(fit: Fit) -> Sharing | None:
    return fit.sharing if isinstance(fit, SharedFit) else None


def sharing_text(sharing: Sharing) -> str:
    names = ", ".join(sharing.names)
    if sharing.f is None or sharing.p is None:
        return f"The groups share {names}. Whether they should cannot be tested."
    finding = "The data are against that" if sharing.p < wording.SIGNIFICANT else "The data allow that"
    return f"The groups share {names}. {finding}: {wording.f_test(sharing.f, sharing.dof, sharing.p)}."


def group_grid(results: Iterable[GroupResult]) -> Grid:
    """Groups without a fit first, then failed runs, then those whose rows lie furthest from their fit."""
    ranked = sorted(results, key=_badness, reverse=True)
    fits = [each.analysis.fit if each.analysis else None for each in ranked]
    first = next((each.analysis for each in ranked if each.analysis), None)
    detailed = [fit if place < MOST_DETAILED else None for place, fit in enumerate(fits)]
    classes = first is not None and first.fit.loss.classifies
    measure = "0-1 error" if classes else "rms, the root mean square residual with the outliers counted"
    notes = [f"Worst first, by {measure}."]
    columns: list[Headed] = [("group", [each.name for each in ranked])]
    if first:
        estimates, more = _estimates(fits, detailed, first)
        columns += estimates
        notes += more
    if len(fits) > MOST_DETAILED:
        notes.append(f"Intervals and outliers are shown for the first {MOST_DETAILED}; JSON has them all.")
    columns += [
        _column("n", fits, lambda fit: fit.n),
        _column("scale", fits, lambda fit: fit.scale),
        _column("outliers", detailed, lambda fit: None if classes else int(fit.outliers.sum())),
        _column("0-1 error" if classes else "rms", fits, _misfit),
        ("note", [_note(each, place < MOST_DETAILED) for place, each in enumerate(ranked)]),
    ]
    return Grid.of(columns, notes, [each.name for each in ranked])


def _column(heading: str, fits: Sequence[Fit | None], cell: Callable[[Fit], Cell]) -> Headed:
    return heading, [cell(fit) if fit else None for fit in fits]


def _estimates(
    fits: Sequence[Fit | None], detailed: Sequence[Fit | None], first: Analysis
) -> tuple[list[Headed], list[str]]:
    """The coefficients. The one that groups are usually compared by comes first, with its interval."""
    columns, notes = estimate_columns(fits, first.dataset)
    term = _leading(first.fit)
    heading = columns[first.fit.terms.index(term)][0] if first.fit.spec.linear else term
    found = [wording.params(fit, first.dataset).get(term) if fit else None for fit in detailed]
    _, derived = _column(term, fits, lambda fit: float(fit.function.raw[fit.function.places[term]]))
    values = dict(columns).get(heading, derived)
    ends: list[Headed] = [
        ("low", [each.low if each else None for each in found]),
        ("high", [each.high if each else None for each in found]),
    ]
    if any(cell is not None for _, cells in ends for cell in cells):
        notes = [f"Low and high bound the 95% interval of {heading}.", *notes]
    others = [(name, cells) for name, cells in columns if name != heading]
    return [(heading, determined(heading, values, fits)), *ends, *others], notes


def _leading(fit: Fit) -> str:
    """EC50 or its like for a named curve, and otherwise the first term that each group has to itself."""
    spec = fit.spec
    names = (*CURVES[spec.model].logarithmic[::-1], *fit.terms) if spec.model in CURVES else fit.terms
    return next((name for name in names[:MOST_TERMS] if name not in (*dict(spec.fix), *spec.share)), names[0])


def _badness(result: GroupResult) -> tuple[bool, bool, float]:
    if result.analysis is None:
        return True, True, 0.0
    return False, result.analysis.run_failed, _misfit(result.analysis.fit)


def _misfit(fit: Fit) -> float:
    return fit.rms if fit.error_rate is None else fit.error_rate


def _note(result: GroupResult, detailed: bool) -> str:
    if result.analysis is None:
        return f"failed: {result.error}"
    sample, fit = result.analysis.sample, result.analysis.fit
    notes = []
    if result.analysis.acceptance:
        notes.append("RUN FAILED" if result.analysis.run_failed else "run passed")
    if sample.is_edited:
        notes.append("EDITED")
    if not sample.whole:
        notes.append(f"{np.count_nonzero(~sample.included)} excluded")
    if fit.status == "exact_fit":
        notes.append("exact fit")
    if fit.floor:
        notes.append("scale floored")
    if undetermined := undetermined_note(fit):
        notes.append(undetermined)
    if detailed and 0 < len(rows := np.flatnonzero(fit.outliers)) <= _MOST_NAMED:
        named = ", ".join(map(result.analysis.namer(rows), rows.tolist()))
        notes.append(f"outlier: row {named}" if len(rows) == 1 else f"outliers: rows {named}")
    return ", ".join(notes)


def sample_grid(results: Sequence[GroupResult]) -> Grid:
    """The samples of every group that has a fit, in one table."""
    columns: list[tuple[str, list[Cell]]] = []
    notes: list[str] = []
    for name, analysis, _ in results:
        if analysis and (found := read_back(analysis, rivals=len(results) <= _MOST_SHIFTED)):
            own = [
                ("group", [name] * len(found)),
                *run_page.sample_columns(analysis, run_page.in_order(analysis, found)),
            ]
            columns = columns or [(heading, []) for heading, _ in own]
            for (_, cells), (_, more) in zip(columns, own, strict=True):
                cells += more
            notes += run_page.sample_notes(analysis, found)
    if not columns:
        return Grid((), [], ("No group with a fit has anything to read back.",))
    return run_page.sample_grid(columns, notes, ())
