from itertools import pairwise

import numpy as np
import pytest

import engine
from engine.results.surface import coefficients, surface
from engine.results.worked_step import WorkedStep

rng = np.random.default_rng(3)
x = np.linspace(1, 9, 25)
y = 2 * x + 1 + rng.normal(size=25) + 15 * (np.arange(25) % 8 == 7)
X = np.column_stack([x, rng.normal(size=25), rng.normal(size=25)])
DECAY = 1 + 8 * np.exp(-0.5 * x) + (y - 2 * x - 1) / 10
PRIOR = np.where(np.arange(25) == 3, 0, 1 / x)


def first_steps(X, y, **options):
    steps = list(engine.steps(X, y, **options))[:4]
    pairs = [(step, after) for step, after in pairwise(steps) if after.kind == "textbook"]
    assert pairs
    return [WorkedStep(step, after) for step, after in pairs]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"loss": "tukey"},
        {"loss": "mm"},
        {"loss": "l1"},
        {"weights": PRIOR},
        {"intercept": False},
        {"lam": 0.5},
        {"lam": 2, "penalty": "lasso"},
        {"lam": 500, "penalty": "lasso", "standardize": False},
    ],
)
def test_a_lines_sums_give_the_next_iteration(options):
    for worked in first_steps(x, y, **options):
        assert worked.line.slope == pytest.approx(worked.after.coef[0])
        assert worked.line.intercept == pytest.approx(worked.after.intercept)


def test_the_scale_delta_and_weights_are_those_of_the_textbook():
    worked = first_steps(x, y)[0]
    r = y - np.polyval(np.polyfit(x, y, 1), x)
    delta = 1.345 * np.median(np.abs(r)) / 0.67449
    assert (worked.scaling.source, worked.scaling.delta) == ("mad", pytest.approx(delta, rel=1e-5))
    assert worked.weights == pytest.approx(np.minimum(1, delta / np.abs(r)), rel=1e-5)
    assert worked.pulls(False) == pytest.approx(r.clip(-delta, delta), rel=1e-5)
    sources = [first_steps(x, y, **each)[0].scaling.source for each in ({"delta": 1}, {"loss": "mm"})]
    assert sources == ["given", "held"]


def test_refitting_balances_the_pulls_and_reweighing_upsets_them_less_each_time():
    steps = first_steps(x, y, weights=PRIOR)
    for worked in steps:
        assert (worked.lift(True).tilt, worked.turn(True).tilt) == pytest.approx((0, 0), abs=1e-10)
    tilts = [abs(worked.lift(False).tilt) for worked in steps]
    assert tilts == sorted(tilts, reverse=True) and tilts[-1] > 1e-4
    assert WorkedStep(engine.fit(x, y, weights=PRIOR)).lift(False).tilt == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize(
    ("predictors", "response", "options"),
    [
        (X, y, {"weights": PRIOR}),
        (x, y, {"degree": 3}),
        (X, np.arange(25) % 3 == 0, {"loss": "logistic", "weights": PRIOR}),
        (x, DECAY, {"model": "decay", "weights": PRIOR}),
        (x, y, {"model": "michaelis"}),
    ],
)
def test_the_normal_equations_give_the_next_iteration(predictors, response, options):
    for worked in first_steps(predictors, response, **options):
        found = worked.equations
        solved = found.now + np.linalg.solve(found.matrix, found.right)
        for name, value, own in zip(found.names, solved, found.solved, strict=True):
            reported = worked.after.function.raw[worked.after.function.places[name.removeprefix("ln ")]]
            assert value == pytest.approx(own, rel=1e-6)
            assert (np.exp(value) if name.startswith("ln ") else value) == pytest.approx(reported, rel=1e-6)


def test_time_can_count_from_the_first_reading():
    step, after = list(engine.steps(x + 20_000, y))[:2]
    worked = WorkedStep(step.shifted(np.array([20_001])), after)
    assert worked.line.intercept == pytest.approx(after.predict([20_001])[0])
    assert worked.equations.solved == pytest.approx([worked.line.intercept, worked.line.slope])


def contours(X, y, **options):
    steps = list(engine.steps(X, y, **options))
    found = coefficients(steps[-1])
    return found, surface(found, steps, found.usual_pair())


def test_the_surface_of_a_line_is_its_objective():
    found, drawn = contours(x, y, delta=1)
    assert [found.names[j] for j in found.usual_pair()] == ["slope", "intercept"]
    assert drawn.path[:, 0] == pytest.approx(np.polyfit(x, y, 1))
    for slope, intercept in drawn.path.T[:4]:
        r = np.abs(y - slope * x - intercept)
        exact = np.where(r <= 1, r * r, 2 * r - 1).mean()
        assert drawn.loss([slope], [intercept])[0] == pytest.approx(exact, rel=2e-3)


@pytest.mark.parametrize(
    ("predictors", "response", "options"),
    [
        (x + 1e6, y, {}),
        (X, y, {"weights": PRIOR, "loss": "tukey"}),
        (X, y, {"lam": 0.5, "weights": PRIOR}),
        (X, y, {"lam": 1, "penalty": "lasso", "standardize": False}),
        (x, y, {"lam": 0.3, "degree": 3, "intercept": False}),
        (rng.normal(size=(25, 40)), y, {"lam": 3, "loss": "l2"}),
        (X, np.arange(25) % 3 == 0, {"loss": "logistic"}),
        (x, DECAY, {"model": "decay"}),
        (np.tile(x, 400), np.tile(y, 400) + rng.normal(size=10_000), {}),
    ],
)
def test_the_answer_is_the_lowest_point_of_loss_and_penalty(predictors, response, options):
    _, drawn = contours(predictors, response, **options)
    a, b = (each.ravel() for each in np.meshgrid(*np.linspace(drawn.low, drawn.high, 65)[1:-1].T))
    total = drawn.loss(a, b) + (drawn.cost(a, b) if drawn.penalty else 0)
    lowest = np.array([a, b])[:, np.nanargmin(total)]
    assert (np.abs(lowest - drawn.path[:, -1]) <= 0.035 * (drawn.high - drawn.low)).all()


def test_the_lasso_is_shown_on_a_coefficient_that_it_set_to_zero():
    _, drawn = contours(X, y, lam=2, penalty="lasso")
    assert drawn.path[0, -1] > 1 and drawn.path[1, -1] == 0
