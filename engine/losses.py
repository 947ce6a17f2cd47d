"""Every loss, defined once. A subclass with a `name` joins LOSSES, which menus, flags and the manual read.

The formulas use array methods, not numpy's functions, so that listing the losses imports no numpy.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from engine.digits import brief, number
from engine.options import Option

if TYPE_CHECKING:
    from engine.arrays import Floats

    #: One δ, or one for each of a stack of problems.
    Delta = float | Floats

LOSSES: dict[str, type[Loss]] = {}
#: The parameters that losses declare for themselves, by name.
LOSS_OPTIONS: dict[str, Option] = {}

#: The methods that define a loss's shape.
_SHAPE = ("rho", "weight", "psi", "box")


class Loss:
    """ρ of the residual r, and what IRLS derives from it. Smooth regression losses are r² near zero."""

    name: ClassVar[str]
    summary: ClassVar[str]
    formula: ClassVar[str]
    #: δ over the noise scale under `auto`; None where the loss has no δ.
    tuning: ClassVar[float | None] = None
    convex: ClassVar[bool] = True
    #: The scale is the S-estimate's, held fixed, and a δ from the user is ignored.
    holds_scale: ClassVar[bool] = False
    #: Its own parameters. Each becomes an attribute, an option of `fit`, a flag and a setting.
    options: ClassVar[tuple[Option, ...]] = ()
    #: The textbook ρ that this is exactly, on which short cuts and exported code rely.
    family: ClassVar[str | None] = None
    #: ρ has a corner at zero, so weights are unbounded and the optimum is found by an exact finish.
    kinked: ClassVar[bool] = False
    #: The fit is the quantile `tau` of y rather than its centre.
    uses_tau: ClassVar[bool] = False
    tau: float = 0.5
    #: y has two values, and r is 1 minus the margin.
    classifies: ClassVar[bool] = False
    #: The weights have no natural unit, and are shown relative to their median.
    relative_weights: ClassVar[bool] = False
    #: Cross-validation scores with ρ itself rather than with a bounded score.
    scores_itself: ClassVar[bool] = False
    #: The key of `engine.results.inference.COVARIANCES` that suits the estimator.
    covariance: ClassVar[str | None] = "H1"

    def __init_subclass__(cls) -> None:
        own = vars(cls)
        if any(method in own for method in _SHAPE):
            # What a parent says of its own ρ is false of another, unless it is said again.
            inherited = ["family", "weight_formula"]
            if not cls.kinked:
                inherited += ["box", "psi", "psi_prime", "scores_itself", "covariance"]
            for name in inherited:
                if name not in own:
                    setattr(cls, name, vars(Loss)[name])
        if "name" in own:
            LOSSES[cls.name] = cls
            LOSS_OPTIONS.update({option.name: option for option in cls.options})

    def __init__(self, **values: Any) -> None:
        vars(self).update({option.name: option.default for option in self.options}, **values)

    @classmethod
    def uses_delta(cls) -> bool:
        return cls.tuning is not None and not cls.holds_scale

    def rho(self, r: Floats, delta: Delta) -> Floats:
        raise NotImplementedError

    def weight(self, r: Floats, delta: Delta) -> Floats:
        """The weight that IRLS solves with: ψ(r)/r for a regression loss."""
        raise NotImplementedError

    def psi_prime(self, r: Floats, delta: Delta) -> Floats:
        """ψ′, by a central difference unless the loss has a formula for it."""
        h = 1e-6 * (abs(r) + (abs(r).mean() or 1.0))
        slopes: Floats = (self.psi(r + h, delta) - self.psi(r - h, delta)) / (2 * h)
        return slopes

    def psi(self, r: Floats, delta: Delta) -> Floats:
        """ψ = ρ′/2: how hard a row pulls on the fit. It is r itself for least squares."""
        return r * self.weight(r, delta)

    def box(self, delta: float) -> tuple[float, float, float] | None:
        """(low, high, κ) if ρ(r) is the largest a·r − κa²/2 for a in [low, high]: it has an exact finish."""
        return None

    @staticmethod
    def probability(score: Floats) -> Floats | None:
        """The chance of the larger class, if the loss is a likelihood."""
        return None

    def weight_formula(self, r: float, delta: float) -> str:
        """The working of one row's weight, up to its last equals sign."""
        return f"w = ψ(r)/r at r = {number(r, 3)}, so w"

    def explain(self, r: float, delta: float) -> str:
        """One row's weight with its arithmetic, as `w = δ/|r| = 0.3/9.10 = 0.033`."""
        from numpy import array

        weight = float(self.weight(array([r], dtype=float), delta)[0])
        return f"{self.weight_formula(r, delta)} = {brief(weight, 2 if weight < 0.1 else 3)}"


def _size(r: float) -> str:
    return number(abs(r), 3)


def _compared(r: float, sign: str, limit: float, name: str = "δ") -> str:
    return f"|r| = {_size(r)} {sign} {name} = {brief(limit)}, so w"


class L2(Loss):
    name = "l2"
    summary = "least squares: every point counts in full"
    formula = "r²"
    family = "l2"
    scores_itself = True
    covariance = "classical"

    def rho(self, r: Floats, delta: Delta) -> Floats:
        return r * r

    def weight(self, r: Floats, delta: Delta) -> Floats:
        return r * 0 + 1

    psi_prime = weight

    def psi(self, r: Floats, delta: Delta) -> Floats:
        return r

    def weight_formula(self, r: float, delta: float) -> str:
        return "every point counts in full: w"


class Kinked(Loss):
    """Two straight lines that meet at r = 0. Here `delta` is only a tiny floor that keeps weights finite."""

    kinked = relative_weights = True
    covariance: ClassVar[str | None] = "kernel sandwich"

    def box(self, delta: float) -> tuple[float, float, float]:
        raise NotImplementedError

    def slope(self, r: Floats) -> Floats:
        low, high, _ = self.box(0)
        return (r >= 0) * (high - low) + low

    def rho(self, r: Floats, delta: Delta) -> Floats:
        return r * self.slope(r)

    def weight(self, r: Floats, delta: Delta) -> Floats:
        weights: Floats = abs(self.slope(r)) / (2 * abs(r).clip(delta, None))
        return weights

    def psi_prime(self, r: Floats, delta: Delta) -> Floats:
        return r * 0

    @staticmethod
    def kink_formula(symbols: str, numbers: str, r: float, delta: float) -> str:
        if abs(r) <= delta:
            return f"on the corner, where w = {symbols} is capped: w"
        return f"w = {symbols} = {numbers.format(_size(r))}"


class L1(Kinked):
    name = "l1"
    summary = "least absolute residuals: the median line"
    formula = "|r|"
    family = "l1"

    def box(self, delta: float) -> tuple[float, float, float]:
        return -1.0, 1.0, 0.0

    def weight_formula(self, r: float, delta: float) -> str:
        return self.kink_formula("1/(2|r|)", "1/(2·{})", r, delta)


class Huber(Loss):
    name = "huber"
    summary = "squares within δ, a bounded pull beyond it"
    formula = "r² for |r| ≤ δ, else 2δ|r| − δ²"
    family = "huber"
    tuning = 1.345

    def rho(self, r: Floats, delta: Delta) -> Floats:
        psi = self.psi(r, delta)
        return psi * (2 * r - psi)

    def weight(self, r: Floats, delta: Delta) -> Floats:
        weights: Floats = delta / abs(r).clip(delta, None)
        return weights

    def psi_prime(self, r: Floats, delta: Delta) -> Floats:
        return (abs(r) <= delta) * 1.0

    def psi(self, r: Floats, delta: Delta) -> Floats:
        return r.clip(-delta, delta)

    def box(self, delta: float) -> tuple[float, float, float]:
        return -2 * delta, 2 * delta, 0.5

    def weight_formula(self, r: float, delta: float) -> str:
        if abs(r) <= delta:
            return _compared(r, "≤", delta)
        return f"w = δ/|r| = {brief(delta)}/{_size(r)}"


class Tukey(Loss):
    name = "tukey"
    summary = "points beyond δ get no weight at all"
    formula = "(δ²/3)·(1 − (1 − (r/δ)²)³) for |r| ≤ δ, else δ²/3"
    family = "tukey"
    tuning = 4.685
    convex = False

    @staticmethod
    def reach(r: Floats, delta: Delta) -> Floats:
        """(r/δ)², and 1 beyond δ."""
        u = r.clip(-delta, delta)
        u /= delta
        u *= u
        return u

    @staticmethod
    def share(v: Floats) -> Floats:
        """ρ scaled to [0, 1], from the `reach` v."""
        return v * (3 + v * (v - 3))

    @staticmethod
    def total_share(v: Floats) -> tuple[float, float]:
        """The sum of `share`, and how fast that falls with log δ, from sums of powers of v."""
        first, second, third = float(v.sum()), float(v.dot(v)), float(v.dot(v * v))
        return 3 * (first - second) + third, 6 * (first - 2 * second + third)

    def rho(self, r: Floats, delta: Delta) -> Floats:
        return self.share(self.reach(r, delta)) * (delta * delta / 3)

    def weight(self, r: Floats, delta: Delta) -> Floats:
        weights = 1 - self.reach(r, delta)
        weights *= weights
        return weights

    def psi_prime(self, r: Floats, delta: Delta) -> Floats:
        v = self.reach(r, delta)
        return (1 - v) * (1 - 5 * v)

    def weight_formula(self, r: float, delta: float) -> str:
        if abs(r) > delta:
            return _compared(r, ">", delta)
        return f"w = (1 − (r/δ)²)² = (1 − ({_size(r)}/{brief(delta)})²)²"


class Hampel(Loss):
    name = "hampel"
    summary = "like Huber up to 2δ, then fading to nothing at 4δ"
    formula = "Huber's for |r| ≤ 2δ; 5δ² − (4δ − |r|)²/2 up to 4δ; then 5δ²"
    family = "hampel"
    tuning = 2.0
    convex = False

    def rho(self, r: Floats, delta: Delta) -> Floats:
        past = (abs(r) - 2 * delta).clip(0, 2 * delta)
        rho: Floats = Huber().rho(r.clip(-2 * delta, 2 * delta), delta) + past * (2 * delta - past / 2)
        return rho

    def weight(self, r: Floats, delta: Delta) -> Floats:
        size = abs(r).clip(delta, None)
        weights: Floats = (2 * delta - size / 2).clip(0, delta) / size
        return weights

    def psi_prime(self, r: Floats, delta: Delta) -> Floats:
        size = abs(r)
        return (size <= delta) - 0.5 * ((size > 2 * delta) & (size <= 4 * delta))

    def weight_formula(self, r: float, delta: float) -> str:
        if abs(r) <= 2 * delta:
            return Huber().weight_formula(r, delta)
        if abs(r) > 4 * delta:
            return _compared(r, ">", 4 * delta, "4δ")
        return f"w = 2δ/|r| − 0.5 = {brief(2 * delta)}/{_size(r)} − 0.5"


class Quantile(Kinked):
    name = "quantile"
    summary = "the line with a share τ of the points below it"
    formula = "2τ·r for r ≥ 0, else 2(τ − 1)·r"
    family = "quantile"
    options = (
        Option(
            "tau", 0.5, "the quantile, between 0 and 1", (), (1e-300, 1 - 1e-16), "between 0 and 1", "τ", "T"
        ),
    )
    uses_tau = True
    scores_itself = True

    def box(self, delta: float) -> tuple[float, float, float]:
        return 2 * (self.tau - 1), 2 * self.tau, 0.0

    def weight_formula(self, r: float, delta: float) -> str:
        symbol, share = ("τ", self.tau) if r >= 0 else ("(1 − τ)", 1 - self.tau)
        return self.kink_formula(f"{symbol}/|r|", brief(share) + "/{}", r, delta)


class MM(Tukey):
    name = "mm"
    summary = "Tukey at the S-estimate's scale: up to half the points may be bad"
    formula = "Tukey's, with δ = 4.685061 times the S-estimate's scale"
    tuning = 4.685061
    holds_scale = True
    covariance = "sandwich"


class Logistic(Loss):
    name = "logistic"
    summary = "cross-entropy for a two-valued y"
    formula = "log(1 + e^(−m))"
    classifies = relative_weights = scores_itself = True
    family = "logistic"
    covariance = "Fisher"

    @staticmethod
    def probability(score: Floats) -> Floats:
        from numpy import exp

        p: Floats = 1 / (1 + exp(-score.clip(-700, None)))
        return p

    def rho(self, r: Floats, delta: Delta) -> Floats:
        from numpy import exp, log1p

        rho: Floats = (r - 1).clip(0, None) + log1p(exp(-abs(r - 1)))
        return rho

    def psi(self, r: Floats, delta: Delta) -> Floats:
        return self.probability(r - 1) / 2

    def weight(self, r: Floats, delta: Delta) -> Floats:
        p = self.probability(-abs(r - 1))
        return p * (1 - p) / 2

    psi_prime = weight

    def weight_formula(self, r: float, delta: float) -> str:
        from numpy import array

        p = float(self.probability(array([1 - r]))[0])
        return f"w = p(1 − p)/2 = {brief(p)}·{brief(1 - p)}/2"


class Hinge(Kinked):
    name = "hinge"
    summary = "the support-vector loss for a two-valued y"
    formula = "max(0, 1 − m)"
    classifies = scores_itself = True
    family = "hinge"
    covariance = None

    def box(self, delta: float) -> tuple[float, float, float]:
        return 0.0, 1.0, 0.0

    def weight(self, r: Floats, delta: Delta) -> Floats:
        """The curvature of the parabola that touches ρ at ±r, so that safe rows still hold the fit."""
        weights: Floats = 0.25 / abs(r).clip(delta, None)
        return weights

    def psi(self, r: Floats, delta: Delta) -> Floats:
        return 0.25 + r * self.weight(r, delta)

    def weight_formula(self, r: float, delta: float) -> str:
        return self.kink_formula("1/(4|1 − m|)", "1/(4·{})", r, delta)
