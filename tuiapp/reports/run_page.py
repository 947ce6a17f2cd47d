"""A calibration run's one page: passed or failed and why, then the samples, QCs, blanks and standards."""

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from engine import (
    Floats,
    Progress,
    Recoveries,
    SampleResult,
    brief,
    counted,
    lack_of_fit,
    limits,
    number,
    recover,
)
from tuiapp.reports import assay, wording
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.grid import Cell, Grid, Headed, Shown, as_written
from tuiapp.reports.readback import ReadBack, read_back
from tuiapp.tables.phrases import listed, shortened
from tuiapp.tables.roles import Measurement

#: Nobody reads a longer table of standards.
MOST_STANDARDS = 2000
#: The kinds of flag that a table says more briefly.
_BRIEFLY = {
    "below_range": "below range",
    "above_range": "above range",
    "below_lod": "not detected",
    "below_loq": "below LOQ",
}
#: The kinds of flag that are about a sample's readings, and so stay when a bound takes its result's place.
_OF_READINGS = ("disagree", "unread", "excluded")


@dataclass(frozen=True)
class Page:
    #: Whether the run passed, and why; empty if it is not judged.
    headline: str
    failed: bool
    #: Whether the headline ends with a caution.
    cautioned: bool
    #: By title. Their keys are the rows' (line, part); None for a typed reading or an added point.
    tables: dict[str, Grid]
    #: The limits and the test of lack of fit.
    notes: tuple[str, ...]
    #: For `unknown`, `qc` and `blank`: x in its column's own units, y as fitted, and the lines.
    marks: dict[str, tuple[Floats, Floats, list[int]]]
    #: By the key of a sample's row, the (line, part) of each of its readings.
    replicates: dict[Hashable, list[tuple[int, str]]]


def page(
    analysis: Analysis,
    readings: Sequence[float] = (),
    progress: Progress | None = None,
    most_standards: int = MOST_STANDARDS,
    with_lines: bool = False,
) -> Page:
    """`readings` are typed ones, besides those of the analysis. Lines are for a reader who has no cursor."""
    found = read_back(analysis, readings, progress)
    tables = {
        "Samples": samples(analysis, found),
        "QCs": qcs(analysis),
        "Blanks": blanks(analysis),
        "Standards": standards(analysis, most_standards),
    }
    if with_lines:
        tables |= {title: _with_lines(tables[title]) for title in ("QCs", "Blanks", "Standards")}
    notes = run_notes(analysis) if found or analysis.is_run else []
    shown = {title: grid for title, grid in tables.items() if grid.rows}
    places = [[_key(reading) for reading in each.replicates] for each in found if not each.is_typed]
    replicates: dict[Hashable, list[tuple[int, str]]] = {own[0]: own for own in places}
    return Page(
        analysis.run_text,
        analysis.run_failed,
        bool(analysis.run_cautions),
        shown,
        tuple(notes),
        marks(analysis, found),
        replicates,
    )


def line_cell(line: int, part: str) -> Shown | None:
    """A place as `--exclude` takes it. An added point has none."""
    return Shown(line, f"{line}@{part}" if part else str(line)) if line else None


def _with_lines(grid: Grid) -> Grid:
    """With each row's line after the columns that name it."""
    if not grid.rows:
        return grid
    columns: list[Headed] = list(zip(grid.headings, zip(*grid.rows, strict=True), strict=True))
    lines = [line_cell(*key) if isinstance(key, tuple) else None for key in grid.keys]
    columns.insert(2 if grid.headings[:2] == ("row", "label") else 1, ("line", lines))
    return Grid.of(columns, grid.notes, grid.keys)


def run_notes(analysis: Analysis) -> list[str]:
    calibration, notes = analysis.require_calibration(), []
    if analysis.acceptance:
        notes.append(assay.tolerance_text(analysis.acceptance))
    if found := limits(calibration):
        lod, loq = ("not reached" if x is None else number(x, 3) for x in (found.lod, found.loq))
        text = f"Limit of detection (LOD) {lod}, of quantification (LOQ) {loq}"
        if found.lod_ich is not None:
            text += f"; by ICH {number(found.lod_ich, 3)} and {number(found.loq_ich, 3)}"
        notes.append(text + ".")
    if test := lack_of_fit(calibration):
        finding = "the standards do not follow the model" if test.p < wording.SIGNIFICANT else "none is seen"
        without = f", with {counted(test.left_out, 'outlier')} left out" if test.left_out else ""
        notes.append(f"Lack of fit: {finding}{without}; {wording.f_test(test.f, test.dof, test.p)}.")
    return notes


def marks(analysis: Analysis, found: Sequence[ReadBack]) -> dict[str, tuple[Floats, Floats, list[int]]]:
    """Samples lie where they are read back, before any dilution; QCs and blanks at their known x."""
    sample = analysis.sample
    spots = {
        "unknown": [
            (each.result.x / each.result.dilution, each.result.response, each.measurements[0].line)
            for each in found
            if each.result.x is not None
        ],
        "qc": [(each.x / each.dilution, each.y, each.line) for each in sample.qcs if each.x is not None],
        "blank": [(each.x or 0.0, each.y, each.line) for each in sample.blanks],
    }
    return {
        role: (np.array([x for x, _, _ in own]), np.array([y for _, y, _ in own]), [line for *_, line in own])
        for role, own in spots.items()
        if own
    }


def sample_columns(analysis: Analysis, found: Sequence[ReadBack]) -> list[Headed]:
    results = [each.result for each in found]
    # On a plain file a typed reading is a question about the curve, and extrapolating may be the point of it.
    limited = assay.is_amount(analysis.dataset) and (analysis.is_run or analysis.sample.has_unknowns)
    cells = [_result_cells(analysis, each, limited) for each in results]
    x, low, high, flags = zip(*cells, strict=True) if cells else [()] * 4
    readings = [measurement.reading for each in found for measurement in each.measurements]
    shifts = [None if limited and _is_bounded(each.result) else _shift(each) for each in found]
    return [
        ("sample", [shortened(each.label) for each in found]),
        ("n", [each.readings for each in results]),
        (y_name(analysis), as_written([each.y for each in results], like=readings)),
        ("CV", [_percent(each.cv) for each in results]),
        ("dil", as_written([each.dilution for each in results])),
        (x_name(analysis), x),
        ("low", low),
        ("high", high),
        ("shift", shifts),
        ("flags", flags),
    ]


def sample_grid(columns: Sequence[Headed], notes: Iterable[str], keys: Sequence[Hashable]) -> Grid:
    """Without the count and the dilution where they are all 1."""
    kept = [(name, cells) for name, cells in columns if name not in ("n", "dil") or set(cells) != {1}]
    return Grid.of(kept, list(dict.fromkeys(notes)), keys)


def samples(analysis: Analysis, found: Sequence[ReadBack]) -> Grid:
    found = in_order(analysis, found)
    keys = [None if each.is_typed else _key(each.replicates[0]) for each in found]
    return sample_grid(sample_columns(analysis, found), sample_notes(analysis, found), keys)


def in_order(analysis: Analysis, found: Sequence[ReadBack]) -> Sequence[ReadBack]:
    """A plate is read across but mostly filled downwards, so its samples go by name, with 9 before 10."""

    def name(each: ReadBack) -> tuple[bool, str]:
        return each.is_typed, re.sub(r"\d+", lambda digits: digits[0].zfill(20), each.label)

    return sorted(found, key=name) if analysis.dataset.table.wells else found


def sample_notes(analysis: Analysis, found: Sequence[ReadBack]) -> list[str]:
    fit, calibration = analysis.fit, analysis.require_calibration()
    if not fit.predicts_readings:
        notes = [f"{fit.spec.loss} gives no prediction band here." if fit.inference else fit.inference_note]
    elif any(each.result.readings > 1 for each in found):
        notes = ["Low and high bound the 95% interval, for the mean of a sample's n readings."]
    else:
        notes = ["Low and high bound the 95% interval for one reading."]
    if any(each.result.dilution != 1 for each in found):
        notes.append("Results, and any limits that stand for them, are multiplied by the dilution (dil).")
    kinds = {flag.kind for each in found for flag in each.result.flags}
    if calibration.rule and kinds & {"below_range", "above_range"}:
        notes.append(f"Out of range, the {analysis.dataset.choice.weights} rule is a guess.")
    if "disagree" in kinds:
        notes.append(
            "Where replicates disagree, by more than the standards' noise, the interval is too narrow."
        )
    if any(each.rivals for each in found):
        notes.append("Shift is the furthest that another loss, which is named, moves the answer.")
    return notes


def qcs(analysis: Analysis) -> Grid:
    controls = assay.controls(analysis.sample, "qc")
    known, _, dilutions = assay.known_values(controls)
    y = np.array([each.y for each, _ in controls])
    calibration = analysis.require_calibration()
    found, recovery = recover(calibration, known, y, dilutions)
    verdicts = _verdicts(analysis.acceptance.qcs if analysis.acceptance else None, len(controls))
    flags = [_joined(*(_BRIEFLY[flag.kind] for flag in own)) for own in calibration.range_flags(y)]
    faults = [fault for _, fault in controls]
    return sample_grid(
        [
            ("QC", [_name(each) for each, _ in controls]),
            (x_name(analysis), as_written(known.tolist())),
            (y_name(analysis), as_written([each.reading for each, _ in controls])),
            ("dil", as_written(dilutions.tolist())),
            ("read back", [_x(analysis, x) for x in found.tolist()]),
            ("recovery", [_percent(share) for share in recovery.tolist()]),
            ("note", [_joined(*each) for each in zip(verdicts, faults, flags, strict=True)]),
        ],
        (),
        [_key(each) for each, _ in controls],
    )


def blanks(analysis: Analysis) -> Grid:
    """A blank is only asked whether anything is detected in it."""
    calibration, controls = analysis.require_calibration(), assay.controls(analysis.sample, "blank")
    found = [each for each, _ in controls]
    results = assay.results_of(calibration, analysis.dataset, found, pooled=False) if found else []
    seen = ["detected" if assay.is_detected(calibration, each) else "" for each in results]
    return Grid.of(
        [
            ("blank", [_name(each) for each in found]),
            (y_name(analysis), as_written([each.reading for each in found])),
            ("read back", [_x(analysis, each.x) for each in results]),
            ("note", [_joined(said, fault) for said, (_, fault) in zip(seen, controls, strict=True)]),
        ],
        keys=[_key(each) for each in found],
    )


def standards(analysis: Analysis, most: int = MOST_STANDARDS) -> Grid:
    """Each standard's x as read back from its own y, and that as a share of its known x."""
    sample, calibration = analysis.sample, analysis.require_calibration()
    assert sample.x is not None
    count = min(len(sample), most)
    x, y, shown = sample.x[:count], sample.y[:count], range(count)
    found, recovery = recover(calibration, x, y)
    verdicts = _verdicts(analysis.acceptance.standards if analysis.acceptance else None, count)
    states = [sample.state_of(i) or ("outlier" if analysis.outliers[i] else "") for i in shown]
    is_amount = assay.is_amount(analysis.dataset)
    notes = [f"The first {count:,} of {len(sample):,} standards are shown."] if count < len(sample) else []
    if analysis.acceptance and (unread := assay.controls(sample, "standard")):
        names = [_name(each) for each, _ in unread if each.x]
        notes.append(f"With no usable reading, and so failing: {listed(names)}.")
    return Grid.of(
        [
            ("row", [sample.number(i) for i in shown]),
            ("label", [sample.label(i) for i in shown]),
            (
                x_name(analysis),
                as_written(x.tolist()) if is_amount else [_x(analysis, at) for at in x.tolist()],
            ),
            (y_name(analysis), as_written(sample.readings[:count].tolist())),
            ("read back", [_x(analysis, at) for at in found.tolist()]),
            ("recovery", [_percent(share) if is_amount else None for share in recovery.tolist()]),
            ("weight", [Shown(w, f"{w:.2f}") for w in analysis.points.relative[:count].tolist()]),
            ("note", [_joined(*each) for each in zip(verdicts, states, strict=True)]),
        ],
        notes,
        [(sample.line(i), sample.part(i)) if sample.line(i) else None for i in shown],
    )


def x_name(analysis: Analysis) -> str:
    assert analysis.dataset.x_column is not None
    return analysis.dataset.x_column.name


def y_name(analysis: Analysis) -> str:
    return analysis.dataset.y_units.name


def _name(measurement: Measurement) -> str:
    return shortened(measurement.label or measurement.sample)


def _key(measurement: Measurement) -> tuple[int, str]:
    return measurement.line, measurement.part


def _joined(*words: str) -> str:
    return ", ".join(filter(None, words))


def _verdicts(recoveries: Recoveries | None, count: int) -> list[str]:
    if recoveries is None:
        return [""] * count
    return ["FAIL" if failed else "" for failed in (recoveries.judged & ~recoveries.passed)[:count].tolist()]


def _is_bounded(result: SampleResult) -> bool:
    return result.less_than is not None or result.more_than is not None


def _bound(result: SampleResult) -> Shown | None:
    if result.less_than is not None:
        # A standard's x is exact, and a limit is only an estimate.
        digits = 3 if result.flags[0].kind in ("below_lod", "below_loq") else 6
        return Shown(result.less_than, f"< {brief(result.less_than, digits)}")
    return None if result.more_than is None else Shown(result.more_than, f"> {brief(result.more_than, 6)}")


def flag_words(analysis: Analysis, result: SampleResult) -> dict[str, str]:
    """A result's flags as tables give them, by kind."""
    words = {flag.kind: _BRIEFLY.get(flag.kind, flag) for flag in result.flags}
    if "unreached" in words and not analysis.fit.spec.linear and _is_bounded(result):
        words["unreached"] = "beyond the asymptote"
    return words


def _result_cells(analysis: Analysis, result: SampleResult, limited: bool) -> tuple[Cell, Cell, Cell, str]:
    """x, low, high and the flags. Beyond a limit or the standards, that limit takes the place of x."""
    width = None if result.low is None or result.high is None else result.high - result.low
    x, low, high, *others = (
        _x(analysis, each, width) for each in (result.x, result.low, result.high, *result.others)
    )
    kinds, words = [flag.kind for flag in result.flags], flag_words(analysis, result)
    also = [f"also {each.text}" for each in others if each is not None]
    if not limited or (bound := _bound(result)) is None:
        return x, low, high, _joined(*words.values(), *also)
    # The first flag is the reason for the bound. Those about the interval go, as it is not shown.
    # Those about the readings lead, since the bound does not betray them if a narrow screen cuts the cell.
    reason = words[kinds[0]]
    if x is not None and kinds[0] != "below_lod":
        reason += f" (estimate {x.text})"
    return bound, None, None, _joined(*(words.get(kind, "") for kind in _OF_READINGS), reason, *also)


def _x(analysis: Analysis, x: float | None, width: float | None = None) -> Shown | None:
    """As a date or time if it is one; otherwise with digits enough to resolve `width`."""
    if x is None or math.isnan(x):
        return None
    column = analysis.dataset.x_column
    if column is not None and column.kind != "number":
        return Shown(x, column.show(x))
    assert analysis.calibration is not None
    low, high = analysis.calibration.range
    width = width or (high - low) / 2 or 1.0
    digits = 3 + math.floor(math.log10(max(abs(x) / width, 1)))
    return Shown(x, number(x, min(max(digits, 4), 15)))


def _percent(share: float | None) -> Shown | None:
    return None if share is None or math.isnan(share) else Shown(share, f"{share:.1%}")


def _shift(found: ReadBack) -> Shown | None:
    if (furthest := found.furthest) is None:
        return None
    loss, move = furthest
    return Shown(move, f"{'+' if move > 0 else ''}{number(move, 2)} ({loss})")
