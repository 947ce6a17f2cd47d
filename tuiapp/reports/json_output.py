"""Fits, steps and sweeps as strict JSON."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from engine.arrays import Ints
from engine.errors import NOT_CONVERGED
from engine.results.equations import centred_equation, equation
from engine.results.fit import Fit
from engine.results.step import Step
from engine.selection.sweep import Sweep
from tuiapp import __version__
from tuiapp.reports.analysis import Analysis, dropped_from
from tuiapp.reports.groups import GroupResult
from tuiapp.reports.readback import ReadBack, can_read_back, read_back
from tuiapp.tables.dataset import Dataset

Record = dict[str, Any]

#: Lists of outliers stop here. The points export marks them all.
MOST_ROWS = 1000

#: The keys that every fit has, null where there is no answer.
_KEYS = "terms intercept coef stderr scale delta lam degree objective iterations status n".split()  # noqa: SIM905


def to_json(value: object) -> str:
    return json.dumps(_strict(value), indent=2, allow_nan=False)


def _strict(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    return [_strict(item) for item in value] if isinstance(value, list | tuple) else value


def fit_json(analysis: Analysis) -> str:
    return to_json(fit_record(analysis, invert=_has_readings(analysis)))


def group_json(results: Iterable[GroupResult], first: Analysis) -> str:
    return to_json(group_records(results, first.dataset, invert=_has_readings(first)))


def _has_readings(analysis: Analysis) -> bool:
    return can_read_back(analysis) and bool(analysis.dataset.unknowns or analysis.readings)


def fit_record(analysis: Analysis, invert: bool = False, verdict: bool = True) -> Record:
    """`invert` adds the read-back. The verdict costs a second fit, so it can be left out."""
    fit, sample = analysis.fit, analysis.sample
    record: Record = dict.fromkeys(_KEYS)
    record |= _of(fit, "terms lam degree iterations status n warnings")
    record |= _origin(analysis.dataset, sample.group)
    excluded = map(sample.line, np.flatnonzero(~sample.included).tolist())
    record["options"] = fit.asked.to_dict()
    record["excluded"] = [{"line": line, "reason": sample.reasons[line]} for line in excluded]
    record["edited"] = sample.is_edited
    record["edits"] = [
        {"line": sample.line(i) or None, "x": sample.X[i], "y": sample.y[i]}
        for i in np.flatnonzero(sample.edited).tolist()
    ]
    if fit.status == "not_converged":
        return record | ({"inverted": None} if invert else {})
    record |= _answer(fit)
    record["outliers"] = _rows(analysis, np.flatnonzero(fit.outliers))
    if verdict:
        found = analysis.verdict
        record["verdict"] = _of(found, "kind remedy")
        record["verdict"] |= {"text": analysis.verdict_text, **_rows(analysis, found.rows)}
    if invert:
        readings = read_back(analysis)
        record["unknowns"] = [_reading(each) for each in readings if each.line is not None]
        record["inverted"] = [_reading(each) for each in readings if each.line is None] or record["unknowns"]
    return record


def group_records(results: Iterable[GroupResult], dataset: Dataset, invert: bool = False) -> list[Record]:
    records = []
    for name, analysis, error in results:
        if analysis:
            record = fit_record(analysis, invert, verdict=False)
        else:
            record = dict.fromkeys(_KEYS + ["inverted"] * invert) | _origin(dataset, name)
            record |= {"status": "not_converged" if error == NOT_CONVERGED else "failed", "warnings": [error]}
        records.append({"group": name, **record, "error": error})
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


def _origin(dataset: Dataset, group: str | None) -> Record:
    return {
        **({} if group is None else {"group": group}),
        "dropped": [row._asdict() for row in dropped_from(dataset, group)],
        "notes": dataset.notes,
        "file": dataset.table.name,
        "sha256": dataset.table.sha256,
        "columns": asdict(dataset.choice),
        "version": __version__,
    }


def _answer(fit: Fit) -> Record:
    record = _of(
        fit, "intercept coef stderr scale delta objective r2 error_rate classes beyond inference_note"
    )
    record |= {"equation": equation(fit), "inference": None, "centred": None}
    if inference := fit.inference:
        record["inference"] = _of(inference, "method approximate dof t p low high")
    if centred_equation(fit):
        polynomial, centred = fit.polynomial, fit.polynomial.centred
        record["centred"] = {
            "x0": polynomial.centre,
            "h": polynomial.width,
            "intercept": centred[0],
            "coef": centred[1:],
        }
    return record


def _rows(analysis: Analysis, rows: Ints) -> Record:
    """The engine's rows as the file's data rows and lines. Added points have neither, and are left out."""
    sample, dataset = analysis.sample, analysis.dataset
    points = np.sort(sample.fitted_points[rows[:MOST_ROWS]])
    places = sample.rows[points[points < len(sample.rows)]]
    return {"count": len(rows), "rows": dataset.rows[places] + 1, "lines": dataset.lines[places]}


def _reading(each: ReadBack) -> Record:
    return asdict(each.reading) | _of(each, "line label") | {"other_losses": each.rivals}
