"""Fits made as a stack equal those made one by one."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.arrays import Data
from engine.fitting import Job
from engine.irls import refits
from engine.selection.stacked_lines import DeferredFit


def plates(seed, count, sizes, p=1):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(count), rng.choice(sizes, count)))
    X = rng.uniform(0, 10, (len(groups), p))
    y = groups + X.sum(axis=1) + rng.standard_t(2, len(groups))
    return X, y, groups


def alone(X, y, rows, weights=None, **options):
    try:
        return engine.fit(X[rows], y[rows], weights=None if weights is None else weights[rows], **options)
    except engine.InputError as error:
        return error


def assert_same(together, single):
    if isinstance(single, engine.InputError):
        assert (str(together), together.kind) == (str(single), single.kind)
        return
    assert together.status == single.status
    assert together.coef == pytest.approx(single.coef, rel=1e-7, abs=1e-9 * abs(single.coef).max())
    assert together.fitted == pytest.approx(single.fitted, rel=1e-8, abs=1e-7 * single.scale)
    assert together.scale == pytest.approx(single.scale, rel=1e-7)


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    sizes=st.sampled_from([[4], [5, 6], [20], [9, 30], [300]]),
    p=st.integers(1, 3),
    weighted=st.booleans(),
    options=st.sampled_from(
        [
            {},
            {"loss": "l2"},
            {"delta": 0.4},
            {"degree": 2},
            {"intercept": False},
            {"loss": "tukey", "start": "l2"},
            {"loss": "hampel", "start": "l2", "delta": 2},
            {"loss": "l1"},
        ]
    ),
)
def test_each_group_gets_its_own_fit(seed, sizes, p, weighted, options):
    X, y, groups = plates(seed, 16, sizes, p)
    weights = 1 / X[:, 0] if weighted else None
    fits = engine.fit_groups(X, y, groups, weights=weights, **options)
    assert list(fits) == list(dict.fromkeys(groups.tolist()))
    for label, fit in fits.items():
        assert_same(fit, alone(X, y, groups == label, weights, **options))


def test_a_stack_takes_the_steps_of_the_single_loop():
    X, y, groups = plates(1, 200, [12])
    fits = engine.fit_groups(X, y, groups)
    assert sum(isinstance(fit, DeferredFit) for fit in fits.values()) > 190
    for label, fit in fits.items():
        single = alone(X, y, groups == label)
        assert (fit.iterations, fit.kind) == (single.iterations, single.kind)


def test_awkward_groups_end_as_they_do_alone():
    X, y, groups = plates(2, 14, [10])
    X[groups == 0] = 3.0
    y[groups == 1] = 2 * X[groups == 1, 0]
    y[groups == 2] = np.r_[np.full(7, 5.0), 5.1, 5.1, 4.9]
    y[np.flatnonzero(groups == 3)[4]] = np.nan
    X[groups == 4] += 1.7e12
    y[groups == 5] *= 1e-60
    X[np.flatnonzero(groups == 6)[0]] = 1e101
    y[groups == 7] = 0
    X[groups == 8] *= 1e-120
    groups[np.flatnonzero(groups == 9)[0]] = 99
    fits = engine.fit_groups(X, y, groups)
    assert {label for label, fit in fits.items() if isinstance(fit, engine.InputError)} == {3, 6, 8, 99}
    for label, fit in fits.items():
        assert_same(fit, alone(X, y, groups == label))


def test_a_groups_fit_is_a_whole_fit_that_holds_none_of_the_callers_arrays():
    X, y, groups = plates(3, 10, [15])
    frame = pd.DataFrame({"dose": X[:, 0], "od": y, "plate": [f"p{g}" for g in groups]})
    single = engine.fit(frame[["dose"]][groups == 4], frame.od[groups == 4])
    fit = engine.fit_groups(frame[["dose"]], frame.od, frame.plate)["p4"]
    frame["od"] = 0.0
    for copy in (pickle.loads(pickle.dumps(fit)), fit):
        assert repr(copy) == repr(single) and engine.verdict(copy).text == engine.verdict(single).text
    assert not hasattr(fit, "no_such_thing")


@pytest.mark.parametrize(
    ("groups", "cause"), [(["a", None, "b", "b"], "no label at index 1"), (["a", "b"], "groups has shape")]
)
def test_bad_labels_are_refused(groups, cause):
    with pytest.raises(engine.InputError, match=cause):
        engine.fit_groups([1, 2, 3, 4], [1, 2, 3, 5], groups)


@pytest.mark.parametrize("options", [{}, {"loss": "l2"}, {"delta": 0.5}, {"loss": "l1"}, {"lam": 0.1}])
def test_resampled_targets_are_refitted_as_new_data_would_be(options):
    X, y, _ = plates(4, 1, [41])
    fit = Job(Data.of(X, y), engine.Spec(**options)).fit()
    resampled = fit.fitted + np.random.default_rng(0).normal(size=(30, 41))
    thetas = refits.refit_targets(fit.state(), fit.spec, resampled - fit.observations.offset)
    for theta, again in zip(thetas, resampled, strict=True):
        expected = engine.fit(X, again, **options).coef
        assert fit.problem.model.function(theta).coef == pytest.approx(expected, rel=1e-7)
