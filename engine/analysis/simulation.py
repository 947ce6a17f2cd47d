"""Samples from a known curve, and what repeated samples show about an estimator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Data, Floats
from engine.errors import InputError
from engine.fitting import Job
from engine.losses import L2, LOSSES
from engine.results.fit import Fit
from engine.selection.cross_validation import Refitter
from engine.spec import Spec

#: The true curves on −1.5 ≤ x ≤ 1.5: the intercept, then the coefficients of x, x², …
TRUE_CURVES = {"line": (1.0, 2.0), "parabola": (0.0, 0.0, 1.0), "cubic": (1.0, -2.0, 0.5, 1.5)}
TAILS = ("normal", "heavy")
REACH = 1.5
MAX_ROWS = 1_000_000
#: Enough samples to be fitted as one stack, and few enough that the first picture comes soon.
_DRAWS_AT_ONCE = 10


@dataclass(frozen=True)
class Scenario:
    """The outliers are the rows of largest x, lifted by `lift` and then moved right by `leverage`."""

    n: int = 40
    curve: str = "line"
    #: The standard deviation of the noise. Heavy tails are Student's t with 3 degrees of freedom.
    noise: float = 0.2
    tails: str = "normal"
    outliers: int = 0
    lift: float = 8.0
    leverage: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        checks = (
            (5 <= self.n <= MAX_ROWS, f"the sample size must be from 5 to {MAX_ROWS:,}"),
            (self.curve in TRUE_CURVES, f"the curve must be one of {', '.join(TRUE_CURVES)}"),
            (0 <= self.noise <= 1e6, "the noise must be from 0 to 1e6"),
            (self.tails in TAILS, f"the tails must be one of {', '.join(TAILS)}"),
            (0 <= self.outliers <= self.n, "the outliers must be from 0 to the sample size"),
            (abs(self.lift) <= 1e12, "the lift must be within ±1e12"),
            (0 <= self.leverage <= 1e6, "the leverage must be from 0 to 1e6"),
            (self.seed >= 0, "the seed must not be negative"),
        )
        for holds, message in checks:
            if not holds:
                raise InputError(message)

    @property
    def coefficients(self) -> tuple[float, ...]:
        return TRUE_CURVES[self.curve]

    def truth(self, x: Floats) -> Floats:
        return np.polyval(self.coefficients[::-1], x)

    def errors(self, rng: "np.random.Generator", count: int) -> Floats:
        return self.noise * (
            rng.normal(size=count) if self.tails == "normal" else rng.standard_t(3, count) / 3**0.5
        )

    def sample(self, again: int = 0) -> tuple[Floats, Floats]:
        """With `again` above zero, the same x with fresh noise; below zero, with that noise reversed."""
        rng = np.random.default_rng(self.seed)
        x = rng.uniform(-REACH, REACH, self.n)
        noise = self.errors(np.random.default_rng([self.seed, abs(again)]) if again else rng, self.n)
        y = self.truth(x) + (-noise if again < 0 else noise)
        bad = np.argsort(x)[self.n - self.outliers :]
        y[bad] += self.lift
        x[bad] += self.leverage
        return x, y

    def clean(self, n: int = 400) -> "Scenario":
        """A test sample: the same curve and noise, other draws, and no outliers."""
        return replace(self, n=n, outliers=0, seed=self.seed + 1_000_003)

    def repeated(self, count: int) -> Iterator["Scenario"]:
        return (replace(self, seed=1000 * (self.seed + 1) + i) for i in range(count))


@dataclass(frozen=True, eq=False)
class Decomposition:
    """For each value, means over x. The first three add up to the expected test error."""

    over: str
    values: tuple[float, ...]
    bias2: Floats
    variance: Floats
    noise: float
    #: The error on fresh noisy points, measured apart from the other three, and its standard error.
    test_mse: Floats
    test_se: Floats
    done: float


def bias_variance(
    scenario: Scenario, spec: Spec, over: str, values: Sequence[float], repeats: int = 40
) -> Iterator[Decomposition]:
    """Refit with fresh noise at the sample's x, and yield the decomposition after every few draws.

    Each draw of noise is used with both signs. In the mean of the two fits most of their variance cancels,
    and for least squares all of it, so a small bias is not lost in the simulation's own noise.

    It is taken over the range of the x: beyond them a high degree's error swamps everything else.
    """
    from engine.selection.groups import fit_each  # the first frame needs a Scenario, and none of this

    x, _ = replace(scenario, outliers=0).sample()
    at = x.min() + np.ptp(x) * (np.arange(100) + 0.5) / 100
    truth, rng = scenario.truth(at), np.random.default_rng(scenario.seed)
    specs = [spec.replace(**{over: value}) for value in values]

    def misses(draws: range) -> Floats:
        """Shape (draws, the two signs, values, x)."""
        samples = {again: Data.of(*scenario.sample(again)) for draw in draws for again in (draw, -draw)}
        guesses = np.array(
            [[_fitted(fit).predict(at) for fit in fit_each(samples, each).values()] for each in specs]
        )
        found: Floats = (guesses - truth).swapaxes(0, 1)
        return found.reshape(len(draws), 2, len(specs), len(at))

    pairs = np.empty((0, 2, len(specs), len(at)))
    fresh = scenario.errors(rng, repeats * len(at)).reshape(repeats, 1, 1, len(at))
    while (count := len(pairs)) < repeats:
        pairs = np.concatenate([pairs, misses(range(count + 1, min(count + _DRAWS_AT_ONCE, repeats) + 1))])
        count, means = len(pairs), pairs.mean(axis=1)
        between = means.var(axis=0, ddof=1).mean(axis=1)
        # The mean of a few pairs still has some of their variance, which is no part of the bias.
        bias2 = ((means.mean(axis=0) ** 2).mean(axis=1) - between / count).clip(0, None)
        tests = ((pairs - fresh[:count]) ** 2).mean(axis=(1, 3))
        yield Decomposition(
            over,
            tuple(values),
            bias2,
            between + pairs.var(axis=1).mean(axis=(0, 2)),
            scenario.noise**2,
            tests.mean(axis=0),
            tests.std(axis=0, ddof=1) / count**0.5,
            count / repeats,
        )


def _fitted(result: Fit | InputError) -> Fit:
    if isinstance(result, InputError):
        raise result
    return result


@dataclass(frozen=True, eq=False)
class Breakdown:
    shares: tuple[float, ...]
    #: For each loss and share: the median over samples of the fit's root mean square distance from the truth.
    errors: dict[str, Floats]
    done: float


def rivals() -> list[str]:
    """The regression losses that estimate the same curve."""
    return [name for name, loss in LOSSES.items() if not loss.classifies and not loss.uses_tau]


def breakdown(
    scenario: Scenario, spec: Spec, shares: Sequence[float] = (0, 0.05, 0.1, 0.2, 0.3, 0.4), repeats: int = 7
) -> Iterator[Breakdown]:
    """Each loss's error against the share of outliers, yielded after each round of samples."""
    at = np.linspace(-REACH, REACH, 50)
    rounds = []
    for each in scenario.repeated(repeats):
        errors = np.zeros((len(shares), len(rivals())))
        for i, share in enumerate(shares):
            data, design = Data.of(*replace(each, outliers=round(share * each.n)).sample()), None
            for j, loss in enumerate(rivals()):
                job = Job(data, spec.replace(loss=loss, delta="auto"), design=design)
                design = job.design
                errors[i, j] = np.sqrt(np.mean((job.fit().predict(at) - scenario.truth(at)) ** 2))
        rounds.append(errors)
        yield Breakdown(
            tuple(shares),
            dict(zip(rivals(), np.median(rounds, axis=0).T, strict=True)),
            len(rounds) / repeats,
        )


def efficiencies(
    specs: Sequence[Spec], tails: str = "normal", repeats: int = 50, seed: int = 0
) -> list[float]:
    """The variance of least squares over that of each estimator, under noise of standard deviation 1.

    One fit of many coefficients is as good as many fits of one. Least squares' own error is known exactly,
    and under normal noise it is independent of the others' distance from it, so only that is simulated.
    """
    n, p, rng = 1000, 15, np.random.default_rng(seed)
    X, scenario = rng.normal(size=(n, p)), Scenario(noise=1, tails=tails)
    excess = np.zeros(len(specs))
    for _ in range(repeats):
        data = Data.of(X, scenario.errors(rng, n))
        fitter = Refitter(lambda data=data: data)  # type: ignore[misc]
        base = fitter(Spec(loss=L2.name)).r if tails == "normal" else data.y
        excess += [((fitter(spec).r - base) ** 2).sum() / (p + 1) / repeats for spec in specs]
    if tails == "normal":
        excess += 1  # least squares' own error
    found: list[float] = (1 / excess).tolist()
    return found
