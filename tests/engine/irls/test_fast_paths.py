"""Each fast path against the plain one."""

import gc
import weakref

import numpy as np
import pytest

import engine
from engine.arrays import Data
from engine.fitting import Job
from engine.irls import fast_s, screening
from engine.irls.scale import m_scale
from engine.losses import Tukey
from engine.penalties import Penalty
from engine.selection.cross_validation import CrossValidation, Refitter
from engine.solvers import path
from engine.solvers.squares import gram_of, weighted_gram
from tests.problems import problem, violation

LAMS = np.geomspace(3, 1e-4, 12).tolist()


def awkward(kind):
    X, y = problem(3, n=57, p=4, kind="outliers" if kind in ("far", "lone") else kind)
    if kind == "far":
        X[5, 0] = 1e9
    if kind == "lone":  # constant in the fold that holds this row out
        X[:, 0] = np.arange(57) == 5
    return X, y


@pytest.mark.parametrize("penalty", ["ridge", "lasso", "elasticnet"])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("outliers", {}),
        ("outliers", {"intercept": False}),
        ("outliers", {"degree": 3}),
        ("scaled", {}),
        ("scaled", {"standardize": False}),
        ("far", {}),
        ("gross", {}),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_folds_from_gram_matrices_score_as_folds_fitted_one_by_one(penalty, kind, options, weighted):
    data = Data.of(*awkward(kind), np.linspace(0, 3, 57) if weighted else None)
    spec = engine.Spec(loss="l2", penalty=penalty, **options)
    validation = CrossValidation(Refitter(lambda: data))
    at_once = validation.scores_at_once(spec, LAMS)
    assert list(at_once) == LAMS
    for lam in LAMS:
        one_by_one = validation.score(validation.hold_out(spec.replace(lam=lam)), spec, np.inf)
        assert at_once[lam] == pytest.approx(one_by_one, rel=1e-7)


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
@pytest.mark.parametrize("trouble", ["lone", "copied", "wide"])
def test_folds_that_gram_matrices_cannot_serve_are_still_scored(penalty, trouble):
    X, y = problem(1, n=20, p=30) if trouble == "wide" else awkward("lone")
    X = np.c_[X, X[:, 1]] if trouble == "copied" else X
    data, spec = Data.of(X, y), engine.Spec(loss="l2", penalty=penalty)
    validation = CrossValidation(Refitter(lambda: data))
    for trial in engine.sweep(X, y, "lam", [1, 0.1, 0.01], loss="l2", penalty=penalty):
        expected = validation.score(validation.hold_out(spec.replace(lam=trial.value)), spec, np.inf)
        assert (trial.cv_error, trial.cv_se) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("alpha", [1, 0.5])
@pytest.mark.parametrize("seed", range(4))
def test_a_path_meets_the_optimality_conditions(alpha, seed):
    X, y = problem(seed, n=40, p=30, kind="normal")
    gram, force, lams = X.T @ X, y @ X, np.geomspace(2000, 0.01, 25)
    for lam, theta in zip(lams, path.path(gram, force, Penalty.of(1, alpha, np.ones(30)), lams), strict=True):
        slope = 2 * (force - gram @ theta - lam * (1 - alpha) * theta) / (lam * alpha)
        assert slope[theta != 0] == pytest.approx(np.sign(theta[theta != 0]), abs=1e-6)
        assert (abs(slope[theta == 0]) <= 1 + 1e-9).all()


def test_a_sweep_without_cross_validation_gives_the_same_fits():
    X, y = problem(2, n=30, p=60)
    found = engine.sweep(X, y, "lam", loss="l2", penalty="lasso", cv=False)
    assert len(found) == 100
    assert found.best is found.one_se is found[0].cv_error is None
    for trial in found[::20]:
        alone = engine.fit(X, y, loss="l2", penalty="lasso", lam=trial.value)
        assert trial.coef == pytest.approx(alone.coef, abs=1e-8)


@pytest.mark.parametrize("kind", ["outliers", "cauchy", "leverage", "rounded", "dummies", "gross"])
@pytest.mark.parametrize("options", [{}, {"delta": 0.7}, {"lam": 0.01}, {"penalty": "lasso", "lam": 0.05}])
def test_following_only_the_near_rows_ends_where_following_all_does(kind, options, monkeypatch):
    X, y = problem(5, n=60_000 + (kind == "cauchy"), p=4, kind=kind)
    plain = engine.fit(X, y, **options)
    monkeypatch.setattr(screening, "_ROWS", 50_000)
    narrow = engine.fit(X, y, **options)
    assert narrow.status == "converged"
    assert narrow.function.raw == pytest.approx(plain.function.raw, abs=1e-8)
    assert violation(narrow, X, y) < 1e-9
    if kind == "outliers":
        assert narrow.iterations < plain.iterations


@pytest.mark.parametrize("shape", [(50, 3), (40_001, 1), (20_001, 7), (5000, 40)])
def test_products_in_blocks_equal_whole_ones(shape):
    rng = np.random.default_rng(0)
    A, weights = np.asfortranarray(rng.normal(size=shape)), rng.random(shape[0])
    assert gram_of(A) == pytest.approx(A.T @ A, abs=1e-8)
    assert weighted_gram(A, weights) == pytest.approx((A.T * weights) @ A, abs=1e-8)


def test_sums_of_powers_give_tukeys_total_and_its_slope():
    r = np.random.default_rng(0).normal(size=50)
    below, here, above = (Tukey.share(Tukey.reach(r, 1.3 * np.exp(h))).sum() for h in (-1e-6, 0, 1e-6))
    assert Tukey.total_share(Tukey.reach(r, 1.3)) == pytest.approx((here, (below - above) / 2e-6))


def test_candidates_are_ranked_by_their_true_scale_where_half_the_rows_almost_fit():
    rng = np.random.default_rng(0)
    x = rng.normal(size=21)
    y = x + np.r_[rng.normal(size=12) * 0.1, rng.normal(size=9) * 2]
    posed = Job(Data.of(x, y), engine.Spec(loss="mm")).problem
    ranked = fast_s._refine(posed, fast_s._elemental(posed, 200, rng), steps=1, keep=20)
    scales = np.array([m_scale(posed.residuals(theta), 9.5) for theta in ranked])
    assert (np.diff(scales) > -1e-5 * scales[0]).all()


def test_a_remembered_start_changes_no_answer_and_keeps_no_design_alive():
    data, design = Data.of(*problem(3, n=80, p=2)), None
    for options in (
        {"loss": "mm"},
        {"loss": "tukey", "delta": 2},
        {"loss": "hampel"},
        {"loss": "tukey", "lam": 0.1},
        {"loss": "mm", "lam": 0.1},
        {"loss": "mm", "lam": 0.01},
    ):
        job = Job(data, engine.Spec(**options), design=design)
        design = job.design
        assert np.array_equal(job.fit().coef, engine.fit(data.X, data.y, **options).coef)
    watch = weakref.ref(design)
    del job, design
    gc.collect()
    assert watch() is None


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("common", [0, 1])
def test_a_cluster_of_outliers_is_found_among_twenty_columns(seed, common):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 20)) + common * rng.normal(size=(300, 1))
    y = X.sum(axis=1) + rng.normal(size=300)
    X[:90] = X[:90] / 2 + rng.normal(size=20)
    y[:90] = X[:90].sum(axis=1) - 30 + rng.normal(size=90)
    fit = engine.fit(X, y, loss="mm")
    assert not fit.weights[:90].any() and fit.coef == pytest.approx(np.ones(20), abs=0.3)


@pytest.mark.parametrize("kind", ["outliers", "leverage", "dummies", "gross"])
@pytest.mark.parametrize("options", [{}, {"penalty": "lasso", "lam": 0.05}, {"loss": "l2"}, {"loss": "l1"}])
def test_a_wide_fit_is_the_same_however_its_data_lie_in_memory(kind, options):
    X, y = problem(6, n=52_000, p=40, kind=kind)
    by_rows, by_columns = (engine.fit(np.array(X, order=order), y, **options) for order in "CF")
    assert by_rows.problem.A.flags.c_contiguous and by_columns.problem.A.flags.f_contiguous
    assert by_rows.function.raw == pytest.approx(by_columns.function.raw, rel=1e-8, abs=1e-8)
    assert np.array(by_rows.ranges) == pytest.approx(np.array([X.min(axis=0), X.max(axis=0)]))
    if "loss" not in options:
        assert violation(by_rows, X, y) < 1e-9
        assert by_rows.delta == pytest.approx(1.345 * np.median(abs(y - by_rows.predict(X))) / 0.67448975)


def test_rows_so_far_out_that_the_inner_sums_cancel_are_not_screened():
    X, y = problem(7, n=160_000, p=3, kind="outliers")
    X[:40, 0] = 1e8 * np.where(np.arange(40) % 2, 1, -1)
    fit = engine.fit(X, y)
    assert fit.status == "converged"
    assert violation(fit, X, y) < 1e-7


@pytest.mark.parametrize("kind", ["outliers", "leverage", "rounded", "dummies", "gross"])
@pytest.mark.parametrize("options", [{}, {"delta": 0.7}, {"loss": "l2"}, {"loss": "mm"}, {"lam": 0.01}])
def test_a_gradient_found_with_the_residuals_leads_to_the_same_answer(kind, options, monkeypatch):
    X, y = problem(8, n=60_000, p=4, kind=kind)
    plain = engine.fit(X, y, **options)
    monkeypatch.setattr(screening, "_ROWS", 50_000)
    for module in "problem", "updates":
        monkeypatch.setattr(f"engine.irls.{module}.LONG_PASS", 1000)
    fused = engine.fit(X, y, **options)
    assert fused.status == "converged"
    assert fused.function.raw == pytest.approx(plain.function.raw, rel=1e-8, abs=1e-8)
    assert fused.scale == pytest.approx(plain.scale, rel=1e-8)


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_a_path_on_nearly_orthogonal_columns_is_the_one_that_solves_give(alpha, monkeypatch):
    rng = np.random.default_rng(0)
    A = rng.normal(size=(2000, 12)) * 10.0 ** rng.integers(-3, 4, 12)
    y = A[:, :4] @ (1 / A[:, :4].std(axis=0)) + rng.normal(size=2000)
    A = np.column_stack([np.ones(2000), A + A.std(axis=0)])
    given = A.T @ A, y @ A, Penalty.of(2000, alpha, A.std(axis=0)), np.geomspace(3, 1e-4, 40)
    at_once = path._jacobi(*given)
    monkeypatch.setattr(path, "_SHRINKING", 0)
    assert at_once == pytest.approx(path.path(*given), rel=1e-9, abs=0)
