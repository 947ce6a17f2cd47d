import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import engine
from engine.estimator import RobustRegressor
from tests.problems import problem


@pytest.mark.parametrize("options", [{}, {"loss": "l1", "lam": 1e-3}])
def test_passes_scikit_learns_checks(options):
    results = check_estimator(RobustRegressor(**options), on_skip=None)
    assert {result["status"] for result in results} <= {"passed", "skipped"}


def test_works_in_a_pipeline_and_a_grid_search():
    X, y = problem(0, n=80, p=3)
    pipeline = make_pipeline(StandardScaler(), RobustRegressor())
    search = GridSearchCV(pipeline, {"robustregressor__lam": [0.001, 100]}).fit(X, y)
    assert search.predict(X) == pytest.approx(engine.fit(X, y, lam=0.001).fitted)
