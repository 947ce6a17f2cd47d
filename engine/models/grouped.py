"""Several groups as one model, in which some parameters are common to all.

Each group keeps its own Design, whose θ is a linear function of the joint θ. The rows are those of the
groups in turn, and the last column of X is each row's group, counted from 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Data, Floats, Ints
from engine.caching import lazy
from engine.models.curve import CurveModel
from engine.models.curve_formula import Columns, Formula
from engine.models.design import Design
from engine.models.model import FittedFunction, MatrixModel
from engine.models.observations import Observations
from engine.solvers.products import gram_of


@dataclass(frozen=True, eq=False)
class Member:
    """A group, whose own θ is matrix·θ − shift."""

    design: Design
    matrix: Floats
    shift: Floats | float = 0.0

    def theta(self, joint: Floats) -> Floats:
        own: Floats = self.matrix @ joint - self.shift
        return own


class GroupedFunction(FittedFunction):
    def __init__(self, members: Sequence[Member], theta: Floats) -> None:
        self.members, self.theta = members, theta

    @lazy
    def parts(self) -> list[FittedFunction]:
        return [member.design.model.function(member.theta(self.theta)) for member in self.members]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.parts[0].names, "group")

    @property
    def named(self) -> bool:
        return False

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(self.places)

    @property
    def coef(self) -> Floats:
        return self.raw[list(self.places.values())]

    @property
    def raw(self) -> Floats:
        return np.concatenate([part.raw for part in self.parts])

    @property
    def places(self) -> dict[str, int]:
        each, first = len(self.parts[0].raw), self.parts[0].places
        return {f"{name}[{g}]": g * each + i for g in range(len(self.parts)) for name, i in first.items()}

    def raw_changes(self, steps: Floats) -> Floats:
        pairs = zip(self.parts, self.members, strict=True)
        return np.vstack([part.raw_changes(member.matrix @ steps) for part, member in pairs])

    def evaluate(self, X: Floats) -> Floats:
        values = np.empty(len(X))
        for g, part in enumerate(self.parts):
            values[X[:, -1] == g] = part.evaluate(X[X[:, -1] == g, :-1])
        return values

    def jacobian(self, X: Floats) -> Floats:
        slopes = np.empty((len(X), len(self.theta)))
        for g, (part, member) in enumerate(zip(self.parts, self.members, strict=True)):
            slopes[X[:, -1] == g] = part.jacobian(X[X[:, -1] == g, :-1]) @ member.matrix
        return slopes


class GroupedLinear(MatrixModel):
    """θ is the shared coefficients and each group's other directions, rotated to orthogonal columns."""

    def __init__(self, designs: Sequence[Design], share: Sequence[str], counted: Data) -> None:
        self._X = counted.X[:, :-1]
        splits = [_split(design, share) for design in designs]
        used = np.any([common.any(axis=0) for common, _, _ in splits], axis=0)
        ends = used.sum() + np.cumsum([0, *(own.shape[1] for _, own, _ in splits)])
        matrices = [np.zeros((design.model.size, ends[-1])) for design in designs]
        for g, (common, own, _) in enumerate(splits):
            matrices[g][:, : ends[0]], matrices[g][:, ends[g] : ends[g + 1]] = common[:, used], own
        plain = np.vstack(
            [d.linear_model.matrix @ matrix for d, matrix in zip(designs, matrices, strict=True)]
        )
        rotation = np.linalg.inv(np.linalg.qr(plain, mode="r")) * np.sqrt(len(plain))
        self.matrix, self.size = np.asfortranarray(plain @ rotation), int(ends[-1])
        self.gram = gram_of(self.matrix)
        self.members = [Member(designs[g], matrices[g] @ rotation, splits[g][2]) for g in range(len(designs))]

    @property
    def has_levels(self) -> bool:
        return True

    def rounding(self, theta: Floats) -> float:
        return max(member.design.model.rounding(member.theta(theta)) for member in self.members)

    def function(self, theta: Floats) -> GroupedFunction:
        return GroupedFunction(self.members, theta)

    def predictors(self) -> Floats:
        return self._X

    @property
    def ranges(self) -> tuple[Floats, Floats]:
        return self._X.min(axis=0), self._X.max(axis=0)


def _split(design: Design, share: Sequence[str]) -> tuple[Floats, Floats, Floats]:
    """In a group's θ: a unit of each shared coefficient, the directions that change none, and the offset."""
    model = design.linear_model
    origin = model.function(np.zeros(model.size))
    rows = origin.raw_changes(np.eye(model.size))[[origin.places[name] for name in share]]
    lengths = np.hypot.reduce(rows, axis=1, initial=0)
    present = lengths > 0
    rows = rows[present] / lengths[present, None]
    common = np.zeros((model.size, len(share)))
    common[:, present] = np.linalg.pinv(rows, rcond=0) / lengths[present]
    own = np.linalg.qr(rows.T, mode="complete")[0][:, len(rows) :]
    observations = design.observations
    ones = np.ones(observations.n) if observations.factor is None else observations.factor
    return common, own, observations.offset * np.linalg.lstsq(model.matrix, ones)[0]


class GroupedFormula(Formula):
    """`places[j, g]` is where group g's parameter j is in θ. The last column of x is the group."""

    def __init__(self, formula: Formula, groups: int, share: Sequence[str]) -> None:
        vars(self).update(vars(formula), mirror=None, guess={}, has_peak=False)
        own = np.array([name not in share for name in formula.free])
        counts = np.where(own, groups, 1)
        self.places: Ints = (counts.cumsum() - counts)[:, None] + own[:, None] * np.arange(groups)
        self.low, self.high = formula.low.repeat(counts), formula.high.repeat(counts)
        self.linear = np.unique(self.places[formula.linear]).tolist()
        self.nonlinear = np.unique(self.places[formula.nonlinear]).tolist()
        self.single = formula

    def joined(self, thetas: Floats) -> Floats:
        """The joint θ from a row for each group. A shared parameter takes the last group's value."""
        theta = np.empty(len(self.low))
        theta[self.places] = thetas.T
        return theta

    def _by_row(self, theta: Floats, x: Columns) -> tuple[Floats, Columns, Ints]:
        """Each row as a problem of its own, with one point."""
        places = self.places.T[x[-1].astype(np.intp)]
        return theta[..., places], [column[:, None] for column in x], places

    def predict(self, theta: Floats, x: Columns) -> Floats:
        return self.single.predict(*self._by_row(theta, x)[:2])[..., 0]

    def linearised(self, theta: Floats, x: Columns, linear_only: bool = False) -> tuple[Floats, Floats]:
        thetas, points, places = self._by_row(theta, x)
        fitted, slopes = self.single.linearised(thetas, points, linear_only)
        if linear_only:
            places = np.searchsorted(self.linear, places[:, self.single.linear])
        jacobian = np.zeros((*theta.shape[:-1], len(self.linear if linear_only else self.low), len(places)))
        jacobian[..., places, np.arange(len(places))[:, None]] = slopes[..., 0]
        return fitted[..., 0], jacobian


class GroupedCurve(CurveModel):
    def __init__(
        self, designs: Sequence[Design], formula: GroupedFormula, counted: Data, observations: Observations
    ) -> None:
        super().__init__(counted, counted, observations, formula)
        models = [design.curve_model for design in designs]
        self.x = [*map(np.concatenate, zip(*(model.x for model in models), strict=True)), counted.X[:, -1]]
        self.members = [
            Member(design, np.eye(self.size)[places])
            for design, places in zip(designs, formula.places.T, strict=True)
        ]

    def function(self, theta: Floats) -> GroupedFunction:
        return GroupedFunction(self.members, theta)

    def predictors(self) -> Floats:
        return super().predictors()[:, :-1]
