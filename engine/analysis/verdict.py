"""What a fit means, in plain words, and the one change that mends it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.arrays import Bools, Data, Floats, Ints, thinned
from engine.digits import brief, counted
from engine.errors import InputError
from engine.fitting import Job
from engine.losses import L2, MM, Logistic, Tukey
from engine.models.design import Design
from engine.results.fit import Fit
from engine.spec import Spec

#: Second opinions are fitted to at most this many rows, and only for models of at most this many terms.
_ROWS, _TERMS = 3000, 60
#: Leverages cost a pass over the data, which is spared beyond this many rows.
_LONE_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Verdict:
    #: fine, outliers, exact, disagrees, leverage, small_delta, least_squares, overfit, underfit,
    #: two_valued or not_converged.
    kind: str
    #: `{rows}` stands for `rows`, which only the caller knows how to name.
    template: str
    rows: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    #: The options that mend it; empty if nothing needs mending.
    remedy: dict[str, Any] = field(default_factory=dict)

    @property
    def quiet(self) -> bool:
        return self.kind == "fine"

    def words(
        self, name: Callable[[int], object] = lambda row: row + 1, noun: str = "row", most: int = 6
    ) -> str:
        """The sentence, with rows counted from 1 unless `name` says otherwise."""
        shown = ", ".join(str(name(row)) for row in sorted(self.rows[:most].tolist()))
        more = f" and {len(self.rows) - most:,} more" if len(self.rows) > most else ""
        return self.template.replace("{rows}", f"{noun}{'s' * (len(self.rows) != 1)} {shown}{more}")

    @property
    def text(self) -> str:
        return self.words()

    def __str__(self) -> str:
        return self.text


class _Opinion:
    """A sample of a design's rows, and the high-breakdown fit to it where there are rows enough for one."""

    def __init__(self, design: Design) -> None:
        self.rows = rows = thinned(design.observations.n, _ROWS)
        self.t = design.model.predictors()[rows]
        weights = None if design.observations.prior is None else design.observations.prior[rows]
        self.data = Data(self.t, design.observations.y[rows], weights, design.linear_model.basis.names)
        self.spec = Spec(loss=MM.name, degree=design.spec.degree, intercept=design.spec.intercept)
        self.fit: Fit | None = None
        self.ordinary: Bools = np.ones(len(self.t), dtype=bool)
        k = design.linear_model.plain.shape[1]
        if k <= _TERMS and design.observations.n >= max(3 * k + 1, 5 * k - 5):
            try:
                self.fit = Job(self.data, self.spec).fit()
            except InputError:
                return
            self.ordinary = ~self.fit.outliers

    def gap(self, fit: Fit) -> Floats:
        """How far a fit lies from the high-breakdown one, at the ordinary rows."""
        assert self.fit is not None
        theirs = self.fit.points().scaled * np.sqrt(self.fit.observations.weight_unit)
        gap: Floats = fit.problem.take(self.rows).residuals(fit.function.theta) - theirs
        return gap[self.ordinary]

    def unexplained(self, degree: int) -> tuple[float, int] | None:
        """The residual sum of squares of least squares on the ordinary rows, and its number of parameters."""
        try:
            fit = Job(self.data.take(self.ordinary), self.spec.replace(loss=L2.name, degree=degree)).fit()
        except InputError:
            return None
        return fit.objective * fit.n * fit.observations.weight_unit, fit.problem.A.shape[1]


def verdict(fit: Fit) -> Verdict:
    """The first thing wrong with the fit, or else a description of it."""
    if fit.status == "not_converged":
        return Verdict("not_converged", "The fit did not converge, so this is not an answer.")
    if fit.loss.classifies:
        return _classified(fit)
    if fit.observations.two_valued:
        text = f"{fit.observations.y_name} is only ever 0 or 1, which calls for a loss that classifies."
        return Verdict("two_valued", text, remedy={"loss": Logistic.name, "start": None})
    if fit.status == "exact_fit":
        if fit.n <= fit.dof and fit.degree > 1:
            return Verdict(
                "overfit", "The model overfits: it passes through every row.", remedy={"degree": "cv"}
            )
        off = _worst_first(fit.outliers, fit.points().scaled)
        return Verdict("exact", "An exact fit" + (", but for {rows}." if len(off) else "."), off)
    opinion = fit.design.remembered(_Opinion, lambda: _Opinion(fit.design))
    about_delta = _about_delta(fit, opinion)
    return (
        _underfit(fit, opinion)
        or _disagreement(fit, opinion, about_delta)
        or _overfit(fit, opinion)
        or _lone_row(fit)
        or about_delta
        or _described(fit, checked=opinion.fit is not None)
    )


def _worst_first(flags: Bools, r: Floats) -> Ints:
    rows = np.flatnonzero(flags)
    return rows[np.argsort(-np.abs(r[rows]), kind="stable")]


def _classified(fit: Fit) -> Verdict:
    if fit.dof > fit.n / 3 and fit.asked.lam != "cv":
        return _too_many(fit)
    return Verdict("fine", f"{fit.error_rate:.1%} of the rows are on the wrong side (the 0-1 error).")


def _too_many(fit: Fit) -> Verdict:
    remedy = {"degree": "cv"} if fit.degree > 1 and not fit.lam else {"lam": "cv"}
    return Verdict(
        "overfit", f"The model overfits: {brief(fit.dof)} parameters for {fit.n} rows.", remedy=remedy
    )


def _lone_row(fit: Fit) -> Verdict | None:
    """A row of very high leverage cannot look like an outlier, because the fit goes wherever it is."""
    if not 10 * fit.dof <= fit.n <= _LONE_ROWS or fit.loss.relative_weights:
        return None
    rows = _worst_first(fit.leverage * fit.weights > 0.8, fit.leverage)
    if not len(rows):
        return None
    most = fit.leverage[rows[0]]
    text = f"Nothing checks {{rows}}: with leverage {most:.2f}, the fit bends to meet any y there."
    return Verdict("leverage", text, rows, {"degree": 1} if fit.degree > 1 else {})


def _described(fit: Fit, checked: bool) -> Verdict:
    """`checked`: a high-breakdown fit was made, and agrees."""
    rows = _worst_first(fit.outliers, fit.points().scaled)
    down = (
        "" if fit.beyond is None or not fit.loss.convex else f"{counted(fit.beyond, 'point')} down-weighted"
    )
    if not len(rows):
        return Verdict(
            "fine", f"No outliers; {down}, as noise alone will do." if fit.beyond and down else "No outliers."
        )
    found = f"{counted(len(rows), 'outlier')} ({{rows}})"
    if not fit.loss.convex:
        return Verdict("outliers", f"{found}, given little or no weight.", rows)
    more = fit.beyond is not None and fit.beyond > len(rows)
    effect = ", with little effect on the fit" * checked
    return Verdict("outliers", f"{found} among {down}." if more else f"{found}{effect}.", rows)


def _about_delta(fit: Fit, opinion: _Opinion) -> Verdict | None:
    if not fit.spec.uses("delta") or fit.spec.delta == "auto" or fit.beyond is None:
        return None
    assert fit.delta is not None and fit.loss.tuning is not None
    noise = (opinion.fit or fit).noise
    if fit.beyond > fit.n / 2 or fit.delta < 0.4 * fit.loss.tuning * noise:
        if fit.delta < noise * fit.loss.tuning:
            text = f"δ is below the noise: {fit.beyond:,} of {fit.n:,} points are down-weighted."
            return Verdict("small_delta", text, remedy={"delta": "auto"})
    elif fit.beyond == 0 and fit.loss.family == "huber":
        return Verdict(
            "least_squares", "No point is beyond δ, so this is least squares.", remedy={"delta": "auto"}
        )
    return None


def _disagreement(fit: Fit, opinion: _Opinion, about_delta: Verdict | None) -> Verdict | None:
    """Outliers that the high-breakdown fit rejects have moved this fit by a good part of the noise."""
    robust, design = opinion.fit, fit.design
    if robust is None or opinion.ordinary.all() or (fit.loss.uses_tau and fit.spec.tau != 0.5):
        return None
    if fit.lam:  # shrinkage moves a fit too, so compare with the same fit to the ordinary rows alone
        return _disagreement_under_penalty(fit, opinion)
    gap = opinion.gap(fit)
    if np.sqrt(gap @ gap / len(gap)) <= robust.noise * max(0.5, 2 * np.sqrt(fit.dof / fit.n)):
        return None
    bar = float(np.abs(robust.points().scaled[robust.outliers]).min())
    theirs: Floats = design.observations.y - robust.predict(design.model.predictors())
    theirs = design.observations.scatter(
        theirs if design.observations.factor is None else theirs * design.observations.factor, 0
    )
    return _disagrees(fit, _worst_first(np.abs(theirs) >= bar * (1 - 1e-9), theirs), about_delta)


def _disagrees(fit: Fit, rows: Ints, about_delta: Verdict | None) -> Verdict | None:
    remedy: dict[str, Any] = {"loss": Tukey.name, "delta": "auto"} | (
        {"start": None} if fit.spec.start else {}
    )
    if fit.spec.replace(**remedy) == fit.spec:
        remedy = {"loss": MM.name}
    if fit.spec.replace(**remedy) == fit.spec or (fit.loss.holds_scale and not fit.spec.start):
        return None
    what = "the slope" if len(fit.terms) == 1 else "the fit"
    text = f"A high-breakdown fit disagrees: {{rows}} control{'s' * (len(rows) == 1)} {what}."
    return Verdict("disagrees", f"{about_delta.template} {text}" if about_delta else text, rows, remedy)


def _disagreement_under_penalty(fit: Fit, opinion: _Opinion) -> Verdict | None:
    robust = opinion.fit
    assert robust is not None
    if not fit.loss.convex or not fit.spec.standardize:
        return None
    whole, clean = (Job(data, fit.spec).fit() for data in (opinion.data, opinion.data.take(opinion.ordinary)))
    gap = (whole.predict(opinion.t) - clean.predict(opinion.t))[opinion.ordinary]
    if np.sqrt(gap @ gap / len(gap)) <= max(robust.noise, clean.noise):
        return None
    r: Floats = np.zeros(fit.n)
    r[opinion.rows] = robust.points().scaled * robust.outliers
    r = fit.observations.scatter(r, 0)
    return _disagrees(fit, _worst_first(r != 0, r), None)


def _gain(small: tuple[float, int], large: tuple[float, int], n: int) -> float:
    """How much better the larger model is, as a chi-squared value less what extra terms gain by chance."""
    extra, left = large[1] - small[1], n - large[1]
    if extra <= 0 or left < 3 or small[0] <= large[0]:
        return 0.0
    return float(left * np.log(small[0] / max(large[0], 1e-30 * small[0])) - 2.5 * extra)


def _underfit(fit: Fit, opinion: _Opinion) -> Verdict | None:
    n = int(opinion.ordinary.sum())
    if opinion.fit is None or fit.floor or (own := opinion.unexplained(fit.degree)) is None:
        return None
    if fit.asked.degree != "cv" and fit.degree <= 8:
        richer = opinion.unexplained(fit.degree + 2) or opinion.unexplained(fit.degree + 1)
        if richer and _gain(own, richer, n) > 7 and richer[0] < 0.75 * own[0]:
            return Verdict(
                "underfit", "The model underfits: the residuals follow a curve.", remedy={"degree": "cv"}
            )
    if fit.lam and fit.asked.lam != "cv":
        gap = opinion.gap(fit)
        if (
            gap @ gap > own[0] * max(0.5, 4 * own[1] / (n - own[1]))
            and _disagreement(fit, opinion, None) is None
        ):
            return Verdict(
                "underfit", "The model underfits: λ holds it well off the data.", remedy={"lam": "cv"}
            )
    return None


def _overfit(fit: Fit, opinion: _Opinion) -> Verdict | None:
    if "cv" in (fit.asked.degree, fit.asked.lam):
        return None
    n = int(opinion.ordinary.sum())
    if fit.degree > 2 and fit.dof > fit.n / 40 and (own := opinion.unexplained(fit.degree)):
        for lower in range(1, fit.degree - 1):
            simpler = opinion.unexplained(lower)
            if simpler and simpler[1] + 1.5 < fit.dof and _gain(simpler, own, n) < 3:
                text = f"The model overfits: degree {lower} explains the data as well as degree {fit.degree}."
                return Verdict("overfit", text, remedy={"lam": "cv"} if fit.lam else {"degree": "cv"})
    return _too_many(fit) if fit.dof > max(4, fit.n / 2) else None
