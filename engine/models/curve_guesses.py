"""Where to look for a curve's parameters: a grid from a named curve's hints, or draws for a typed formula.

Both follow the scales of x and y, so that the units do not matter. Linear parameters are left at zero.
"""

from collections.abc import Mapping
from math import log

import numpy as np

from engine.arrays import Floats
from engine.models.curve_formula import Columns, Formula
from engine.models.expression_program import Program
from engine.models.expression_tree import Node, postorder
from engine.models.named_curves import Hint

#: Doses, as shares of the way from the least to the greatest on a log scale, and a little beyond both.
_DOSES = np.linspace(-0.1, 1.2, 11)
#: Positions, as shares of the way through the sorted x.
_POSITIONS = np.linspace(0, 1, 31)
#: Widths, as shares of x's range.
_WIDTHS = np.geomspace(0.008, 0.5, 7)
#: Rates, as shares of the way from the slowest to the fastest that x can show, on a log scale.
_RATES = np.linspace(0, 1, 14)
#: Rates of growth, times x's range.
_GROWTH = np.array([-12.0, -5.0, -2.0, -0.7, -0.2])
#: A rate times the least x, beyond which the exponential's square would underflow on every row.
_LARGEST_EXPONENT = 300


def grid(formula: Formula, x: Floats, y: Floats, guess: Mapping[str, float]) -> Floats:
    """Every combination of a named curve's hints. x and y have shape (…, n), and the result (…, m, k)."""
    assert formula.named is not None
    ordered, axes = np.sort(x), []
    for j in formula.nonlinear:
        name = formula.free[j]
        values = _hinted(
            (guess[name],) if name in guess else formula.named.hints[name],
            ordered,
            x,
            y,
            name in formula.positive,
        )
        axes.append(np.log(values) if name in formula.positive else values)
    places = np.indices([axis.shape[-1] for axis in axes]).reshape(len(axes), -1 if axes else 1)
    leading = np.broadcast_shapes(x.shape[:-1], *(axis.shape[:-1] for axis in axes))
    thetas = np.zeros((*leading, places.shape[1], len(formula.free)))
    for j, axis, place in zip(formula.nonlinear, axes, places, strict=True):
        thetas[..., j] = axis[..., place]
    if formula.mirror and not guess:
        # Of a point and its mirror image, which draw the same curves, one is enough.
        first = thetas.reshape(-1, *thetas.shape[-2:])[0]
        j = next(j for j in formula.nonlinear if formula.free[j] in formula.mirror.other)
        thetas = thetas[..., first[:, j] > formula.mirrored(first)[:, j], :]
    return formula.clipped(thetas)


def _hinted(hint: Hint, ordered: Floats, x: Floats, y: Floats, positive: bool) -> Floats:
    if not isinstance(hint, str):
        return np.array(hint)
    low, high = ordered[..., :1], ordered[..., -1:]
    if hint == "dose":
        least = np.where(ordered > 0, ordered, high).min(axis=-1, keepdims=True)
        doses: Floats = least * (high / least) ** _DOSES
        return doses
    if hint == "position":
        # A narrow peak or dip can fall between any others.
        extremes = np.take_along_axis(x, np.stack([y.argmin(axis=-1), y.argmax(axis=-1)], axis=-1), axis=-1)
        spread = np.broadcast_to(ordered, y.shape)[..., (_POSITIONS * (x.shape[-1] - 1)).astype(int)]
        return np.concatenate([spread, extremes], axis=-1)
    span = high - low
    if hint == "width":
        return span * (_WIDTHS if positive else np.r_[_WIDTHS, -_WIDTHS])
    first_gap = np.where(ordered > low, ordered, high).min(axis=-1, keepdims=True) - low
    slowest, fastest = 0.1 / span, 3 / first_gap
    rates = np.concatenate([_GROWTH / span, slowest * (fastest / slowest) ** _RATES], axis=-1)
    limit = _LARGEST_EXPONENT / np.abs(ordered).min(axis=-1, keepdims=True)
    return rates.clip(-limit, limit)


#: The standard deviation, in natural logarithms, of draws about a parameter's likely size.
_SPREAD = 2.3
#: The share of draws that ignore that size, in case the formula misleads.
_UNINFORMED = 0.15
_NEGATIVE = 0.35


class Draws:
    """Random θ for a typed formula, about the sizes that its form implies.

    The terms of a sum are taken to be of one size, the argument of a function to be near 1, and the whole to
    be of y's size. In logarithms these are linear equations, which least squares solves.
    """

    def __init__(self, formula: Formula, x: Columns, y: Floats, guess: Mapping[str, float]) -> None:
        self.formula, self.guess = formula, guess
        self._known = {**guess, **formula.fixed, **{name: x[j] for name, j in formula.variables.items()}}
        self._unknown = [name for name in formula.free if name not in guess]
        #: For a parameter that is added to a variable, the values at which the two cancel.
        self.positions: dict[str, Floats] = {}
        self._equations: list[Floats] = []
        self._waves: list[Node] = []
        self._sizes: dict[Node, Floats] = {}
        self._values: dict[Node, Floats] = {}
        root = formula.expression.root
        for node in postorder([root]):
            self._sizes[node] = self._size(node)
        system = np.array([*self._equations, self._sizes[root] - self._constant(y)])
        solved = np.linalg.lstsq(system[:, :-1], -system[:, -1])[0]
        self.log_sizes = dict(zip(self._unknown, solved.tolist(), strict=True))
        of_x = self._constant(x[next(iter(formula.variables.values()))])[-1]
        self._uninformed = np.array([0, of_x, -of_x])
        self._x = x

    def _constant(self, values: Floats) -> Floats:
        """The logarithm of a typical size, held as all are: a factor for each unknown, then a constant."""
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        return np.append(np.zeros(len(self._unknown)), np.log(sizes).mean() if len(sizes) else 0.0)

    def _size(self, node: Node) -> Floats:
        if node.name in self._unknown:
            return np.array([float(name == node.name) for name in [*self._unknown, None]])
        if all(arg in self._values for arg in node.args):
            self._values[node] = np.atleast_1d(Program([node], list(self._known))(*self._known.values())[0])
            return self._constant(self._values[node])
        first, last = self._sizes[node.args[0]], self._sizes[node.args[-1]]
        match node.op:
            case "*":
                return first + last
            case "/":
                return first - last
            case "neg" | "abs":
                return first
            case "sqrt":
                return first / 2
            case "+" | "-":
                self._equations.append(first - last)
                return self._offset_size(node) if self._is_offset(node) else (first + last) / 2
            case "^" if node.args[1] in self._values:
                return first * float(np.nan_to_num(self._values[node.args[1]].mean()).clip(-9, 9))
            case "^":
                self._equations.append(last)
                return 0 * first if node.args[0].op == "number" else first
            case "sin" | "cos" | "tan":
                self._waves.append(node.args[0])
        self._equations.append(first)
        return 0 * first

    def _is_offset(self, node: Node) -> bool:
        """Whether the node is a parameter plus or minus something that varies from row to row."""
        varies = any(len(self._values.get(arg, ())) > 1 for arg in node.args)
        return varies and any(arg.name in self._unknown for arg in node.args)

    def _offset_size(self, node: Node) -> Floats:
        parameter, varying = sorted(node.args, key=lambda arg: arg in self._values)
        values = self._values[varying][np.isfinite(self._values[varying])]
        if len(values) == 0:
            return self._sizes[parameter]
        self.positions[parameter.name] = values if node.op == "-" else -values
        return self._constant(values - values.mean())

    def __call__(self, count: int, rng: "np.random.Generator") -> Floats:
        formula = self.formula
        thetas = np.zeros((count, len(formula.free)))
        for j in formula.nonlinear:
            name = formula.free[j]
            thetas[:, j] = self.guess[name] if name in self.guess else self._drawn(name, count, rng)
            low, high = formula.low[j], formula.high[j]
            if (outside := (thetas[:, j] < low) | (thetas[:, j] > high)).any():
                if np.isfinite(high - low):
                    thetas[outside, j] = rng.uniform(low, high, count)[outside]
                else:
                    end = low if np.isfinite(low) else high
                    thetas[outside, j] = 2 * end - thetas[outside, j]
        return formula.clipped(thetas)

    def _drawn(self, name: str, count: int, rng: "np.random.Generator") -> Floats:
        factors = np.exp(_SPREAD * rng.normal(size=count)) * np.where(rng.random(count) < _NEGATIVE, -1, 1)
        log_sizes = np.where(
            rng.random(count) < _UNINFORMED, rng.choice(self._uninformed, count), self.log_sizes[name]
        )
        drawn: Floats = factors * np.exp(log_sizes.clip(-log(1e200), log(1e200)))
        if name not in self.positions:
            return drawn
        values = self.positions[name]
        inside = rng.choice(values, count) + np.ptp(values) / len(values) * rng.normal(size=count)
        outside = np.where(factors > 0, values.min(), values.max()) - factors * np.ptp(values)
        return np.choose(rng.choice(3, count, p=[0.6, 0.2, 0.2]), [inside, outside, drawn])

    def unaliased(self, thetas: Floats) -> Floats:
        """Without those that put more than half a wave between neighbouring rows, on average."""
        if not self._waves or self.guess:
            return thetas
        values = {**self._known, **self.formula.parameters(thetas)}
        distinct = max(len(np.unique(column)) for column in self._x)
        slow = np.ones(len(thetas), dtype=bool)
        for phase in Program(self._waves, list(values))(*values.values()):
            slow &= np.ptp(phase, axis=-1) <= np.pi * (distinct - 1)
        return thetas[slow] if slow.any() else thetas
