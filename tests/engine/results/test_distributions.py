import numpy as np
import pytest
from scipy import stats

from engine.results.distributions import f_tail, t_critical, t_tails


@pytest.mark.parametrize("dof", [1, 2, 3.7, 10, 100, 1e4, 1e6, np.inf])
def test_students_t_matches_scipy(dof):
    for level in (0.1, 0.8, 0.95, 0.999):
        assert t_critical(level, dof) == pytest.approx(stats.t.ppf((1 + level) / 2, dof), rel=1e-8)
    for t in (0, -0.1, 1.8, 3, 25, np.inf):
        assert t_tails(t, dof) == pytest.approx(2 * stats.t.sf(abs(t), dof), rel=1e-8, abs=0)
    assert np.isnan(t_tails(np.nan, dof))


@pytest.mark.parametrize(("extra", "dof"), [(1, 2), (2, 5.5), (7, 30), (100, 1800)])
def test_fishers_f_matches_scipy(extra, dof):
    for f in (0, 0.3, 1, 2.5, 9):
        assert f_tail(f, extra, dof) == pytest.approx(stats.f.sf(f, extra, dof), rel=1e-9, abs=0)
