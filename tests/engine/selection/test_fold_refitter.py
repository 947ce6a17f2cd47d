"""The short cuts that folds take must end where plain fits of their training rows do."""

import numpy as np
import pytest

import engine
from engine.arrays import Data
from engine.selection.cross_validation import CrossValidation, Refitter


def plates(seed, sizes):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.uniform(0, 10, len(labels))
    return x, 1 + 2 * x + 0.3 * (labels % 2) * x * x + rng.standard_t(3, len(x)), labels


@pytest.mark.parametrize("loss", ["l2", "huber", "tukey", "mm"])
@pytest.mark.parametrize("weighted", [False, True])
def test_groups_that_choose_their_degrees_together_choose_as_they_would_alone(loss, weighted):
    x, y, labels = plates(0, [20, 20, 21, 9, 4, 2, 20])
    weights = 1 + x if weighted else None
    together = engine.fit_groups(x, y, labels, weights=weights, loss=loss, degree="cv")
    assert together.pop(5).kind == "too_few_rows"
    assert {fit.degree for fit in together.values()} >= {1, 2}
    for label, fit in together.items():
        own = labels == label
        alone = engine.fit(x[own], y[own], weights=weights[own] if weighted else None, loss=loss, degree="cv")
        assert (fit.degree, fit.asked.degree) == (alone.degree, "cv")
        assert fit.function.raw == pytest.approx(alone.function.raw)


@pytest.mark.parametrize("options", [{"loss": "l2"}, {"loss": "huber"}, {"loss": "huber", "delta": 0.5}])
def test_folds_in_the_whole_fits_basis_predict_as_their_own_fits_do(options):
    rng = np.random.default_rng(1)
    X = np.column_stack([rng.uniform(1000, 1010, 30), np.arange(30) == 7])  # one fold lacks the second column
    y = X @ [2, 5] + rng.standard_t(3, 30)
    validation = CrossValidation(Refitter(lambda: Data.of(X, y)))
    held = validation.hold_out(engine.Spec(degree=3, **options))
    for fold, part in zip(validation.folds, held, strict=True):
        alone = engine.fit(np.delete(X, fold, axis=0), np.delete(y, fold), degree=3, **options)
        assert part.residuals == pytest.approx(y[fold] - alone.predict(X[fold]), abs=1e-7)


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_a_value_on_a_path_scores_as_it_does_alone(penalty):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(60, 3))
    y = X @ [3, -2, 0] + rng.standard_t(3, 60)
    X[:8, 0] += 8
    spec = engine.Spec(loss="tukey", penalty=penalty)
    path = CrossValidation(Refitter(lambda: Data.of(X, y)))
    for i, lam in enumerate(np.geomspace(10, 1e-5, 30)):
        on_path = path.hold_out(spec.replace(lam=lam))
        if i % 4 == 1:
            alone = CrossValidation(Refitter(lambda: Data.of(X, y))).hold_out(spec.replace(lam=lam))
            for a, b in zip(on_path, alone, strict=True):
                assert a.residuals == pytest.approx(b.residuals, abs=1e-7)
