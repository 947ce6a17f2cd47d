import pytest

from engine import Spec
from engine.analysis.simulation import Scenario, bias_variance


@pytest.mark.parametrize(("loss", "most"), [("l2", 1e-20), ("huber", 1e-12)])
def test_a_model_that_holds_the_truth_shows_no_bias_however_much_it_varies(loss, most):
    scenario = Scenario(n=20, curve="parabola", noise=0.3, seed=4)
    *_, found = bias_variance(scenario, Spec(loss=loss), "degree", [1, 2, 9], repeats=8)
    assert found.bias2[0] > 0.2 and found.variance[2] > 0.02
    assert found.bias2[1:].max() < most
