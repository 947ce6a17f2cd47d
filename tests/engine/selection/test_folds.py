import numpy as np
import pytest
from scipy.signal import lfilter

import engine
from engine.arrays import Data
from engine.selection.folds import folds_of

NOISE = np.random.default_rng(0).normal(size=200)


def listed(folds):
    return [fold.tolist() for fold in folds]


@pytest.mark.parametrize("x", [np.linspace(-3, 3, 200), np.repeat([0.0, 1, 2], [60, 70, 70])])
def test_independent_rows_and_few_levels_get_the_documented_folds(x):
    assert listed(folds_of(Data.of(x, 9 * x**3 + NOISE))) == listed(engine.folds(200))


def test_replicates_share_a_fold():
    X = np.tile(np.column_stack([np.arange(50) // 5, np.arange(50) % 5]), (4, 1))
    folds = folds_of(Data.of(X, NOISE))
    assert sorted(np.concatenate(folds)) == list(range(200))
    assert [len(np.unique(X[fold], axis=0)) for fold in folds] == [5] * 10


def test_correlated_rows_are_held_out_in_blocks_and_no_degree_fits_their_wander():
    x, y = np.arange(200), lfilter([1], [1, -0.9], NOISE)
    y[70] += 500
    assert listed(folds_of(Data.of(x, y))) == listed(x.reshape(10, 20))
    assert engine.fit(x, y, degree="cv").degree == 1


@pytest.mark.parametrize("loss", ["l2", "huber"])
@pytest.mark.parametrize("replicates", [1, 3])
def test_no_wild_curve_is_chosen_for_a_dilution_series(loss, replicates):
    x = np.repeat(np.geomspace(1e-3, 30, 30 // replicates), replicates)
    y = 2 * x / (x + 0.4) + 0.03 * NOISE[:30]
    curve = engine.fit(x, y, degree="cv", loss=loss).predict(np.linspace(0, 30, 3000))
    assert curve.min() > -2.2 and curve.max() < 4.2
