"""The lessons about outliers: breakdown and efficiency."""

from functools import cache

from engine import Scenario, Spec, brief, efficiencies
from tuiapp.lessons.irls import DELTA, TRUTH
from tuiapp.lessons.pages import Page, Setup, simulated


def breakdown() -> list[Page]:
    few, more, most, lift = 2, 8, 10, 40

    def lifted(outliers: int = 6, **more: float) -> Setup:
        return simulated(seed=7, outliers=outliers, **more)

    def slope(count: int) -> str:
        return lifted(count).slope(delta=DELTA)

    far, l1 = lifted(lift=-10, leverage=8), Spec(loss="l1")
    return [
        Page(
            lifted(most).workspace(l1, delta=DELTA),
            lambda: (
                f"Every outlier adds its pull, until they win. The true slope is {TRUTH[1]:g}. Huber gives "
                f"{slope(few)} with {few} outliers, {slope(more)} with {more}, and {slope(most)} with these "
                f"{most}. l1 (A) breaks down too, at {lifted(most).slope(loss='l1')}."
            ),
        ),
        Page(
            lifted(lift=lift).workspace(delta=DELTA),
            lambda: (
                f"Their size does not matter, since no pull is more than δ. Six lifted by {Scenario.lift:g} "
                f"give Huber a slope of {slope(6)}; lifted by {lift}, "
                f"{lifted(lift=lift).slope(delta=DELTA)}. Least squares goes from "
                f"{lifted().slope(loss='l2')} to {lifted(lift=lift).slope(loss='l2')}."
            ),
        ),
        Page(
            far.workspace(),
            lambda: (
                "Their place does matter. Far out in x they have leverage: the line turns to meet them "
                f"(slope {far.slope()}), so their residuals are small and keep their full weight."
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
                "with a high-breakdown start stay low. The settings (5) can make other outliers."
            ),
            "breakdown",
        ),
    ]


def efficiency() -> list[Page]:
    @cache
    def simulation(tails: str) -> list[float]:
        return efficiencies([Spec(), Spec(loss="l1")], tails)

    clean, heavy, l2 = (
        simulated(seed=1, noise=3.0),
        simulated(seed=1, noise=3.0, tails="heavy"),
        Spec(loss="l2"),
    )
    return [
        Page(
            clean.workspace(),
            lambda: (
                "Under normal noise least squares varies least from sample to sample. Efficiency is its "
                f"variance over another fit's: Huber has {simulation('normal')[0]:.0%}. Press N a few "
                "times: each earlier sample's fit stays as a faint line."
            ),
        ),
        Page(
            clean.workspace(loss="l1"),
            lambda: (
                f"l1 has {simulation('normal')[1]:.0%}: it needs "
                f"{brief(1 / simulation('normal')[1], 2)} times the data for the same precision. "
                "Press N, and see its lines scatter more widely."
            ),
        ),
        Page(
            heavy.workspace(l2),
            lambda: (
                "Real noise often has heavy tails. With the same variance in Student's t, Huber has "
                f"{simulation('heavy')[0]:.0%} and l1 has {simulation('heavy')[1]:.0%}: both now vary less "
                "from sample to sample than least squares (A)."
            ),
        ),
    ]
