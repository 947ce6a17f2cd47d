"""Fits, steps and sweeps as strict JSON."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from engine import (
    Acceptance,
    Fit,
    Ints,
    Limits,
    Notice,
    Step,
    Sweep,
    centred_equation,
    contrasts,
    equation,
    lack_of_fit,
    limits,
)
from tuiapp import __version__
from tuiapp.reports import assay
from tuiapp.reports.analysis import Analysis, dropped_from
from tuiapp.reports.command import changes_in
from tuiapp.reports.group_tables import sharing_of
from tuiapp.reports.groups import GroupResult
from tuiapp.reports.readback import ReadBack, read_back
from tuiapp.tables.dataset import Dataset
from tuiapp.workspace.state import RoleChange

Record = dict[str, Any]

#: Lists of outliers stop here. The points export marks them all.
MOST_ROWS = 1000
#: Indenting is several times slower, so a longer list has one item to a line.
_MOST_INDENTED = 1000
#: The types that are strict JSON whatever their value.
_PLAIN = {str, int, bool, type(None)}

#: The keys that every fit has, null where there is no answer.
_KEYS = "terms intercept coef stderr params scale delta lam degree objective iterations status n".split()  # noqa: SIM905


def to_json(value: object) -> str:
    if isinstance(value, list) and len(value) > _MOST_INDENTED:
        return "[\n" + ",\n".join(json.dumps(_strict(item), allow_nan=False) for item in value) + "\n]"
    return json.dumps(_strict(value), indent=2, allow_nan=False)


def _strict(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    return [_strict(item) for item in value] if isinstance(value, (list, tuple)) else value


def fit_json(analysis: Analysis) -> str:
    return to_json(fit_record(analysis, analysis.reads_back))


def group_json(results: Sequence[GroupResult], first: Analysis) -> str:
    invert = first.calibration is not None and bool(first.dataset.unknowns or first.readings)
    return to_json(group_records(results, first.dataset, invert))


def fit_record(analysis: Analysis, invert: bool = False, verdict: bool = True) -> Record:
    """`invert` adds the read-back. The verdict costs a second fit, so it can be left out."""
    fit, sample = analysis.fit, analysis.sample
    record: Record = {"run": _run(analysis, analysis.acceptance)} if analysis.acceptance else {}
    record |= dict.fromkeys(_KEYS) | _of(fit, "terms lam degree iterations status n warnings")
    record |= _origin(analysis.dataset, sample.group)
    record["options"] = fit.asked.to_dict()
    record["excluded"] = [
        *(
            _place(sample.line(i), sample.part(i), sample.reason(i))
            for i in np.flatnonzero(~sample.included).tolist()
        ),
        *(_place(each.line, each.part, reason) for each, reason in sample.set_aside),
    ]
    if sample.changes.roles:
        changed = [change for change in changes_in(sample) if isinstance(change, RoleChange)]
        record["roles_changed"] = [_of(each.mark, "line part") | {"role": each.role} for each in changed]
    record["edited"] = sample.is_edited
    record["edits"] = [
        dict(zip(("line", "x", "y"), (sample.line(i) or None, *sample.position(i)), strict=True))
        for i in np.flatnonzero(sample.edited).tolist()
    ]
    if fit.status == "not_converged":
        return record | ({"inverted": None} if invert else {})
    record |= _answer(fit)
    record["outliers"] = _rows(analysis, np.flatnonzero(fit.outliers))
    if verdict:
        record["verdict"] = _verdict(analysis)
    if invert or analysis.is_run:
        record |= _calibration(analysis)
    if invert:
        readings = read_back(analysis, pooled=False)
        record["unknowns"] = [_reading(each, analysis.dataset) for each in readings if not each.is_typed]
        record["inverted"] = [
            _reading(each, analysis.dataset) for each in readings if each.is_typed
        ] or record["unknowns"]
    return record


def group_records(results: Sequence[GroupResult], dataset: Dataset, invert: bool = False) -> list[Record]:
    records = []
    # Where each group chooses its own degree, their coefficients are not the same quantities.
    fits = {name: each.fit for name, each, _ in results if each and each.fit.asked.degree != "cv"}
    differences = contrasts(fits)
    for name, analysis, error in results:
        if analysis:
            record = fit_record(analysis, invert, verdict=False)
            record["against_first"] = {term: vars(each) for term, each in differences.get(name, {}).items()}
        else:
            assert error is not None
            record = dict.fromkeys([*_KEYS, "inverted"] if invert else _KEYS) | _origin(dataset, name)
            record["status"] = "not_converged" if error.kind == "not_converged" else "failed"
            record["warnings"] = [str(error)]
        records.append({"group": name, **record, "error": str(error) if error else None})
    return records


def step_records(steps: Iterable[Step]) -> list[Record]:
    names = "iteration intercept coef scale objective delta change beyond least_weight kind status"
    return [_of(step, names) for step in steps]


def sweep_records(sweep: Sweep) -> list[Record]:
    names = "value intercept coef beyond train_mse cv_error test_mse cv_se train_error distance"
    return [
        _of(trial, f"{names} nonzero dof risk penalty capacity")
        | {
            "efficiency": sweep.efficiency(trial),
            "minimum": trial is sweep.best,
            "one_se": trial is sweep.one_se,
        }
        for trial in sweep
    ]


def _of(holder: object, names: str) -> Record:
    return {name: getattr(holder, name) for name in names.split()}


def _place(line: int, part: str, reason: str) -> Record:
    return {"line": line, "reason": reason, "part": part} if part else {"line": line, "reason": reason}


def _notice(notice: Notice | None) -> Record | None:
    return None if notice is None else {"kind": notice.kind, "text": notice, **notice.data}


def _origin(dataset: Dataset, group: str | None) -> Record:
    return {
        **({} if group is None else {"group": group}),
        "dropped": [_place(row.line, row.part, row.reason) for row in dropped_from(dataset, group)],
        "notes": dataset.notes,
        "file": dataset.table.name,
        "sha256": dataset.table.sha256,
        "columns": vars(dataset.choice),
        "version": __version__,
    }


def _params(fit: Fit) -> Record:
    return {name: vars(parameter) for name, parameter in fit.params.items()}


def _answer(fit: Fit) -> Record:
    names = "intercept coef stderr scale delta objective r2 error_rate classes beyond inference_note"
    record = _of(fit, names) | {"params": _params(fit), "noise": _notice(fit.noise_model)}
    record |= {"equation": equation(fit), "inference": None, "centred": None}
    if sharing := sharing_of(fit):
        record["sharing"] = vars(sharing)
    if inference := fit.inference:
        record["inference"] = _of(inference, "method approximate dof t p low high")
    if fit.spec.linear and centred_equation(fit):
        polynomial = fit.polynomial
        constant, *coef = polynomial.centred
        record["centred"] = {
            "x0": polynomial.centre,
            "h": polynomial.width,
            "intercept": constant,
            "coef": coef,
        }
    return record


def _verdict(analysis: Analysis) -> Record:
    found = analysis.verdict
    record = _of(found, "kind remedy data") | {"text": analysis.verdict_text, **_rows(analysis, found.rows)}
    other = found.alternative
    record["alternative"] = other and {"loss": other.spec.loss, **_of(other, "intercept coef n")}
    return record


def _rows(analysis: Analysis, rows: Ints) -> Record:
    """The engine's rows as the file's data rows and lines. Added points have neither, and are left out."""
    sample, dataset = analysis.sample, analysis.dataset
    points = np.sort(sample.fitted_points[rows[:MOST_ROWS]])
    places = sample.rows[points[points < len(sample.rows)]]
    return {"count": len(rows), "rows": dataset.rows[places] + 1, "lines": dataset.lines[places]}


def _run(analysis: Analysis, acceptance: Acceptance) -> Record:
    record: Record = _of(acceptance, "passed reasons") | {"accept": acceptance.tolerance}
    for name, recoveries in ("standards", acceptance.standards), ("qcs", acceptance.qcs):
        record[name] = dict(zip(("passed", "count"), recoveries.count, strict=True))
    qcs, controls = acceptance.qcs, assay.controls(analysis.sample, "qc")
    record["cautions"] = analysis.run_cautions
    flags = analysis.require_calibration().range_flags(assay.known_values(controls)[1])
    record["qcs"]["each"] = [
        _of(measurement, "line label")
        | {"known": qcs.known[i], "x": qcs.found[i], "recovery": qcs.recovery[i]}
        | {"passed": qcs.passed[i] if qcs.judged[i] else None, "flags": flags[i]}
        for i, (measurement, _) in enumerate(controls)
    ]
    return record


def _calibration(analysis: Analysis) -> Record:
    calibration = analysis.require_calibration()
    found, test = limits(calibration), lack_of_fit(calibration)
    names = "readings y cv dilution x low high others flags less_than more_than"
    return {
        "samples": [
            {"label": each.label, **_of(each.result, names), "lines": [m.line for m in each.measurements]}
            for each in read_back(analysis, rivals=False)
            if not each.is_typed
        ],
        "limits": asdict(found) if found else dict.fromkeys(each.name for each in fields(Limits)),
        "lack_of_fit": test and asdict(test),
    }


def _reading(each: ReadBack, dataset: Dataset) -> Record:
    (measurement,) = each.measurements
    label = "" if each.is_typed else dataset.whole_label(measurement.row)
    place = {"line": measurement.line or None, "label": label}
    return _of(each.result, "y x low high others flags") | place | {"other_losses": each.rivals}
