"""What exported code needs to know in any language: the rows, the columns to build, and where to start."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.caching import lazy
from engine.errors import InputError
from engine.losses import Hampel, Huber, Tukey
from engine.results.equations import centred_equation
from engine.results.fit import Fit
from engine.results.summary import equations, settings
from tuiapp import __version__
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.plain import to_ascii
from tuiapp.reports.points import USED
from tuiapp.reports.text import columns_used, edited_warning

#: Code carries its data up to this many numbers. Beyond that it reads the exported points.
MOST_INLINE = 5000
POINTS_FILE = "points.csv"
#: The losses that other tools know by their ψ function, and each one's corners as multiples of δ.
CORNERS = {Huber: (1,), Tukey: (1,), Hampel: (1, 2, 4)}


@dataclass(frozen=True, eq=False)
class Recipe:
    analysis: Analysis

    @property
    def fit(self) -> Fit:
        return self.analysis.fit

    @property
    def weighted(self) -> bool:
        return self.analysis.sample.weights is not None

    @property
    def p(self) -> int:
        return len(self.analysis.dataset.names)

    @lazy
    def rows(self) -> Floats | None:
        """The predictors, y and any prior weight of the rows that count; None if they are too many."""
        data = self.analysis.sample.data
        if self.fit.n * len(self.places) > MOST_INLINE:
            return None
        if data.weights is None:
            return np.column_stack([data.X, data.y])
        rows: Floats = np.column_stack([data.X, data.y, data.weights])[data.weights > 0]
        return rows

    @property
    def places(self) -> range:
        """Where those columns are in the exported points, from 0."""
        return range(USED + 1, USED + 2 + self.p + self.weighted)

    @property
    def terms(self) -> list[tuple[int, int]]:
        """Each column's predictor, from 0, and power."""
        predictor, power, _ = self.fit.function.basis.layout
        return list(zip(predictor.tolist(), power.tolist(), strict=True))

    @lazy
    def as_given(self) -> bool:
        """Whether the predictors can go to another tool as they are, without losing digits or changing λ."""
        fit, basis = self.fit, self.fit.function.basis
        tame = 1e-3 < basis.width.min() <= basis.width.max() < 1e5 and not centred_equation(fit)
        return bool(
            fit.degree == 1 and not fit.lam and tame and not (abs(basis.centre) > 100 * basis.width).any()
        )

    @lazy
    def spread(self) -> Floats:
        """What each power of (x − centre)/width is divided by, so that the tool's penalty is ours."""
        basis, data = self.fit.function.basis, self.analysis.sample.data.counted()
        predictor, power, _ = basis.layout
        if not self.fit.spec.standardize:
            return np.power(basis.width[predictor], -power, dtype=float)
        columns = basis.plain(data.X)[:, int(basis.intercept) :]
        mean = np.average(columns, axis=0, weights=data.weights)
        spread: Floats = np.sqrt(np.average((columns - mean) ** 2, axis=0, weights=data.weights))
        return spread

    @property
    def spread_remark(self) -> str:
        return "standard deviations" if self.fit.spec.standardize else "back to the predictors' own units"

    @property
    def answer(self) -> Floats:
        """Reweigh's unpenalised coefficients for the columns that the code builds."""
        curve = self.fit.function
        return (curve.raw if self.as_given else curve.centred)[1 - self.fit.spec.intercept :]

    @property
    def corners(self) -> tuple[type, tuple[int, ...]] | None:
        return next(((kind, at) for kind, at in CORNERS.items() if isinstance(self.fit.loss, kind)), None)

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
        if not all(fit.function.basis.varies) or (fit.lam and not self.spread.min() > 0):
            raise InputError(f"a predictor is constant, which {tool} treats differently: leave it out")
        if fit.status == "exact_fit" and fit.loss.tuning is not None:
            raise InputError(f"the fit is exact, and {tool} cannot work with a scale of zero")

    def heading(self) -> list[str]:
        """Comment lines. The first two hold nothing from the file, since Python reads an encoding there."""
        analysis, fit = self.analysis, self.fit
        lines = [
            f"Exported by Reweigh {__version__}.",
            "",
            f"{analysis.origin}: {columns_used(analysis.dataset)}",
        ]
        lines += [settings(fit), *edited_warning(analysis.sample), *equations(fit)]
        if self.rows is None:
            lines.append(f"Export the points as {POINTS_FILE} too: this reads its rows from there.")
        return [f"# {to_ascii(line)}".rstrip() for line in lines]


def literals(values: Iterable[float], indent: int = 4) -> str:
    """Numbers at full precision, which Python and R spell alike. A long list gets lines of its own."""
    text = ", ".join(repr(float(value)) for value in values)
    if len(text) <= 70:
        return text
    return "\n" + textwrap.indent(textwrap.fill(text, 96, break_on_hyphens=False), " " * indent) + "\n"


def no_equivalent(tool: str, fit: Fit, why: str = "") -> InputError:
    model = fit.spec.loss + (f" with {fit.spec.penalty}" if fit.lam else "")
    return InputError(
        f"{tool} has no equivalent of {model}{why and f': {why}'}; the python export repeats any fit"
    )
