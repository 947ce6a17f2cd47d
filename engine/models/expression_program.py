"""Trees as one list of numpy calls, in which whatever they have in common is computed once."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.models.expression_text import NUMPY_NAMES
from engine.models.expression_tree import Node, postorder


def _limit(term: Floats) -> Floats:
    return np.where(np.isfinite(term), term, 0.0)


class Program:
    """Maps one array for each input to one for each root. They broadcast, as in any numpy expression."""

    def __init__(self, roots: Sequence[Node], inputs: Sequence[str]) -> None:
        nodes = postorder(roots)
        leaves = {
            node: node.name or (np.pi if node.op == "pi" else node.value) for node in nodes if not node.args
        }
        self._constants = list(dict.fromkeys(leaf for leaf in leaves.values() if isinstance(leaf, float)))
        # A slot is a place in the list of values: the inputs, the constants, then each call's result.
        slots: dict[object, int] = {leaf: i for i, leaf in enumerate([*inputs, *self._constants])}
        slot_of = {node: slots[leaf] for node, leaf in leaves.items()}
        self._calls: list[tuple[Callable[..., Floats], int, int | None]] = []
        for node in nodes:
            if node.args:
                first, *rest = (slot_of[arg] for arg in node.args)
                function = _limit if node.op == "limit" else getattr(np, NUMPY_NAMES.get(node.op, node.op))
                call = (function, first, rest[0] if rest else None)
                if call not in slots:
                    slots[call] = len(slots)
                    self._calls.append(call)
                slot_of[node] = slots[call]
        self._outputs = [slot_of[root] for root in roots]

    @np.errstate(all="ignore")
    def __call__(self, *inputs: Any) -> list[Floats]:
        """Overflow and values outside a function's domain give inf and NaN, without a warning."""
        values: list[Any] = [*inputs, *self._constants]
        for function, first, second in self._calls:
            if second is None:
                values.append(function(values[first]))
            else:
                values.append(function(values[first], values[second]))
        return [values[slot] for slot in self._outputs]
