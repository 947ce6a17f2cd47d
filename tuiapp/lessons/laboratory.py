"""The lessons about a laboratory's data: noise and curves."""

from dataclasses import replace
from typing import Any

from engine import brief, number
from tuiapp.lessons.pages import Page, Setup, built_in


def _interval(setup: Setup, name: str, **options: Any) -> str:
    found = setup.fit(**options).params[name]
    return f"{number(found.low)} to {number(found.high)}"


def noise() -> list[Page]:
    standards = built_in("standards.csv")

    def at_lowest(**options: Any) -> str:
        lowest = standards.dataset.X.min(axis=0)
        return brief(standards.fit(**options).predict(lowest)[0])

    return [
        Page(
            replace(standards.workspace(), log_axes=(True, True)),
            lambda: (
                "Standards of signal = 2·conc, each about 5% off, with no outliers. The residuals fan out, "
                f"and one δ cannot suit both ends: {standards.fit().beyond} good points lose weight, "
                "only for being large. t shows the fit, on log axes."
            ),
            plot=1,
        ),
        Page(
            standards.workspace(),
            lambda: (
                "Assuming even noise, the slope's 95% interval would be "
                f"{_interval(standards, 'conc', intervals='classical')}, which misses the true 2. Reweigh "
                f"estimates how the noise grows, and gives {_interval(standards, 'conc')}."
            ),
            "summary",
        ),
        Page(
            replace(standards.workspace(weights="auto"), log_axes=(True, True)),
            lambda: (
                "Weights auto divides each residual by its own noise before δ applies, and the fan is gone. "
                f"The small standards now count: at conc 1, where the truth is 2, the fit moves from "
                f"{at_lowest()} to {at_lowest(weights='auto')}."
            ),
            plot=1,
        ),
    ]


def curves() -> list[Page]:
    doses, low = built_in("doses.csv"), built_in("doses_low.csv")

    def ec50(**options: Any) -> str:
        return brief(doses.fit(model="4pl", **options).params["ec50"].value, 4)

    return [
        Page(
            doses.workspace(),
            lambda: (
                "Ten doses in triplicate, with one bad well. No line fits a response that levels off. Here "
                "each shape is fitted and compared: ↑↓ show them, and Enter adopts one. 4pl is the usual "
                "dose-response curve."
            ),
            "candidates",
        ),
        Page(
            doses.workspace(model="4pl"),
            lambda: (
                f"The bad well drags least squares to an EC50 of {ec50(loss='l2')}; the truth is 10. IRLS "
                "works as it does for a line, each refit being one step along the curve's tangent. Press n: "
                f"the EC50 settles at {ec50()}."
            ),
            at=0,
        ),
        Page(
            low.workspace(model="4pl"),
            lambda: (
                "The five lowest doses alone never reach the top, so almost any EC50 would fit them as well. "
                "The summary says so, and gives it no interval. Add doses, or fix the top at a known value. "
                "Esc shows the plot."
            ),
            "summary",
        ),
    ]
