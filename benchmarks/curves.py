"""Curves: speed against lmfit and scipy, and how often intervals, flags and tests are true.

python -m benchmarks.curves [speed] [coverage] [sharing] [--runs N]
"""

import argparse
import sys
import warnings
from collections.abc import Callable

import numpy as np

import engine
from benchmarks.timing import best, duration, outcome
from engine.arrays import Floats
from engine.selection.contrasts import contrasts

DOSES = np.repeat(np.geomspace(0.003, 100, 10), 3)
NOISES = ("even", "relative")


def logistic(x: Floats, bottom: float, top: float, ec50: float, hill: float) -> Floats:
    return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)


def plate(
    rng: np.random.Generator, noise: str = "even", bad_well: bool = True, span: float = 1.0
) -> tuple[Floats, Floats]:
    """Ten doses in triplicate, and the true parameters. The noise is 2% to 5% of the usual span."""
    truth = np.array(
        [0.15, 0.15 + span, 10 ** rng.uniform(-1, 0.5), rng.choice([-1, 1]) * rng.uniform(0.7, 1.8)]
    )
    curve = logistic(DOSES, *truth)
    y = curve + rng.normal(size=len(curve)) * rng.uniform(0.02, 0.05) * (
        1.5 * curve if noise == "relative" else 1
    )
    if bad_well:
        y[rng.integers(len(y))] += rng.choice([-1, 1]) * rng.uniform(0.3, 0.6)
    return y, truth


def speed(count: int = 1000) -> list[bool]:
    """The peers start within about a fifth of the truth. Reweigh is given no start."""
    import lmfit
    from scipy.optimize import curve_fit, least_squares

    rng = np.random.default_rng(0)
    clean, spoiled = ([plate(rng, bad_well=bad) for _ in range(count)] for bad in (False, True))
    near, model = np.array([1.2, 0.9, 1.2, 0.85]), lmfit.Model(logistic)
    x, groups = np.tile(DOSES, count), np.repeat(np.arange(count), len(DOSES))

    def together(plates: list[tuple[Floats, Floats]], loss: str) -> Callable[[], object]:
        y = np.concatenate([y for y, _ in plates])
        return lambda: [fit.coef for fit in engine.fit_groups(x, y, groups, model="4pl", loss=loss).values()]

    def by_scipy(y: Floats, truth: Floats) -> object:
        return least_squares(lambda p: logistic(DOSES, *p) - y, truth * near, loss="huber", f_scale=0.05)

    contests = [
        (
            "50 l2 curves, one by one",
            lambda: [engine.fit(DOSES, y, model="4pl", loss="l2").coef for y, _ in clean[:50]],
            "lmfit",
            lambda: [
                model.fit(y, x=DOSES, **dict(zip(model.param_names, truth * near, strict=True)))
                for y, truth in clean[:50]
            ],
            1,
        ),
        (
            f"{count:,} l2 curves",
            together(clean, "l2"),
            "curve_fit",
            lambda: [curve_fit(logistic, DOSES, y, truth * near) for y, truth in clean],
            2,
        ),
        (
            f"{count:,} huber curves",
            together(spoiled, "huber"),
            "least_squares",
            lambda: [by_scipy(*each) for each in spoiled],
            10,
        ),
    ]
    met = []
    for name, ours, peer, theirs, target in contests:
        with warnings.catch_warnings(action="ignore"):
            our_time, their_time = best(ours)[0], best(theirs)[0]
        met.append(their_time / our_time >= target)
        times = f"{duration(our_time):>9}  {peer:<14}{duration(their_time):>9}"
        print(f"{name:<26}{times}  {their_time / our_time:4.1f}×, target {target}×  {outcome(met[-1])}")
    return met


def ec50_shares(loss: str, noise: str, runs: int, span: float = 1.0) -> tuple[float, float]:
    """The shares of plates, in random units, whose EC50 is covered, and whose EC50 is undetermined."""
    rng, covered, undetermined = np.random.default_rng(1), 0, 0
    for _ in range(runs):
        (y, truth), (x_unit, y_unit) = plate(rng, noise, span=span), 10 ** rng.uniform(-9, 6, 2)
        fit = engine.fit(DOSES * x_unit, y * y_unit, model="4pl", loss=loss)
        ec50 = fit.params["ec50"]
        covered += ec50.low is not None and ec50.low <= truth[2] * x_unit <= ec50.high
        undetermined += "ec50" in fit.undetermined.names
    return covered / runs, undetermined / runs


def coverage(runs: int) -> list[bool]:
    met = []
    print(f"{'loss':<8}{'noise':<10}{'EC50 covered':>13}{'undetermined':>14}{'flat: undetermined':>20}")
    for loss in ("huber", "l2", "tukey", "mm"):
        for noise in NOISES:
            (covered, lost), (_, flat) = (
                ec50_shares(loss, noise, runs),
                ec50_shares(loss, noise, runs // 2, 0.0),
            )
            met.append(0.92 <= covered <= 0.98 and flat >= 0.9)
            print(
                f"{loss:<8}{noise:<10}{covered:>13.1%}{lost:>14.1%}{flat:>20.1%}  {outcome(met[-1])}",
                flush=True,
            )
    return met


def sharing_shares(loss: str, noise: str, runs: int) -> tuple[float, float]:
    """For two compounds that differ threefold in EC50 alone, with one bad well: how often sharing the rest
    is rejected at 5%, and how often the ratio's interval holds 3."""
    rng, rejected, covered = np.random.default_rng(2), 0, 0
    x, groups = np.r_[DOSES, DOSES], np.repeat([0, 1], len(DOSES))
    curve = logistic(x, 0.15, 1.15, 0.3 * 3.0**groups, 1.1)
    for _ in range(runs):
        y = curve + rng.normal(size=len(x)) * 0.03 * (1.5 * curve if noise == "relative" else 1)
        y[rng.integers(len(y))] += 0.4
        fits = engine.fit_groups(x, y, groups, model="4pl", loss=loss, share="bottom,top,hill")
        p, ratio = fits[0].sharing.p, contrasts(fits)[1]["ec50"]
        rejected += p is not None and p < 0.05
        covered += ratio.low is not None and ratio.low <= 3 <= ratio.high
    return rejected / runs, covered / runs


def sharing(runs: int) -> list[bool]:
    met = []
    print(f"{'loss':<8}{'noise':<10}{'p < 0.05':>10}{'ratio covered':>15}")
    for loss in ("huber", "l2", "tukey", "l1"):
        for noise in NOISES:
            rejected, covered = sharing_shares(loss, noise, runs // 2)
            met.append(rejected <= 0.08 and covered >= 0.92)
            print(f"{loss:<8}{noise:<10}{rejected:>10.1%}{covered:>15.1%}  {outcome(met[-1])}", flush=True)
    return met


def run(quick: bool) -> list[bool]:
    return speed(200 if quick else 1000)


def main() -> int:
    parts = {"speed": lambda _: speed(), "coverage": coverage, "sharing": sharing}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.curves", description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}; all by default")
    parser.add_argument("--runs", type=int, default=600, help="simulated plates for each figure")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is called {min(unknown)}")
    met = [each for name in options.parts or parts for each in parts[name](options.runs)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
