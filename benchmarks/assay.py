"""How often a calibration run's claims are true, by simulation: `python -m benchmarks.assay [RUNS]`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import engine
from engine.analysis.assay_checks import lack_of_fit
from engine.analysis.assay_limits import limits
from engine.analysis.assay_samples import NOT_DETECTED, read_samples
from engine.analysis.calibration import Calibration

#: The samples of each kind that one simulated run reads back, and the readings that each is the mean of.
SAMPLES, REPLICATES = 20, 3


@dataclass(frozen=True)
class Design:
    standards: np.ndarray
    truth: Callable
    sigma: Callable
    #: A sample low in the range, and one high in it.
    unknowns: tuple[float, float]
    model: str = "linear"
    weights: Callable | str | None = None

    def read(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.truth(x) + self.sigma(x) * rng.normal(size=len(x))

    def calibrate(self, loss: str, rng: np.random.Generator) -> Calibration:
        x, rule = self.standards, self.weights if callable(self.weights) else None
        weights = rule(x) if rule else self.weights
        return Calibration(
            engine.fit(x, self.read(x, rng), loss=loss, model=self.model, weights=weights), rule=rule
        )


def _line(x):
    return 0.5 + 2 * x


def _elisa(x):
    return 0.05 + 2.6 * x**1.2 / (x**1.2 + 250**1.2)


def _proportional(x):
    return np.hypot(0.05, 0.03 * _line(x))


_DILUTIONS = np.repeat([1.0, 2, 5, 20, 100, 500, 1000], 2)
_PLATE = np.repeat([0, *(1000 / 2 ** np.arange(7))], 2)

DESIGNS = {
    "line, even noise": Design(np.repeat(np.arange(1.0, 7), 2), _line, lambda x: 0.1 + 0 * x, (1.5, 5)),
    "dilutions, 1/x2": Design(
        _DILUTIONS, _line, lambda x: 0.06 * np.maximum(x, 1), (3, 700), weights=lambda x: x**-2
    ),
    "dilutions, no weights": Design(_DILUTIONS, _line, _proportional, (3, 700)),
    "dilutions, auto weights": Design(_DILUTIONS, _line, _proportional, (3, 700), weights="auto"),
    "4pl, even noise": Design(_PLATE, _elisa, lambda x: 0.02 + 0 * x, (40, 500), "4pl"),
    "4pl, growing noise": Design(
        _PLATE, _elisa, lambda x: np.hypot(0.005, 0.04 * _elisa(x)), (40, 500), "4pl"
    ),
}


@dataclass(frozen=True)
class Shares:
    #: Of the low and the high samples' intervals, those that hold the truth.
    covered: tuple[float, float]
    #: Of single readings at the limit of detection, and of blanks, those that are detected.
    detected: float
    false_positives: float
    #: Of the runs, those whose true model shows lack of fit at p < 0.05.
    false_lack_of_fit: float


def simulate(design: Design, loss: str, runs: int) -> Shares:
    rng = np.random.default_rng(16)
    covered, detected, lacking = [], [], []
    truths = np.repeat(design.unknowns, SAMPLES)
    for _ in range(runs):
        calibration = design.calibrate(loss, rng)
        labels = np.repeat(np.arange(len(truths)), REPLICATES)
        results = read_samples(calibration, design.read(truths[labels], rng), labels)
        covered.append([_holds(result, truth) for result, truth in zip(results, truths, strict=True)])
        if (found := limits(calibration)) and found.lod:
            results = read_samples(calibration, design.read(np.repeat([found.lod, 0], SAMPLES), rng))
            detected.append([NOT_DETECTED not in result.flags for result in results])
        if test := lack_of_fit(calibration):
            lacking.append(test.p < 0.05)
    low, high = np.reshape(covered, (-1, 2, SAMPLES)).mean(axis=(0, 2))
    at_limit, blanks = np.reshape(detected, (-1, 2, SAMPLES)).mean(axis=(0, 2))
    return Shares((low, high), at_limit, blanks, np.mean(lacking))


def _holds(result, truth: float) -> bool:
    low, high = -np.inf if result.low is None else result.low, np.inf if result.high is None else result.high
    return result.x is not None and low <= truth <= high


def main(runs: int) -> None:
    print(
        "| standards | loss | covers, low | covers, high | detected at LOD | blank detected | lack of fit |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, design in DESIGNS.items():
        for loss in ("l2", "huber"):
            found = simulate(design, loss, runs)
            shares = *found.covered, found.detected, found.false_positives, found.false_lack_of_fit
            print(f"| {name} | `{loss}` | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
