"""How often intervals cover the truth and verdicts are right, by seeded simulation.

python -m benchmarks.coverage [--samples N] [--losses l2,huber] [--option weights=auto] [WORD ...]

Each word picks the cases whose names hold it. The table is the one in docs/intervals.md.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr

import engine
from engine.arrays import Data, Floats
from engine.fitting import Job

LOSSES = ("l2", "huber", "tukey", "mm")
SLOPE = 2.0
#: A figure from fewer samples than this is left blank.
_FEWEST = 15


def spaced(rows: int) -> Floats:
    return np.arange(1.0, rows + 1)[:, None]


def diluted(levels: int, replicates: int, factor: float) -> Floats:
    return np.repeat(factor ** np.arange(float(levels)), replicates)[:, None]


def scattered(rows: int, spread: float) -> Floats:
    """Three log-normal predictors."""
    return np.exp(spread * np.random.default_rng(rows).normal(size=(rows, 3)))


def line(X: Floats) -> Floats:
    return SLOPE * X.sum(axis=1)


def dose_response(X: Floats) -> Floats:
    return 0.1 + 2 / (1 + 150 / X[:, 0])


def even(signal: Floats) -> Floats:
    return np.full(len(signal), 0.01 * signal.max())


def proportional(signal: Floats) -> Floats:
    return 0.05 * signal


def root(signal: Floats) -> Floats:
    return 0.03 * np.sqrt(signal * signal.max())


@dataclass(frozen=True)
class Case:
    noise: str
    design: str
    X: Floats
    sigma: Callable[[Floats], Floats] = even
    #: The kind of verdict that is right; with a spoiled row, any that names it is.
    verdict: str = "fine"
    rho: float = 0.0
    #: Readings are rounded to steps of this many σ, and then the truth rises by `rise` steps in all.
    step: float = 0.0
    rise: float = 1.0
    #: The row to spoil (None for any), and the share of its signal to add to it.
    spoiled: tuple[int | None, float] | None = None
    truth: Callable[[Floats], Floats] = line
    parameter: tuple[str, float] | None = None
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.noise}; {self.design}"


SPACED = {f"{n} spaced": spaced(n) for n in (6, 10, 14, 20, 50, 200, 1000)}
DILUTED = {
    "6×1 diluted by 2": diluted(6, 1, 2),
    "7×2 diluted by 2": diluted(7, 2, 2),
    "5×3 diluted by 2": diluted(5, 3, 2),
    "14×1 diluted by 1.7": diluted(14, 1, 1.7),
    "8×3 diluted by 3": diluted(8, 3, 3),
}
SEVERAL = {"20 by 3 predictors": scattered(20, 0.5), "40 by 3 predictors": scattered(40, 1.3)}
OTHERS = {
    "5 spaced": spaced(5),
    "5×1 diluted by 2": diluted(5, 1, 2),
    "8×1 diluted by 2": diluted(8, 1, 2),
    "10×3 diluted by 3": diluted(10, 3, 3),
}
DESIGNS = SPACED | DILUTED | SEVERAL | OTHERS


def cases(noise: str, designs: list[str], **rest: Any) -> list[Case]:
    return [Case(noise, design, DESIGNS[design], **rest) for design in designs]


_SERIES = list(DILUTED)[1:]
_UNEVEN = ["14 spaced", "50 spaced", *_SERIES, "40 by 3 predictors"]
_HANDFULS = ["5 spaced", "6 spaced", "5×1 diluted by 2", "6×1 diluted by 2"]
_4PL = {"truth": dose_response, "parameter": ("ec50", 150.0), "options": {"model": "4pl"}}
CASES = [
    *cases("even", [*list(SPACED)[:-1], *DILUTED, "20 by 3 predictors"]),
    *cases("proportional", ["6×1 diluted by 2", "8×1 diluted by 2"], sigma=proportional, verdict="uneven"),
    *cases("proportional", _UNEVEN, sigma=proportional, verdict="uneven"),
    *cases("root", _UNEVEN, sigma=root, verdict="uneven"),
    *cases("proportional, lowest 40% high", _SERIES, sigma=proportional, spoiled=(0, 0.4)),
    *cases("proportional, highest 40% low", _SERIES, sigma=proportional, spoiled=(-1, -0.4)),
    *(
        case
        for rho in (0.3, 0.6, 0.9)
        for case in cases(f"AR(1) {rho}", ["200 spaced"], rho=rho, verdict="serial")
    ),
    *cases("AR(1) 0.9", ["1000 spaced"], rho=0.9, verdict="serial"),
    *cases("steps of 3σ, rising 1", ["20 spaced", "200 spaced"], step=3),
    *cases("steps of 3σ, rising 10", ["20 spaced"], step=3, rise=10),
    *cases("even, last 25% low", _HANDFULS, spoiled=(-1, -0.25)),
    *cases("4PL, even, one bad well", ["10×3 diluted by 3"], spoiled=(None, 0.5), **_4PL),
    *cases(
        "4PL, proportional, one bad well",
        ["10×3 diluted by 3"],
        sigma=proportional,
        spoiled=(None, 0.5),
        **_4PL,
    ),
]


class Sample(NamedTuple):
    y: Floats
    #: The true values, the noise's σ, the true parameter, and the spoiled row.
    signal: Floats
    sigma: Floats
    value: float
    row: int | None = None


class Result(NamedTuple):
    """Shares of the samples, but for the two widths and the error."""

    #: The parameter's interval covers the truth; and read-back does, low and high in the range.
    covers: float
    low: float
    high: float
    #: The median width over what the estimate's true spread calls for; the mean over the classical width.
    width: float
    classical: float
    #: The verdict is right; a good row is flagged.
    verdict: float
    flagged: float
    #: A remedy makes its verdict go away; the parameter's root mean square error after it over that before.
    mended: float
    error: float


def sample(case: Case, rng: np.random.Generator) -> Sample:
    signal, n = case.truth(case.X), len(case.X)
    sigma, value = case.sigma(signal), case.parameter[1] if case.parameter else SLOPE
    shocks = rng.normal(size=n)
    shocks[1:] *= np.sqrt(1 - case.rho**2)
    errors = sigma * lfilter([1], [1, -case.rho], shocks)
    if case.step:
        step = case.step * sigma[0]
        shrink = case.rise * step / np.ptp(signal)
        signal = signal * shrink + step * rng.uniform(100, 101)
        y = step * np.round((signal + errors) / step)
        return Sample(y, signal, np.hypot(sigma, step / 12**0.5), value * shrink)
    if case.spoiled is None:
        return Sample(signal + errors, signal, sigma, value)
    place, share = case.spoiled
    row = int(rng.integers(n)) if place is None else place % n
    errors[row] += share * (signal.max() if place is None else signal[row])
    return Sample(signal + errors, signal, sigma, value, row)


def _judged(case: Case, drawn: Sample, job: Job, verdicts: bool, mend: bool) -> dict[str, float]:
    fit, order = job.fit(), np.argsort(drawn.signal)
    name = case.parameter[0] if case.parameter else fit.terms[0]
    estimate = fit.params[name]
    found = {"covers": 0.0, "low": 0.0, "high": 0.0, "miss": abs(estimate.value - drawn.value)}
    found["flagged"] = np.delete(fit.outliers, [] if drawn.row is None else drawn.row).any()
    if estimate.low is not None and estimate.high is not None:  # no interval counts as a miss
        found["covers"], found["span"] = (
            estimate.low <= drawn.value <= estimate.high,
            estimate.high - estimate.low,
        )
        # A reading is read back to an interval that holds its true x exactly if it is in the band there.
        ends = order[[len(order) // 7, -1 - len(order) // 7]]
        miss, half = fit.predict(case.X[ends]) - drawn.signal[ends], fit.half_width(case.X[ends], readings=1)
        found["low"], found["high"] = ndtr((half - miss) / drawn.sigma[ends]) - ndtr(
            (-half - miss) / drawn.sigma[ends]
        )
        if case.noise == "even" and fit.n >= 20:
            textbook = (
                Job(job.data, job.asked.replace(intervals="classical"), design=job.design).fit().params[name]
            )
            found["classical"] = found["span"] / (textbook.high - textbook.low)
    if verdicts:
        verdict = engine.verdict(fit)
        named = verdict.rows[: len(verdict.rows) - verdict.rejected]
        found["verdict"] = verdict.kind == case.verdict if drawn.row is None else drawn.row in named
        if mend and found["verdict"] and verdict.kind in ("uneven", "disagrees") and verdict.remedy:
            after = Job(job.data, job.asked.replace(**verdict.remedy), design=job.design).fit()
            found["mended"] = engine.verdict(after).kind != verdict.kind
            found["before"], found["after"] = (
                found["miss"] ** 2,
                (after.params[name].value - drawn.value) ** 2,
            )
    return found


def _summed_up(samples: list[dict[str, float]]) -> Result:
    def over(name: str, statistic: Callable[[list[float]], Any] = np.mean) -> float:
        values = [each[name] for each in samples if name in each]
        return float(statistic(values)) if len(values) >= _FEWEST else np.nan

    width = over("span", np.median) / 2 / over("miss", lambda misses: np.quantile(misses, 0.95))
    error = (over("after") / over("before")) ** 0.5
    shares = {name: over(name) for name in Result._fields}
    return Result(**shares | {"width": width, "error": error})


def measure(
    case: Case, samples: int, losses: Sequence[str] = LOSSES, verdicts: bool = True, **options: Any
) -> list[Result]:
    """One result for each loss, all on the same samples. Remedies are tried on the first quarter."""
    rng = np.random.default_rng(crc32(case.name.encode()))
    found: dict[str, list[dict[str, float]]] = {loss: [] for loss in losses}
    for i in range(samples):
        drawn, design = sample(case, rng), None
        for loss in losses:
            job = Job(
                Data.of(case.X, drawn.y), engine.Spec(loss=loss, **case.options, **options), design=design
            )
            found[loss].append(_judged(case, drawn, job, verdicts, mend=i < samples / 4))
            design = job.design
    return [_summed_up(each) for each in found.values()]


def _span(name: str, values: Sequence[float]) -> str:
    """The least and the greatest of the losses' figures."""
    if np.isnan(values).all():
        return ""
    ratio = name in ("width", "classical", "error")
    ends = [f"{end:.2f}" if ratio else f"{100 * end:.0f}" for end in (np.nanmin(values), np.nanmax(values))]
    return "–".join(dict.fromkeys(ends))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--samples", type=int, default=400)
    parser.add_argument("--losses", default=",".join(LOSSES))
    parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--no-verdicts", action="store_true", help="several times quicker")
    asked = parser.parse_args()
    options = dict(pair.split("=") for pair in asked.option)
    print("| " + " | ".join(["noise", "design", *Result._fields]) + " |")
    print("|---" * (2 + len(Result._fields)) + "|")
    for case in CASES:
        if asked.words and not any(word in case.name for word in asked.words):
            continue
        results = measure(case, asked.samples, asked.losses.split(","), not asked.no_verdicts, **options)
        cells = map(_span, Result._fields, zip(*results, strict=True))
        print("| " + " | ".join([case.noise, case.design, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
