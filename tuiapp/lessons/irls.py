"""The lessons about IRLS itself: huber and scale."""

from engine import TRUE_CURVES, Huber, Scenario, Spec, brief, efficiency, number
from tuiapp.lessons.pages import Page, built_in, simulated

TRUTH = TRUE_CURVES["line"]
NOISE, DELTA = Scenario.noise, 0.3
DELTAS = (0.1, DELTA, 1, 3, 10)


def _by_hand() -> list[Page]:
    five = built_in("five.csv")
    workspace = five.workspace(delta=1)
    return [
        Page(
            workspace,
            lambda: (
                "Four points lie on y = x. One lifted point drags least squares to y = 2x − 1. IRLS, "
                "iteratively reweighted least squares, gives far points less weight, fits again, and "
                "repeats. Press n a few times; then . shows how."
            ),
            at=0,
        ),
        Page(
            workspace,
            lambda: (
                "A point's residual r is its height above the line. δ, here 1, is the largest that counts "
                "in full. Beyond it Huber's weight is δ/|r|: row 4 has r = 14 − 7 = 7 and weight 1/7, so "
                "its pull, w·r, is only 1."
            ),
            "step",
            at=0,
        ),
        Page(
            workspace,
            lambda: (
                f"With those weights held, the sums give a new slope, {five.steps(delta=1)[1].coef[0]:.3f}, "
                "at which the pulls up and down balance. Press n: new weights upset the balance and the "
                "next line restores it, by less each time."
            ),
            "step",
            at=1,
            options={"refit": 1},
        ),
    ]


def huber() -> list[Page]:
    lifted, clean = built_in("huber_train.csv", "huber_test.csv"), simulated(seed=7)
    workspace, small, large = lifted.workspace(delta=DELTA), DELTAS[0], DELTAS[-1]
    return [
        *_by_hand(),
        Page(
            workspace,
            lambda: (
                f"Now forty points, six of them lifted. Least squares has a slope of "
                f"{lifted.slope(loss='l2')}, where the truth is {TRUTH[1]:g}. Press Space to play: the line "
                f"settles at {lifted.slope(delta=DELTA)}, and points regain weight as it nears them."
            ),
            at=0,
        ),
        Page(
            workspace,
            lambda: (
                f"The residuals, close up. {lifted.fit(delta=DELTA).beyond} lie beyond the dotted ±δ, and "
                "each of those still pulls as hard as one at δ. Space plays again, to see them cross the "
                "lines. + and - change δ."
            ),
            plot=1,
        ),
        Page(
            workspace,
            lambda: (
                "The objective is the points' mean loss: squares within δ, straight lines beyond. Each ring "
                "joins the slopes and intercepts that give it one value. Press n: from least squares, at 0, "
                "every step goes downhill."
            ),
            "downhill",
            at=0,
        ),
        Page(
            clean.workspace(delta=small),
            lambda: (
                "Efficiency is precision on clean data, as a share of least squares'. "
                f"δ = {small} is below the noise of {NOISE}, and down-weights "
                f"{clean.fit(delta=small).beyond} good points: efficiency falls to "
                f"{efficiency(Huber(), small / NOISE):.0%}, from {efficiency(Huber(), Huber.tuning):.0%} at "
                f"automatic δ; l1 has {efficiency(Huber(), 0):.0%}."
            ),
            plot=1,
        ),
        Page(
            workspace,
            lambda: (
                f"At δ = {large} no point is beyond δ: that is least squares. The error on fresh points "
                f"falls from {lifted.test_mse(delta=large):.2f} to {lifted.test_mse(delta=small):.4f} at "
                f"δ = {small}, only because these outliers all lie on one side. ↑↓ show each fit."
            ),
            "delta",
            1,
            options={"values": DELTAS, "truth": TRUTH, "row": DELTAS.index(large)},
        ),
        Page(
            lifted.workspace(Spec(), loss="tukey"),
            lambda: (
                f"The cure is not another δ but Tukey's loss, which gives the "
                f"{lifted.fit(loss='tukey').beyond} far points no weight at all: slope "
                f"{lifted.slope(loss='tukey')}, where Huber with automatic δ (A) gives {lifted.slope()}. "
                "Ctrl+O opens a file of your own."
            ),
        ),
    ]


def scale() -> list[Page]:
    lifted, milli = built_in("huber_train.csv"), built_in("huber_milli.csv")
    deviation = float(lifted.fit(loss="l2").residuals.std())
    naive = round(Huber.tuning * deviation, 2)
    return [
        Page(
            lifted.workspace(delta=naive),
            lambda: (
                f"δ should be {Huber.tuning} times the noise, here {NOISE}. The outliers inflate the "
                f"standard deviation of the least-squares residuals to {deviation:.2f}. That gives "
                f"δ = {naive} and a slope of {lifted.slope(delta=naive)}, for a truth of {TRUTH[1]:g}: "
                "hardly robust."
            ),
        ),
        Page(
            lifted.workspace(),
            lambda: (
                "auto takes the noise s from the median |r| (the MAD). At the start that is no better, "
                f"δ = {number(lifted.steps()[0].delta)}: the tilted line misses the good points too. "
                "But s is taken again at each step. Press n and watch it fall."
            ),
            "step",
            at=0,
        ),
        Page(
            lifted.workspace(),
            lambda: (
                "The median ignores how far out the six are, so it shrinks as the line nears the rest. δ "
                f"ends at {number(lifted.fit().delta)} and the slope at {lifted.slope()}. A standard "
                f"deviation would not shrink: here it is {lifted.fit().residuals.std():.2f}."
            ),
            "step",
        ),
        Page(
            milli.workspace(delta=naive),
            lambda: (
                f"The same data in units {milli.fit().coef[0] / lifted.fit().coef[0]:,.0f} times smaller. A "
                f"typed δ is in y's units, so the same {naive} now has {milli.fit(delta=naive).beyond} of "
                f"{milli.fit().n} points beyond it: a different estimator, by accident."
            ),
        ),
        Page(
            milli.workspace(),
            lambda: (
                f"auto follows the units: δ = {brief(milli.fit().delta)} and a slope of "
                f"{milli.fit().coef[0]:.0f}, against {brief(lifted.fit().delta)} and {lifted.slope()} "
                "before. It is the same fit."
            ),
        ),
    ]
