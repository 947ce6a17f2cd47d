"""Large fits share their work among threads, which changes no answer and no setting of the caller's."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import engine
from engine.solvers import products
from engine.solvers.threads import in_parallel


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize(
    ("columns", "options"),
    [(9, {}), (30, {}), (9, {"loss": "mm"}), (9, {"loss": "l1"}), (9, {"loss": "l2", "penalty": "lasso"})],
)
def test_answers_do_not_depend_on_the_number_of_threads(columns, options, monkeypatch):
    monkeypatch.setattr("engine.solvers.products._LARGE", 1 << 19)  # so that these products are shared too
    rng = np.random.default_rng(0)
    X = rng.laplace(size=(700_000 // columns, columns))
    y = X.sum(axis=1) + rng.standard_t(3, len(X))
    found = []
    for count in (1, 3):
        with threadpool_limits(count, "blas"):
            fit = engine.fit(X, y, **options)
            found.append((fit.coef.tolist(), fit.scale, fit.objective, fit.params))
            assert blas_threads() == {count}
    assert found[0] == found[1]


def test_blas_is_restored_after_a_failure_in_any_thread():
    def work(block):
        if block == 17:
            raise ZeroDivisionError

    with threadpool_limits(3, "blas"):
        with pytest.raises(ZeroDivisionError):
            in_parallel(work, range(40))
        assert blas_threads() == {3}


@pytest.mark.parametrize("shape", [(600_001, 1), (300_000, 2), (70_000, 11), (4096, 22), (25_000, 23)])
def test_products_by_blocks_are_the_plain_products(shape):
    rng = np.random.default_rng(1)
    A, v, theta = np.asfortranarray(rng.normal(size=shape)), rng.random(shape[0]), rng.normal(size=shape[1])
    rows = rng.integers(shape[0], size=99)
    np.testing.assert_allclose(products.gram_of(A), A.T @ A, atol=1e-8)
    np.testing.assert_allclose(products.weighted_gram(A, v), (A.T * v) @ A, atol=1e-8)
    np.testing.assert_allclose(products.times(A, theta), A @ theta, atol=1e-12)
    np.testing.assert_allclose(products.moments(A, v), v @ A, atol=1e-8)
    np.testing.assert_array_equal(products.taken(A, rows), A[rows])
