import numpy as np
import pytest

import engine
from engine.analysis.candidates import compare_shapes
from engine.analysis.comparison import compare_losses, held_out_miss
from engine.arrays import Data

X = np.geomspace(0.01, 100, 10).repeat(3)
NOISE = np.random.default_rng(0).normal(size=len(X))


@pytest.mark.parametrize(
    ("y", "name", "remedy"),
    [
        (1 + X + NOISE, "line", {"model": "linear", "degree": 1}),
        (30 - 3.3 * np.log10(X) + 0.2 * NOISE, "log10(x)", {"model": "linear", "degree": 1, "x": "log10(x)"}),
        (X / (2 + X) + 0.02 * NOISE, "michaelis", {"model": "michaelis"}),
        (0.2 + 1 / (1 + (2 / X) ** 1.5) + 0.02 * NOISE, "4pl", {"model": "4pl"}),
    ],
    ids=["line", "logarithm", "michaelis", "4pl"],
)
def test_the_simplest_shape_that_fits_is_the_true_one(y, name, remedy):
    found = compare_shapes(Data.of(X, y), engine.Spec())
    assert [(each.name, each.remedy) for each, standing in found if standing.kind == "simplest"] == [
        (name, remedy)
    ]
    assert [each.size for each, _ in found] == sorted(each.size for each, _ in found)


def test_shapes_that_cannot_take_the_data_are_left_out():
    x = np.repeat([-1.0, 0, 1, 2], 3)
    found = compare_shapes(Data.of(x, x + 0.1 * NOISE[:12]), engine.Spec(model="peak", guess="centre=1"))
    assert [each.name for each, _ in found] == ["line", "decay"]


def test_each_loss_is_compared_at_its_own_delta():
    y = X / (2 + X) + 0.02 * NOISE
    y[20] += 1
    data, fit = Data.of(X, y), engine.fit(X, y, model="michaelis", delta=5)
    found = compare_losses(fit, data)
    assert found["huber"] is fit and "logistic" not in found
    assert found["tukey"].coef == pytest.approx(engine.fit(X, y, model="michaelis", loss="tukey").coef)
    assert held_out_miss(found["tukey"], data) < held_out_miss(found["l2"], data)
