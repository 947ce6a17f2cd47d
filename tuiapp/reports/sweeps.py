"""A sweep, and the steps of one fit, as tables."""

from collections.abc import Sequence

from engine import Step, Sweep, Trial, brief, number
from tuiapp.reports.comparison import coefficient_columns, estimate_columns
from tuiapp.reports.grid import Grid, Headed, Shown
from tuiapp.tables.dataset import Dataset

SYMBOLS = {"delta": "δ", "lam": "λ", "degree": "degree"}


def sweep_grid(sweep: Sweep, dataset: Dataset) -> Grid:
    """One row for each trial, in order. A narrow view can drop columns from the right."""

    def column(heading: str, name: str) -> Headed:
        return heading, [getattr(trial, name) for trial in sweep]

    fits = [trial.fit for trial in sweep]
    error = "0-1" if sweep.spec.make_loss().classifies else "MSE"
    chosen: list[Headed] = [
        (SYMBOLS[sweep.over], [Shown(trial.value, brief(trial.value)) for trial in sweep]),
        ("choice", [choice_of(sweep, trial) for trial in sweep]),
    ]
    scores = [column("cv error", "cv_error"), column("cv se", "cv_se")]
    tested, trained = column(f"test {error}", "test_mse"), column(f"train {error}", "train_mse")
    (coefficients, notes), distance = estimate_columns(fits, dataset), column("from truth", "distance")
    if sweep.over == "delta":
        efficiency = "efficiency", [percent(sweep.efficiency(trial)) for trial in sweep]
        own = [column("beyond", "beyond"), tested, *scores, efficiency, trained, distance]
    elif sweep.over == "lam":
        own = [*scores, tested, trained, column("non-zero", "nonzero"), column("dof", "dof")]
        own += [column("risk", "risk"), column("penalty", "penalty"), distance]
    else:
        own = [*scores, tested, trained, column("capacity", "capacity"), distance]
    columns = coefficients + own if sweep.over == "delta" and len(coefficients) <= 3 else own + coefficients
    return Grid.of(chosen + columns, _notes(sweep) + notes)


def choice_of(sweep: Sweep, trial: Trial) -> str:
    return " ".join(name for name, chosen in (("min", sweep.best), ("1se", sweep.one_se)) if trial is chosen)


def percent(share: float | None) -> Shown | None:
    return None if share is None else Shown(share, f"{share:.0%}")


def _notes(sweep: Sweep) -> list[str]:
    notes = []
    if sweep.best:
        notes.append("min: least cross-validated error. 1se: simplest within one standard error.")
    if sweep.best and not sweep.spec.make_loss().scores_itself:
        notes.append("The cv error is a score from 0 to 1, to be compared within this table only.")
    if auto := sweep.references.get("auto"):
        notes.append(f"The automatic δ is {brief(auto.delta)}, and the noise level is {brief(sweep.noise)}.")
        ends = {name: sweep.references[name] for name in ("l1", "l2") if len(auto.coef) == 1}
        slopes = [
            f"{name} {brief(fit.coef[0], 4)}" for name, fit in ends.items() if fit.status != "not_converged"
        ]
        if slopes and not sweep.spec.lam:  # as δ shrinks, a penalty outweighs the loss
            notes.append(f"Slopes at the two ends: {', '.join(slopes)}.")
    if sweep.over == "degree":
        notes.append("Capacity, √(d·(ln(n/d) + 1)/n), is an order of magnitude, not a guarantee.")
    reasons: dict[str, list[str]] = {}
    for value, reason in sweep.skipped:
        reasons.setdefault(reason, []).append(brief(value))
    return notes + [f"At {SYMBOLS[sweep.over]} {', '.join(at)}: {reason}." for reason, at in reasons.items()]


def step_grid(steps: Sequence[Step], dataset: Dataset) -> Grid:
    """The IRLS log, with digits enough to check a step by hand."""

    def precise(heading: str, cells: Sequence[object]) -> Headed:
        return heading, [Shown(cell, number(cell, 7)) if isinstance(cell, float) else None for cell in cells]

    coefficients, notes = coefficient_columns(steps, dataset)
    return Grid.of(
        [
            ("k", [step.iteration for step in steps]),
            *(precise(*column) for column in coefficients),
            precise("objective", [step.objective for step in steps]),
            ("scale", [step.scale for step in steps]),
            ("change", [step.change and Shown(step.change, f"{step.change:.1e}") for step in steps]),
            ("beyond", [step.beyond for step in steps]),
            ("step", ["" if step.kind == "textbook" else step.kind for step in steps]),
        ],
        notes,
    )
