"""How often replicates are said to disagree, by simulation: `python -m benchmarks.replicates [RUNS]`."""

import sys
from dataclasses import replace

import numpy as np

from benchmarks import assay
from benchmarks.assay import Design
from engine.analysis.assay_samples import DISAGREE, read_samples

#: The pairs of each kind that one simulated run reads back, and how many times too high a bad reading is.
PAIRS, BAD = 10, 1.5

_SINGLY = {
    "line, even noise": np.arange(1.0, 7),
    "dilutions, 1/x2": np.array([1.0, 5, 20, 100, 500, 1000]),
    "dilutions, no weights": np.array([1.0, 5, 20, 100, 500, 1000]),
    "4pl, growing noise": np.unique(assay.DESIGNS["4pl, growing noise"].standards),
}
_GROWING = replace(
    assay.DESIGNS["dilutions, no weights"], standards=np.repeat(np.arange(1.0, 7), 2), unknowns=(1.5, 5.5)
)
DESIGNS = {
    **assay.DESIGNS,
    "line, growing noise": _GROWING,
    **{f"{name}, singly": replace(assay.DESIGNS[name], standards=x) for name, x in _SINGLY.items()},
    "line, growing noise, singly": replace(_GROWING, standards=np.arange(1.0, 7)),
}


def simulate(design: Design, loss: str, runs: int) -> np.ndarray:
    """The shares of duplicates flagged: a row for good ones and one for bad, low and high in the range."""
    rng = np.random.default_rng(17)
    truths = np.tile(np.repeat(design.unknowns, PAIRS), 2)
    second = truths * np.repeat([1, BAD], 2 * PAIRS)
    labels, flagged = np.tile(np.arange(len(truths)), 2), []
    for _ in range(runs):
        calibration = design.calibrate(loss, rng)
        results = read_samples(calibration, design.read(np.r_[truths, second], rng), labels)
        flagged.append([DISAGREE in result.flags for result in results])
    return np.reshape(flagged, (runs, 2, 2, PAIRS)).mean(axis=(0, 3))


def main(runs: int) -> None:
    print("| standards | loss | good, low | good, high | bad, low | bad, high |")
    print("|---|---|--:|--:|--:|--:|")
    for name, design in DESIGNS.items():
        for loss in ("l2", "huber"):
            shares = simulate(design, loss, runs).flat
            print(f"| {name} | `{loss}` | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
