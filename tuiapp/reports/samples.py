"""A run's samples as CSV."""

from collections.abc import Sequence

from engine import InputError, SampleResult
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.csv_output import Column, to_csv
from tuiapp.reports.groups import GroupResult
from tuiapp.reports.readback import ReadBack, read_back
from tuiapp.reports.run_page import flag_words, in_order
from tuiapp.tables.units import Units


def samples_csv(analysis: Analysis) -> bytes:
    return _csv([analysis])


def group_csv(results: Sequence[GroupResult], _: Analysis) -> bytes:
    return _csv([result.analysis for result in results if result.analysis])


def _csv(analyses: Sequence[Analysis]) -> bytes:
    found = [in_order(analysis, read_back(analysis, rivals=False)) for analysis in analyses]
    if not any(found):
        raise InputError("there are no samples: no row is an unknown, and no reading was typed", "no_samples")
    judged = any(analysis.acceptance for analysis in analyses)
    return to_csv(_columns(*each, judged) for each in zip(analyses, found, strict=True))


def _columns(analysis: Analysis, found: Sequence[ReadBack], judged: bool) -> list[Column]:
    results, count = [each.result for each in found], len(found)
    columns: list[Column] = []
    if judged:
        outcome = "FAILED" if analysis.run_failed else "passed"
        columns.append(("run", [outcome if analysis.acceptance else ""] * count, str))
    if analysis.sample.group is not None:
        columns.append(("group", [analysis.sample.group] * count, str))
    edited = ["EDITED DATA"] if analysis.sample.is_edited else []
    flags = [[*edited, *flag_words(analysis, each).values()] for each in results]
    assert analysis.dataset.x_units is not None
    x, y = _with_unit(analysis.dataset.x_units), _with_unit(analysis.dataset.y_units)
    return [
        *columns,
        ("label", [each.label for each in found], str),
        ("result", [_result(analysis, each) for each in results], str),
        ("readings", [each.readings for each in results], int),
        (f"mean {y}", [each.y for each in results], float),
        ("CV (%)", [None if each.cv is None else 100 * each.cv for each in results], float),
        ("dilution", [each.dilution for each in results], float),
        (f"{x} read back", [each.x for each in results], float),
        ("low", [each.low for each in results], float),
        ("high", [each.high for each in results], float),
        ("flags", ["; ".join(each) for each in flags], str),
    ]


def _with_unit(units: Units) -> str:
    """A column's name, with the unit that its cells or a row of units gave it."""
    unit = units.column.unit if units.column else ""
    return f"{units.name} ({unit})" if unit else units.name


def _result(analysis: Analysis, result: SampleResult) -> float | str:
    """What to report: x, or the bound that stands for it."""
    column = analysis.dataset.x_column
    assert column is not None
    if result.less_than is not None:
        return f"< {column.show(result.less_than)}"
    if result.more_than is not None:
        return f"> {column.show(result.more_than)}"
    if result.x is None:
        return ""
    return result.x if column.kind == "number" else column.show(result.x)
