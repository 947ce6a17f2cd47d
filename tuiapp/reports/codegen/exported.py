"""What exported code needs to know in any language: the rows, the columns to build, and where to start."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine import Fit, Floats, InputError, centred_equation, lazy, settings
from tuiapp import __version__
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.plain import to_ascii
from tuiapp.reports.points import USED
from tuiapp.reports.text import columns_used, edited_warning
from tuiapp.reports.wording import equations, in_time

#: Code carries its data up to this many numbers. Beyond that it reads the exported points.
MOST_INLINE = 5000
POINTS_FILE = "points.csv"
#: The families of loss that other tools know by their ψ function, and each one's corners as multiples of δ.
CORNERS = {"huber": (1,), "tukey": (1,), "hampel": (1, 2, 4)}
#: Other tools lose digits on a predictor whose spread is outside these, or that lies more spreads from zero.
_LEAST_WIDTH, _MOST_WIDTH, _MOST_OFFSET = 1e-3, 1e5, 100


@dataclass(frozen=True, eq=False)
class Exported:
    analysis: Analysis

    def __post_init__(self) -> None:
        if self.fit.spec.share:
            message = "a script holds one group's rows, and this fit shares parameters with the others"
            raise InputError(f"{message}; the command export repeats it", "no_equivalent")

    @property
    def fit(self) -> Fit:
        return self.analysis.fit

    @property
    def family(self) -> str | None:
        """The name by which other tools know the loss; None for one that they do not have."""
        return self.fit.loss.family

    @property
    def weighted(self) -> bool:
        return self.analysis.priors is not None

    @property
    def p(self) -> int:
        return len(self.analysis.dataset.names)

    @lazy
    def rows(self) -> Floats | None:
        """The predictors, y and any prior weight of the rows that count; None if they are too many."""
        sample, priors = self.analysis.sample, self.analysis.priors
        if self.fit.n * len(self.places) > MOST_INLINE:
            return None
        columns = [sample.X, sample.y] if priors is None else [sample.X, sample.y, priors]
        rows: Floats = np.column_stack(columns)[self.analysis.used]
        return rows

    @property
    def places(self) -> range:
        """Where those columns are in the exported points, from 0."""
        return range(USED + 1, USED + 2 + self.p + self.weighted)

    @property
    def terms(self) -> list[tuple[int, int]]:
        """Each column's predictor, from 0, and power."""
        predictor, power, _ = self.fit.polynomial.layout
        return list(zip(predictor.tolist(), power.tolist(), strict=True))

    @lazy
    def as_given(self) -> bool:
        """Whether the predictors can go to another tool as they are, without losing digits or changing λ."""
        fit, centre, width = self.fit, self.fit.polynomial.centre, self.fit.polynomial.width
        if fit.degree > 1 or fit.lam or centred_equation(fit):
            return False
        return bool(
            ((width > _LEAST_WIDTH) & (width < _MOST_WIDTH) & (abs(centre) <= _MOST_OFFSET * width)).all()
        )

    @property
    def own_units(self) -> list[float]:
        """What divides each power of (x − centre)/width to give that power of x − centre."""
        return [float(self.fit.polynomial.width[j]) ** -power for j, power in self.terms]

    @property
    def answer(self) -> Floats:
        """Reweigh's unpenalised coefficients for the columns that the code builds."""
        function = self.fit.polynomial
        coefficients = function.raw if self.as_given else function.centred
        return coefficients if self.fit.spec.intercept else coefficients[1:]

    @property
    def rescales(self) -> bool:
        """Whether δ follows the MAD from step to step, as it does by default in other tools."""
        return self.fit.spec.uses("delta") and self.fit.spec.delta == "auto" and not self.fit.floor

    @property
    def needs_start(self) -> bool:
        """Whether a start from least squares could end at another fixed point."""
        return not self.fit.loss.convex or self.fit.spec.start == "robust"

    def check(self, tool: str) -> None:
        """Refuse what no other tool can repeat."""
        fit = self.fit
        if fit.spec.linear and self._has_constant_column():
            message = f"a predictor is constant, which {tool} treats differently: leave it out"
            raise InputError(message, "no_equivalent", tool=tool)
        if fit.status == "exact_fit" and fit.loss.tuning is not None:
            message = f"the fit is exact, and {tool} cannot work with a scale of zero"
            raise InputError(message, "no_equivalent", tool=tool)

    def _has_constant_column(self) -> bool:
        function = self.fit.polynomial
        if not all(function.varies):
            return True
        if not (self.fit.lam and self.fit.spec.standardize):
            return False
        return not np.ptp(function.powers(self.analysis.sample.data.counted().X), axis=0).all()

    def refusal(self, tool: str, why: str = "") -> InputError:
        spec = self.fit.spec
        message = f"{tool} has no equivalent of {spec.loss}"
        if self.fit.lam:
            message += f" with {spec.penalty}"
        if not spec.linear:
            message += " on a curve"
        if why:
            message += f": {why}"
        return InputError(f"{message}; the python export repeats it", "no_equivalent", tool=tool)

    def heading(self) -> list[str]:
        """Comment lines. The first two hold nothing from the file, since Python reads an encoding there."""
        analysis, fit = self.analysis, self.fit
        lines = [
            f"Exported by Reweigh {__version__}.",
            "",
            f"{analysis.origin}: {columns_used(analysis.dataset)}",
        ]
        if analysis.run_failed:
            lines.insert(2, analysis.run_text)
        lines += [settings(fit), *edited_warning(analysis.sample), *equations(fit, analysis.dataset)]
        if in_time(fit, analysis.dataset):
            lines.append("Below, dates are in days since 1970-01-01 and times are in hours.")
        if fit.weighting:
            lines.append("The weights are those that the rule settled on.")
        if self.rows is None:
            lines.append(f"Export the points as {POINTS_FILE} too: this reads its rows from there.")
        # A formula can be typed with line breaks, which would end its comment.
        return [f"# {' '.join(to_ascii(line).split())}".rstrip() for line in lines]


def literals(values: Iterable[float], indent: int = 4) -> str:
    """Numbers at full precision, which Python and R spell alike. A long list gets lines of its own."""
    text = ", ".join(repr(float(value)) for value in values)
    if len(text) <= 70:
        return text
    return "\n" + textwrap.indent(textwrap.fill(text, 96, break_on_hyphens=False), " " * indent) + "\n"


def paragraphs(*parts: list[str]) -> str:
    return "\n\n".join("\n".join(part) for part in parts if part)
