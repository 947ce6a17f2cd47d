"""The small language of `-x`, `-y` and `--model`. A formula is parsed into a tree, and never run as Python.

Parsing imports no numpy.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from engine.caching import lazy
from engine.errors import InputError
from engine.models.expression_parser import refusal, tree_of
from engine.models.expression_text import quoted, written
from engine.models.expression_tree import Node, derivatives, inverse, is_affine, postorder

if TYPE_CHECKING:
    from engine.arrays import Floats
    from engine.models.expression_program import Program

__all__ = ["Expression", "parse", "quoted"]


@dataclass(frozen=True)
class Expression:
    """A checked formula. Two are equal if their texts are."""

    text: str
    root: Node = field(compare=False, repr=False)
    _programs: dict[tuple[str, ...], Program] = field(default_factory=dict, compare=False, repr=False)
    _affine: dict[tuple[str, ...], tuple[str, ...]] = field(default_factory=dict, compare=False, repr=False)

    @lazy
    def names(self) -> tuple[str, ...]:
        """Each name once, in order of appearance."""
        return tuple(dict.fromkeys(node.name for node in postorder([self.root]) if node.name))

    @property
    def name(self) -> str | None:
        """The name, if the whole expression is `name` or `factor(name)`."""
        return self.root.name or None

    @property
    def is_factor(self) -> bool:
        return self.root.op == "factor"

    @lazy
    def offsets(self) -> tuple[str, ...]:
        """The names that stand alone as terms of the outermost sum, as c does in a*x + c."""
        node, terms = self.root, []
        while node.op in ("+", "-"):
            node, last = node.args
            terms.append(last)
        return tuple(term.name for term in (node, *terms) if term.name)

    def is_raised(self, name: str) -> bool:
        """Whether the name is the base of a power whose exponent is more than a number."""
        powers = (node.args for node in postorder([self.root]) if node.op == "^")
        return any(base.name == name and exponent.op != "number" for base, exponent in powers)

    def multiplicands(self) -> list[Expression]:
        """The parts whose product this is: `dose*site/2` gives dose, site and 1/2. Anything else, itself."""
        return [Expression(written(node, "formula", quoted), node) for node in _multiplicands(self.root)]

    def affine_in(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """As many of these names as together enter linearly, the earlier ones first."""
        if names not in self._affine:
            found: tuple[str, ...] = ()
            for name in names:
                if is_affine(self.root, (*found, name)):
                    found += (name,)
            self._affine[names] = found
        return self._affine[names]

    def program(self, by: tuple[str, ...] = ()) -> Program:
        """The function from the values of `names` to the value, then its derivative `by` each of these."""
        if by not in self._programs:
            from engine.models.expression_program import Program

            self._programs[by] = Program([self.root, *derivatives(self.root, by)], self.names)
        return self._programs[by]

    def evaluate(self, values: Mapping[str, Any]) -> Floats:
        """The value, with the arrays broadcast together. Where it is undefined it is inf or NaN."""
        return self.with_derivatives(values, ())[0]

    def with_derivatives(self, values: Mapping[str, Any], by: Sequence[str]) -> list[Floats]:
        """The value, then its exact derivative by each of the names, all of one shape."""
        import numpy as np

        for name in self.names:
            if name not in values:
                raise self.refusal(name, f"{name} has no value")
        found = self.program(tuple(by))(*(np.asarray(values[name], float) for name in self.names))
        return [np.array(np.broadcast_to(each, np.shape(found[0]))) for each in found]

    def spelled(self, spell: Callable[[str], str]) -> str:
        """The formula again, with each name replaced by the text that `spell` gives for it."""
        return written(self.root, "formula", spell)

    def python(self, spell: Callable[[str], str]) -> str:
        """Python, with numpy as `np`. `spell` gives the code for each name, such as a variable or d["a"]."""
        return written(self.root, "python", spell)

    def r(self, spell: Callable[[str], str]) -> str:
        return written(self.root, "r", spell)

    def refusal(self, name: str, reason: str) -> InputError:
        """A refusal of kind "formula" that marks the first mention of a name."""
        position = next(node.position for node in postorder([self.root]) if node.name == name)
        return refusal(self.text, position, reason)


def parse(text: str, factors: bool = False) -> Expression:
    """Raises an `InputError` of kind "formula", whose data are the `text` and the `position` of the fault.

    With `factors`, as in a predictor, the expression or any part of its product may be `factor(name)`.
    """
    root = tree_of(text)
    allowed = _multiplicands(root) if factors else []
    for node in postorder([root]):
        if node.op == "factor" and node not in allowed:
            raise refusal(text, node.position, "a factor can only be a predictor, or multiply one")
    return Expression(text, root)


def _multiplicands(root: Node) -> list[Node]:
    found, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        if node.op == "*":
            waiting += node.args[::-1]
        elif node.op == "/" and (node.args[0].op, node.args[0].value) != ("number", 1):
            waiting += inverse(node.args[1]), node.args[0]
        else:
            found.append(node)
    return found
