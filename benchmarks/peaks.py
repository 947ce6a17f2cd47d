"""Peaks among spikes: how often a fit with no start finds the minimum that a start at the truth finds.

python -m benchmarks.peaks [--runs N]
"""

import argparse
import sys
from typing import NamedTuple

import numpy as np

import engine
from engine.arrays import Floats
from engine.models.expression import parse
from engine.models.named_curves import CURVES

LORENTZIAN = "baseline + height/(1 + ((x - centre)/width)^2)"
LOSSES = ("l2", "l1", "huber", "quantile", "tukey", "hampel", "mm")
#: An objective that is higher by this share of one row's is another minimum, not a rougher end.
_WORSE = 0.5


class Spectrum(NamedTuple):
    x: Floats
    y: Floats
    truth: dict[str, float]


def spectrum(model: str, seed: int) -> Spectrum:
    """40 to 20,000 rows in any order with noise 1, a peak or dip of 8 to 300, and up to 8 spikes.

    The width is from one row to a twentieth of them, and a spike is from half to 30 times the height.
    """
    rng = np.random.default_rng(seed)

    def between(low: float, high: float) -> float:
        return float(low * (high / low) ** rng.random())

    n, spacing = int(rng.choice([40, 150, 600, 3000, 20_000])), between(1e-3, 1e3)
    x = spacing * (np.arange(n) + rng.choice([0, n]))
    truth = {
        "baseline": 100.0,
        "height": float(rng.choice([-1, 1])) * between(8, 300),
        "centre": float(x[0] + np.ptp(x) * rng.uniform(0.1, 0.9)),
        "width": spacing * between(1, n / 20),
    }
    formula = CURVES[model].expression if model in CURVES else parse(model)
    y = formula.evaluate({**truth, "x": x}) + rng.normal(size=n)
    for row in rng.choice(n, rng.integers(min(8, n // 12) + 1), replace=False):
        y[row] += rng.choice([-1, 1, 1]) * abs(truth["height"]) * between(0.5, 30)
    order = [np.arange(n), np.arange(n)[::-1], rng.permutation(n)][rng.integers(3)]
    return Spectrum(x[order], y[order], truth)


def outcome(model: str, loss: str, seed: int) -> str:
    """ "found", "undetermined" if found but without a centre, "beaten" by a curve as good, or "missed"."""
    x, y, truth = spectrum(model, seed)
    fit = engine.fit(x, y, model=model, loss=loss, **({"tau": 0.7} if loss == "quantile" else {}))
    found = dict(zip(fit.terms, fit.coef, strict=True))
    near = abs(found["centre"] - truth["centre"]) < truth["width"]
    if near and 0.5 < abs(found["width"]) / truth["width"] < 2:
        return "undetermined" if "centre" in fit.undetermined.names else "found"
    state = fit.state()
    right = state.moved(fit.function.formula.theta_of(truth))  # type: ignore[attr-defined]
    for _ in range(20):
        if (after := right.stepped()).improves_on(right):
            right = after
    risk = state.problem.risk(right.r, state.delta)
    return "missed" if state.objective > risk * (1 + _WORSE / len(y)) else "beaten"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peaks", description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=40, help="spectra for each model and loss")
    runs, kinds = parser.parse_args().runs, ("found", "undetermined", "beaten", "missed")
    print(f"{'model':<12}{'loss':<10}" + "".join(f"{kind:>14}" for kind in kinds))
    for name, model in (("peak", "peak"), ("Lorentzian", LORENTZIAN)):
        for i, loss in enumerate(LOSSES):
            with np.errstate(all="ignore"):
                outcomes = [outcome(model, loss, i * runs + run) for run in range(runs)]
            print(
                f"{name:<12}{loss:<10}" + "".join(f"{outcomes.count(kind):>14}" for kind in kinds), flush=True
            )
    return 0


if __name__ == "__main__":
    sys.exit(main())
