import numpy as np
import pytest
from scipy.signal import lfilter

import engine
from engine.analysis.verdict.levels import differing


def offered(**columns):
    return lambda rows: [(name, codes[rows]) for name, codes in columns.items()]


@pytest.mark.parametrize("kind", ["even", "uneven", "heavy", "bent", "serial"])
def test_columns_that_mean_nothing_are_not_named(kind):
    rng, named = np.random.default_rng(0), 0
    for n in (18, 36, 60, 240) * 5:
        x, noise, row = np.repeat(np.linspace(1, 10, 6), n // 6), rng.normal(size=n), np.arange(n)
        y = {
            "even": x + noise,
            "uneven": x + noise * x * x / 10,
            "heavy": x + rng.standard_t(2, n),
            "bent": 200 / (1 + (5 / x) ** 4) + noise,
            "serial": x + lfilter([1], [1, -0.85], noise),
        }[kind]
        levels = offered(random=rng.integers(0, 3, n), turns=row % 2, halves=row * 2 // n, each=row)
        named += differing(engine.fit(x, y), levels) is not None
    assert named == 0


@pytest.mark.parametrize("loss", ["l2", "huber", "tukey"])
@pytest.mark.parametrize("n", [40, 5000])
@pytest.mark.parametrize(("shift", "turn"), [(6, 0), (0, 2)])
def test_the_column_that_parts_the_rows_is_named(loss, n, shift, turn):
    rng = np.random.default_rng(n)
    x, site, weights = rng.uniform(-5, 5, n), rng.integers(0, 2, n), np.r_[0, np.ones(n - 1)]
    fit = engine.fit(x, x + site * (shift + turn * x) + rng.normal(size=n), loss=loss, weights=weights)
    found = engine.verdict(fit, offered(day=rng.integers(0, 2, n), site=site))
    assert (found.kind, found.remedy) == ("groups", {"by": "site"})
