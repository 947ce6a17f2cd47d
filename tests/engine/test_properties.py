import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from tests.problems import labelled, problem

seeds = st.integers(0, 9999)
losses = st.sampled_from(["l2", "l1", "huber", "tukey", "hampel", "quantile", "mm"])
convex = st.sampled_from(["l2", "l1", "huber", "quantile"])
penalties = st.sampled_from(
    [{}, *({"penalty": name, "lam": 0.03} for name in ("ridge", "lasso", "elasticnet"))]
)
powers = st.integers(-12, 12)


def plain(seed):
    return problem(seed, kind=("normal", "outliers", "cauchy")[seed % 3])


@given(seeds, losses, powers, powers, st.floats(-1e4, 1e4))
def test_units_and_origin_do_not_matter(seed, loss, x_power, y_power, shift):
    X, y = plain(seed)
    a, b = 10.0**x_power, 10.0**y_power
    options = {"loss": loss, "tau": 0.3, "intervals": "classical"}  # a law of the signal depends on its zero
    moved, fit = engine.fit((X + shift) * a, (y - shift) * b, **options), engine.fit(X, y, **options)
    assert moved.coef * a / b == pytest.approx(fit.coef, abs=1e-7)
    assert moved.stderr[1:] * a / b == pytest.approx(fit.stderr[1:], rel=1e-5)


@given(seeds, st.sampled_from(["huber", "tukey"]), powers)
def test_delta_and_lambda_convert_with_y(seed, loss, power):
    X, y = plain(seed)
    b = 10.0**power
    moved = engine.fit(X, y * b, loss=loss, delta=3 * b, penalty="lasso", lam=0.05 * b)
    assert moved.coef / b == pytest.approx(
        engine.fit(X, y, loss=loss, delta=3, penalty="lasso", lam=0.05).coef, abs=1e-7
    )


@given(seeds, convex, penalties)
def test_row_order_does_not_matter(seed, loss, penalty):
    X, y = plain(seed)
    order = np.random.default_rng(seed).permutation(len(y))
    fit = engine.fit(X, y, loss=loss, tau=0.3, **penalty)
    assert engine.fit(X[order], y[order], loss=loss, tau=0.3, **penalty).coef == pytest.approx(
        fit.coef, abs=1e-6
    )


@given(seeds, st.sampled_from(list(engine.losses.LOSSES)), penalties)
def test_weight_zero_is_deletion(seed, loss, penalty):
    X, y = labelled(seed) if engine.losses.LOSSES[loss].classifies else plain(seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(y))
    weights[:2] = 0
    fit = engine.fit(X, y, loss=loss, weights=weights, **penalty)
    assert fit.coef == pytest.approx(
        engine.fit(X[2:], y[2:], loss=loss, weights=7 * weights[2:], **penalty).coef, abs=1e-6
    )
    assert (fit.n, len(fit.weights), fit.weights[0]) == (len(y) - 2, len(y), 0)


@given(seeds, losses, penalties, st.floats(1, 8), st.booleans())
def test_the_objective_never_rises_at_a_fixed_delta(seed, loss, penalty, delta, accelerated):
    run = engine.steps(*problem(seed), loss=loss, delta=delta, tau=0.8, accelerated=accelerated, **penalty)
    objectives = np.array([step.objective for step in run])
    assert (np.diff(objectives) <= 1e-11 * objectives[:-1]).all()


@given(seeds, losses, penalties, st.sampled_from(["auto", 2.0]), st.sampled_from([None, 2500]))
def test_fit_ends_where_steps_end(seed, loss, penalty, delta, n):
    X, y = problem(seed, n=n, kind="outliers")
    *_, end = engine.steps(X, y, loss=loss, delta=delta, **penalty)
    assert engine.fit(X, y, loss=loss, delta=delta, **penalty).coef == pytest.approx(end.coef, abs=1e-6)


@given(seeds)
def test_huber_runs_from_l1_to_l2(seed):
    X, y = plain(seed)
    assert engine.fit(X, y, delta=1e9).coef == pytest.approx(engine.fit(X, y, loss="l2").coef, abs=1e-9)
    assert engine.fit(X, y, delta=1e-9).coef == pytest.approx(engine.fit(X, y, loss="l1").coef, abs=1e-6)


@given(seeds, losses)
def test_a_textbook_step_is_weighted_least_squares(seed, loss):
    X, y = plain(seed)
    prior = np.random.default_rng(seed).uniform(0.5, 2, len(y))
    run = list(engine.steps(X, y, loss=loss, weights=prior))
    for before, after in itertools.pairwise(run):
        if after.kind == "textbook":
            root = np.sqrt(prior * before.weights)
            by_hand = np.linalg.lstsq(np.c_[np.ones(len(y)), X] * root[:, None], y * root)[0]
            assert [after.intercept, *after.coef] == pytest.approx(by_hand, abs=1e-8)
    assert [step.iteration for step in run] == list(range(len(run)))
