"""The quick form of benchmarks/coverage.py. A bound is its target less two or three errors of sampling."""

import pytest

from benchmarks.coverage import CASES, measure

NAMED = {case.name: case for case in CASES}


@pytest.mark.parametrize(
    ("name", "loss", "samples"),
    [
        ("even; 6 spaced", "huber", 300),
        ("even; 6 spaced", "tukey", 150),
        ("even; 20 by 3 predictors", "huber", 200),
        ("proportional; 7×2 diluted by 2", "l2", 300),
        ("proportional; 8×3 diluted by 3", "mm", 150),
        ("proportional; 40 by 3 predictors", "huber", 150),
        ("root; 8×3 diluted by 3", "huber", 200),
        ("AR(1) 0.9; 200 spaced", "huber", 120),
        ("steps of 3σ, rising 1; 200 spaced", "huber", 120),
        ("4PL, even, one bad well; 10×3 diluted by 3", "huber", 100),
    ],
)
def test_default_intervals_cover(name, loss, samples):
    [found] = measure(NAMED[name], samples, [loss], verdicts=False)
    assert found.covers >= 0.95 - 3 * (0.05 * 0.95 / samples) ** 0.5
    assert 0.92 <= found.low <= 0.98 and 0.92 <= found.high <= 0.98
    assert found.width <= 1.6
    assert not found.classical > 1.15
    assert found.flagged <= 0.06


@pytest.mark.parametrize(
    ("name", "most"), [("proportional; 8×3 diluted by 3", 0.4), ("AR(1) 0.9; 200 spaced", 0.5)]
)
def test_classical_intervals_do_not(name, most):
    [found] = measure(NAMED[name], 60, ["huber"], verdicts=False, intervals="classical")
    assert found.covers <= most


@pytest.mark.parametrize("options", [{"weights": "auto"}, {"weights": "1/y"}, {"weights": "1/y2"}], ids=str)
def test_weighted_fits_cover(options):
    [found] = measure(NAMED["proportional; 8×3 diluted by 3"], 100, ["l2"], verdicts=False, **options)
    assert min(found.covers, found.low, found.high) >= 0.9


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("even; 6 spaced", 0.9),
        ("even; 20 spaced", 0.9),
        ("proportional; 7×2 diluted by 2", 0.85),
        ("root; 8×3 diluted by 3", 0.85),
        ("proportional, lowest 40% high; 8×3 diluted by 3", 0.85),
        ("proportional, highest 40% low; 8×3 diluted by 3", 0.85),
        ("AR(1) 0.6; 200 spaced", 0.85),
        ("proportional, lowest 40% high; 5×3 diluted by 2", 0.65),
        ("proportional; 8×1 diluted by 2", 0.7),
        ("even, last 25% low; 5 spaced", 0.85),
        ("even, last 25% low; 5×1 diluted by 2", 0.75),
        ("even, last 25% low; 6×1 diluted by 2", 0.8),
    ],
)
def test_verdicts_are_right_and_remedies_help(name, least):
    [found] = measure(NAMED[name], 64, ["huber"])
    assert found.verdict >= least
    assert not found.mended < 0.9
    assert not found.error > 1.1
