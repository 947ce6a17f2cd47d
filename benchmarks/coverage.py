"""How often intervals cover the truth and verdicts are right, by seeded simulation.

python -m benchmarks.coverage [--samples N] [--losses l2,huber] [--options weights=auto] [WORD ...]

Each word picks the cases whose names hold it. The table is the one in docs/intervals.md.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr

import engine
from engine.arrays import Floats

LOSSES = ("l2", "huber", "tukey", "mm")
SLOPE = 2.0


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
    "14×1 diluted by 1.7": diluted(14, 1, 1.7),
    "8×3 diluted by 3": diluted(8, 3, 3),
}
SEVERAL = {"20 by 3 predictors": scattered(20, 0.5), "40 by 3 predictors": scattered(40, 1.3)}
DESIGNS = SPACED | DILUTED | SEVERAL | {"5 spaced": spaced(5), "10×3 diluted by 3": diluted(10, 3, 3)}


def cases(noise: str, designs: list[str], **rest: Any) -> list[Case]:
    return [Case(noise, design, DESIGNS[design], **rest) for design in designs]


_SERIES = list(DILUTED)[1:]
_UNEVEN = ["14 spaced", "50 spaced", *_SERIES, "40 by 3 predictors"]
_4PL = {"truth": dose_response, "parameter": ("ec50", 150.0), "options": {"model": "4pl"}}
CASES = [
    *cases("even", [*list(SPACED)[:-1], "6×1 diluted by 2", "8×3 diluted by 3", "20 by 3 predictors"]),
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
    *cases("even, last 25% low", ["5 spaced", "6 spaced"], spoiled=(-1, -0.25)),
    *cases("4PL, even, one bad well", ["10×3 diluted by 3"], spoiled=(None, 0.5), **_4PL),
    *cases(
        "4PL, proportional, one bad well",
        ["10×3 diluted by 3"],
        sigma=proportional,
        spoiled=(None, 0.5),
        **_4PL,
    ),
]


@dataclass(frozen=True)
class Result:
    #: The shares of samples in which the parameter's interval, and read-back low and high, cover the truth.
    covers: float
    low: float
    high: float
    #: The median width over what the estimate's true spread calls for, and over the classical width.
    width: float
    classical: float
    #: The shares in which the verdict is right, and in which a good row is flagged.
    verdict: float
    flagged: float


def _sample(case: Case, rng: np.random.Generator) -> tuple[Floats, Floats, Floats, float, int | None]:
    """Readings, their true values and σ, the true parameter, and the spoiled row."""
    signal, n, row = case.truth(case.X), len(case.X), None
    sigma, value = case.sigma(signal), case.parameter[1] if case.parameter else SLOPE
    shocks = rng.normal(size=n)
    shocks[1:] *= np.sqrt(1 - case.rho**2)
    errors = sigma * lfilter([1], [1, -case.rho], shocks)
    if case.step:
        step = case.step * sigma[0]
        shrink = case.rise * step / np.ptp(signal)
        signal, value = signal * shrink + step * rng.uniform(100, 101), value * shrink
        return step * np.round((signal + errors) / step), signal, np.hypot(sigma, step / 12**0.5), value, None
    y = signal + errors
    if case.spoiled:
        row = int(rng.integers(n)) if case.spoiled[0] is None else case.spoiled[0] % n
        y[row] += case.spoiled[1] * (signal.max() if case.spoiled[0] is None else signal[row])
    return y, signal, sigma, value, row


def measure(case: Case, samples: int, verdicts: bool = True, **options: Any) -> Result:
    rng, found = np.random.default_rng(crc32(case.name.encode())), []
    order = np.argsort(case.truth(case.X))
    ends = order[[len(order) // 7, -1 - len(order) // 7]]
    options = case.options | options
    for _ in range(samples):
        y, signal, sigma, value, row = _sample(case, rng)
        fit = engine.fit(case.X, y, **options)
        name = case.parameter[0] if case.parameter else fit.terms[0]
        estimate = fit.params[name]
        if estimate.low is None or estimate.high is None:  # no interval is a miss
            found.append([0, 0, 0, *[np.nan] * 3, 0, 0])
            continue
        # A reading is read back to an interval that holds its true x exactly if it is in the band there.
        miss, half = fit.predict(case.X[ends]) - signal[ends], fit.half_width(case.X[ends], readings=1)
        read_back = ndtr((half - miss) / sigma[ends]) - ndtr((-half - miss) / sigma[ends])
        right = classical = np.nan
        if verdicts:
            verdict = engine.verdict(fit)
            named = verdict.rows[: len(verdict.rows) - verdict.rejected]
            right = verdict.kind == case.verdict if row is None else row in named
        if case.noise == "even" and len(y) >= 20:
            textbook = engine.fit(case.X, y, **options | {"intervals": "classical"}).params[name]
            classical = (textbook.high or np.nan) - (textbook.low or np.nan)
        flagged = np.delete(fit.outliers, [] if row is None else row).any()
        covers, width = estimate.low <= value <= estimate.high, estimate.high - estimate.low
        found.append([covers, *read_back, width, classical, abs(estimate.value - value), right, flagged])
    table = np.array(found, dtype=float)
    covers, low, high, _, classical, _, right, flagged = table.mean(axis=0)
    width = np.nanmedian(table[:, 3]) / (2 * np.nanquantile(table[:, 5], 0.95))
    classical = np.nanmean(table[:, 3] / table[:, 4]) if np.isfinite(table[:, 4]).any() else np.nan
    return Result(covers, low, high, width, classical, right, flagged)


def _span(values: list[float], percent: bool) -> str:
    """The least and the greatest of the losses' figures."""
    if np.isnan(values).all():
        return ""
    ends = [f"{100 * end:.0f}" if percent else f"{end:.2f}" for end in (np.nanmin(values), np.nanmax(values))]
    return "–".join(dict.fromkeys(ends))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--losses", default=",".join(LOSSES))
    parser.add_argument("--options", nargs="*", default=[], metavar="NAME=VALUE")
    parser.add_argument("--no-verdicts", action="store_true", help="several times quicker")
    asked = parser.parse_args()
    options = dict(pair.split("=") for pair in asked.options)
    print("| noise | design | slope | low | high | width | to classical | verdict | good row flagged |")
    print("|---|---|---|---|---|---|---|---|---|")
    for case in CASES:
        if asked.words and not any(word in case.name for word in asked.words):
            continue
        losses = asked.losses.split(",")
        results = [
            measure(case, asked.samples, not asked.no_verdicts, loss=loss, **options) for loss in losses
        ]
        cells = [
            _span([vars(result)[name] for result in results], name not in ("width", "classical"))
            for name in vars(results[0])
        ]
        print(f"| {case.noise} | {case.design} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
