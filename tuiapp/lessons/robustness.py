"""The lessons about outliers: huber, scale, breakdown and efficiency."""

from functools import cache

from engine.analysis.simulation import CURVES, Scenario, efficiencies
from engine.digits import brief
from engine.losses import Huber
from engine.selection.sweep import efficiency as in_theory
from engine.spec import Spec
from tuiapp.lessons.pages import Page, Setup, built_in, simulated

HUBER = built_in("huber_train.csv", "huber_test.csv")
TRUTH = CURVES["line"]
NOISE, DELTA = Scenario.noise, 0.3
DELTAS = (0.1, DELTA, 1, 3, 10)


def huber() -> list[Page]:
    small, large = DELTAS[0], DELTAS[-1]

    def tukey() -> str:
        return (
            f"The cure is not another δ but Tukey's loss, which gives the {HUBER.fit(loss='tukey').beyond} "
            f"far points no weight at all: slope {HUBER.slope(loss='tukey')}, where Huber with automatic δ "
            f"gives {HUBER.slope()}. Ctrl+O opens a file of your own."
        )

    return [
        Page(
            HUBER.workspace(delta=DELTA),
            lambda: (
                f"A few lifted points drag least squares to a slope of {HUBER.slope(loss='l2')}; the truth "
                f"is {TRUTH[1]:g}. Press n to take one IRLS step: points beyond ±δ lose weight, and the line "
                "is fitted again. Space plays."
            ),
            at=0,
        ),
        Page(
            HUBER.workspace(delta=DELTA),
            lambda: (
                f"The steps settle at a slope of {HUBER.slope(delta=DELTA)}, with "
                f"{HUBER.fit(delta=DELTA).beyond} points beyond δ. Each of those still pulls as hard as a "
                "point at δ would. Press + and - to change δ, and watch the line."
            ),
        ),
        Page(
            HUBER.workspace(delta=DELTA),
            lambda: (
                f"At δ = {large} no point is beyond δ: that is least squares. The test error then falls from "
                f"{HUBER.test_mse(delta=large):.2f} to {HUBER.test_mse(delta=small):.4f} at δ = {small}, "
                "only because these outliers all lie on one side. ↑↓ show each fit."
            ),
            "delta",
            1,
            options={"values": DELTAS, "truth": TRUTH},
        ),
        Page(
            simulated(seed=7).workspace(delta=small),
            lambda: (
                f"The same points without outliers. δ = {small} is below the true noise of {NOISE}, and "
                f"down-weights {simulated(seed=7).fit(delta=small).beyond} good ones. Efficiency falls to "
                f"{in_theory(Huber(), small / NOISE):.0%}, from {in_theory(Huber(), Huber.tuning):.0%} at "
                f"automatic δ; l1 has {in_theory(Huber(), 0):.0%}."
            ),
        ),
        Page(HUBER.workspace(Spec(), loss="tukey"), tukey),
    ]


def scale() -> list[Page]:
    milli = built_in("huber_milli.csv")
    deviation = float(HUBER.fit(loss="l2").residuals.std())
    naive = round(Huber.tuning * deviation, 2)
    return [
        Page(
            HUBER.workspace(delta=naive),
            lambda: (
                f"δ should be {Huber.tuning} times the noise. The standard deviation of the least-squares "
                f"residuals is {deviation:.2f}, as the outliers inflate it. That gives δ = {naive} and a "
                f"slope of {HUBER.slope(delta=naive)}: hardly robust."
            ),
        ),
        Page(
            HUBER.workspace(),
            lambda: (
                "auto takes the noise from the median residual (the MAD), which outliers cannot inflate, "
                f"and takes it again at each step. Press Space: δ shrinks to {HUBER.fit().delta:.3f}, and "
                f"the slope to {HUBER.slope()}."
            ),
            at=0,
        ),
        Page(
            milli.workspace(delta=naive),
            lambda: (
                f"The same data in units {milli.fit().coef[0] / HUBER.fit().coef[0]:,.0f} times smaller. A "
                f"typed δ is in y's units, so the same {naive} now has {milli.fit(delta=naive).beyond} of "
                f"{milli.fit().n} points beyond it: a different estimator, by accident."
            ),
        ),
        Page(
            milli.workspace(),
            lambda: (
                f"auto follows the units: δ = {milli.fit().delta:.0f} and a slope of "
                f"{milli.fit().coef[0]:.0f}, against {HUBER.fit().delta:.3f} and {HUBER.slope()} before. It "
                "is the same fit."
            ),
        ),
    ]


def breakdown() -> list[Page]:
    counts, lift = (2, 4, 6, 8, 10), 40

    def lifted(outliers: int = 6, **more: float) -> Setup:
        return simulated(seed=7, outliers=outliers, **more)

    def slopes(**options: object) -> str:
        return " ".join(f"{lifted(count).fit(**options).coef[0]:.2f}" for count in counts)

    far, l1 = lifted(lift=-10, leverage=8), Spec(loss="l1")
    return [
        Page(
            lifted(counts[-1]).workspace(l1, delta=DELTA),
            lambda: (
                f"With {', '.join(map(str, counts))} outliers, Huber at δ = {DELTA} gives slopes of "
                f"{slopes(delta=DELTA)}, and l1 (A) gives {slopes(loss='l1')}. The truth is {TRUTH[1]:g}. "
                "Every outlier adds its pull, until they win."
            ),
        ),
        Page(
            lifted(lift=lift).workspace(delta=DELTA),
            lambda: (
                f"Their size does not matter. Lifted by {lift} instead of {Scenario.lift:g}, they move Huber "
                f"from {lifted().slope(delta=DELTA)} to {lifted(lift=lift).slope(delta=DELTA)}, and least "
                f"squares from {lifted().slope(loss='l2')} to {lifted(lift=lift).slope(loss='l2')}. Huber's "
                "influence is bounded."
            ),
        ),
        Page(
            far.workspace(),
            lambda: (
                "Their place does matter. Far out in x they have leverage: the line turns to meet them "
                f"(slope {far.slope()}), so their residuals are small and Huber sees nothing wrong."
            ),
        ),
        Page(
            far.workspace(loss="tukey", start="l2"),
            lambda: (
                "Tukey can reject points outright, but started from least squares it stays in the same "
                f"trap: slope {far.slope(loss='tukey', start='l2')}. Its loss is not convex, so the start "
                "decides the end."
            ),
        ),
        Page(
            far.workspace(loss="tukey"),
            lambda: (
                "By default Tukey starts from a high-breakdown fit, which searches for the line that most "
                f"points agree on. Slope {far.slope(loss='tukey')}, with {far.fit(loss='tukey').beyond} "
                "points rejected."
            ),
        ),
        Page(
            far.workspace(),
            lambda: (
                "Each loss's error as the share of such points grows, over repeated samples. Only those "
                "with a high-breakdown start stay low. M opens the simulator, to try other outliers."
            ),
            "breakdown",
        ),
    ]


@cache
def _simulated_efficiency(tails: str) -> list[float]:
    return efficiencies([Spec(), Spec(loss="l1")], tails)


def efficiency() -> list[Page]:
    clean, heavy, l2 = (
        simulated(seed=1, noise=3.0),
        simulated(seed=1, noise=3.0, tails="heavy"),
        Spec(loss="l2"),
    )
    return [
        Page(
            clean.workspace(),
            lambda: (
                "Under normal noise least squares varies least from sample to sample. By simulation, Huber "
                f"has {_simulated_efficiency('normal')[0]:.0%} of its precision. Press N a few times: the "
                "faint lines are earlier samples' fits."
            ),
        ),
        Page(
            clean.workspace(loss="l1"),
            lambda: (
                f"l1 has {_simulated_efficiency('normal')[1]:.0%}: it needs "
                f"{brief(1 / _simulated_efficiency('normal')[1], 2)} times the data for the same precision. "
                "Press N, and see its lines scatter more widely."
            ),
        ),
        Page(
            heavy.workspace(l2),
            lambda: (
                "Real noise often has heavy tails. With the same variance in Student's t, Huber has "
                f"{_simulated_efficiency('heavy')[0]:.0%} of the precision of least squares (A), and l1 has "
                f"{_simulated_efficiency('heavy')[1]:.0%}. The insurance has paid."
            ),
        ),
    ]
