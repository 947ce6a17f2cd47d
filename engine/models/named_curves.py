"""The named curves, one row each. Menus, flags, the manual and the comparison of candidates read this table.

Reading it imports no numpy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from engine.caching import lazy
from engine.models.expression import Expression, parse

#: Where to look for a parameter's start: among these values, or on one of the scales of x.
#: A "dose" is a positive x, a "position" any x, a "width" a part of x's range, and a "rate" one over a width.
Hint = tuple[float, ...] | Literal["dose", "position", "width", "rate"]


@dataclass(frozen=True)
class Mirror:
    """Two sets of parameters can draw one curve. Where `when` is negative, the other set is reported."""

    when: str
    other: Mapping[str, str]

    @lazy
    def condition(self) -> Expression:
        return parse(self.when)

    @lazy
    def images(self) -> dict[str, Expression]:
        return {name: parse(text) for name, text in self.other.items()}


@dataclass(frozen=True)
class NamedCurve:
    name: str
    summary: str
    #: Of x. The parameters are reported in order of appearance.
    formula: str
    #: For each parameter that does not enter linearly.
    hints: Mapping[str, Hint]
    mirror: Mirror | None = None
    #: Further quantities to report, as formulas of the parameters.
    derived: Mapping[str, str] = field(default_factory=dict)
    #: The parameters that are above zero. They are fitted as logarithms.
    positive: tuple[str, ...] = ()
    #: The parameters and derived quantities whose intervals are made on the log scale.
    logarithmic: tuple[str, ...] = ()
    #: x may not be negative.
    doses: bool = False
    #: The curve that is this one's match where x is already a logarithm.
    on_log_x: str | None = None
    #: How many of the best starts are followed downhill: more than one where there are rival minima.
    rivals: int = 1

    @lazy
    def expression(self) -> Expression:
        return parse(self.formula)

    @lazy
    def quantities(self) -> dict[str, Expression]:
        return {name: parse(text) for name, text in self.derived.items()}


_HILL = (0.6, 1.3, 3.5, -0.6, -1.3, -3.5)

_ROWS = (
    NamedCurve(
        "4pl",
        "dose–response: the four-parameter logistic, or Hill curve",
        "bottom + (top - bottom)/(1 + (ec50/x)^hill)",
        hints={"ec50": "dose", "hill": _HILL},
        mirror=Mirror("top - bottom", {"bottom": "top", "top": "bottom", "hill": "-hill"}),
        positive=("ec50",),
        logarithmic=("ec50",),
        doses=True,
        on_log_x="sigmoid",
    ),
    NamedCurve(
        "5pl",
        "dose–response whose two bends differ: the five-parameter logistic",
        "bottom + (top - bottom)/(1 + (c/x)^hill)^asymmetry",
        hints={"c": "dose", "hill": _HILL, "asymmetry": (0.3, 1.0, 3.0)},
        derived={"ec50": "c/(2^(1/asymmetry) - 1)^(1/hill)"},
        positive=("c", "asymmetry"),
        logarithmic=("c", "ec50"),
        doses=True,
        on_log_x="sigmoid",
        rivals=6,
    ),
    NamedCurve(
        "sigmoid",
        "an S-shape on an even x axis: growth, melting, titration",
        "bottom + (top - bottom)/(1 + exp((mid - x)/width))",
        hints={"mid": "position", "width": "width"},
        mirror=Mirror("top - bottom", {"bottom": "top", "top": "bottom", "width": "-width"}),
    ),
    NamedCurve(
        "decay",
        "exponential decay to a plateau; also growth and association",
        "plateau + amplitude*exp(-rate*x)",
        hints={"rate": "rate"},
        derived={"half_life": "log(2)/rate"},
        logarithmic=("half_life",),
    ),
    NamedCurve(
        "decay2",
        "the sum of a fast and a slow exponential decay",
        "a1*exp(-rate1*x) + a2*exp(-rate2*x)",
        hints={"rate1": "rate", "rate2": "rate"},
        mirror=Mirror("rate1 - rate2", {"a1": "a2", "rate1": "rate2", "a2": "a1", "rate2": "rate1"}),
        derived={"half_life1": "log(2)/rate1", "half_life2": "log(2)/rate2"},
        logarithmic=("half_life1", "half_life2"),
        rivals=3,
    ),
    NamedCurve(
        "michaelis",
        "saturation: Michaelis–Menten kinetics, or binding at one site",
        "vmax*x/(km + x)",
        hints={"km": "dose"},
        positive=("km",),
        logarithmic=("km",),
        doses=True,
    ),
    NamedCurve(
        "power",
        "a power law",
        "a*x^b",
        hints={"b": (-8.0, -4.0, -2.0, -1.0, -0.5, -0.1, 0.1, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 8.0)},
        doses=True,
    ),
    NamedCurve(
        "peak",
        "a Gaussian peak or dip on a flat baseline",
        "baseline + height*exp(-(x - centre)^2/(2*width^2))",
        hints={"centre": "position", "width": "width"},
        derived={"fwhm": "2*sqrt(2*log(2))*width", "area": "sqrt(2*pi)*height*width"},
        positive=("width",),
    ),
)

CURVES: dict[str, NamedCurve] = {row.name: row for row in _ROWS}
