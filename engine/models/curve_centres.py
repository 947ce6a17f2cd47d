"""Which of a formula's parameters are the centres of peaks, as m is in a/(1 + ((x - m)/w)^2)."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from engine.arrays import Floats
from engine.models.expression_program import Program
from engine.models.expression_tree import Node, call, postorder


class Centre(NamedTuple):
    name: str
    #: Of the variables alone: the value of the parameter that puts the peak at a row.
    place: Node

    def places(self, variables: Mapping[str, Floats]) -> Floats:
        return Program([self.place], list(variables))(*variables.values())[0]


def centres(root: Node, variables: Collection[str]) -> tuple[Centre, ...]:
    """The parameters whose distance from a variable, or from a function of one, enters without its sign."""
    names: dict[Node, set[str]] = {}
    # For a node that is a multiple of such a distance, whose it is.
    distances: dict[Node, Centre] = {}
    found: dict[str, Centre] = {}
    for node in postorder([root]):
        names[node] = {node.name} if node.name else set().union(*(names[arg] for arg in node.args))
        inner = [distances[arg] for arg in node.args if arg in distances]
        if node.op in ("+", "-"):
            for parameter, other in (node.args, node.args[::-1]):
                varies = names[other] and names[other] <= set(variables)
                if varies and parameter.name and parameter.name not in variables:
                    distances[node] = Centre(parameter.name, other if node.op == "-" else call("neg", other))
        elif inner and _drops_sign(node, inner):
            found.setdefault(inner[0].name, inner[0])
        elif inner and node.op in ("*", "/", "neg"):
            distances[node] = inner[0]
    return tuple(found.values())


def _drops_sign(node: Node, distances: list[Centre]) -> bool:
    if node.op == "^":
        return node.args[1].op == "number" and node.args[1].value % 2 == 0
    squared = node.op == "*" and len(distances) == 2 and distances[0].name == distances[1].name
    return squared or node.op == "abs"
