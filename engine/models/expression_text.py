"""A tree as text: in the language of formulas, in Python with numpy as `np`, or in R."""

from collections.abc import Callable
from typing import Literal

from engine.models.expression_parser import PLAIN_NAME
from engine.models.expression_tree import Node, postorder

Language = Literal["formula", "python", "r"]

#: How tightly each operator binds, which is the same in all three languages.
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "neg": 3, "^": 4}
_ATOM = 5
#: The numpy name of each operator, and of each function that has another there.
NUMPY_NAMES = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "^": "power",
    "neg": "negative",
    "atan": "arctan",
}


def quoted(name: str) -> str:
    """A name as a formula spells it: in backticks unless it is a plain word."""
    if PLAIN_NAME.fullmatch(name) and name != "pi":
        return name
    return "`" + name.replace("`", "``") + "`"


def written(root: Node, language: Language, spell: Callable[[str], str]) -> str:
    """`spell` gives the code for a name, or a number with its sign. No other text of a user's is written."""
    texts: dict[Node, str] = {}

    def operand(node: Node, least: int) -> str:
        binding = _BINDING.get(node.op, _BINDING["neg"] if texts[node].startswith("-") else _ATOM)
        return texts[node] if binding >= least else f"({texts[node]})"

    for node in postorder([root]):
        op, args = node.op, node.args
        if op == "number":
            text = repr(node.value).removesuffix(".0")
        elif op == "name":
            text = spell(node.name)
        elif op == "factor":
            text = f"factor({spell(node.name)})"
        elif op == "pi":
            text = "np.pi" if language == "python" else "pi"
        elif op == "neg":
            negative = args[0].op == "name" and texts[args[0]].startswith("-")
            text = texts[args[0]][1:] if negative else "-" + operand(args[0], _BINDING["^"])
        elif op == "^":
            text = ("**" if language == "python" else "^").join(operand(arg, _ATOM) for arg in args)
        elif op in _BINDING:
            left, right = operand(args[0], _BINDING[op]), operand(args[1], _BINDING[op] + 1)
            if op in "+-" and right.startswith("-"):
                op, right = "-" if op == "+" else "+", right[1:]
            text = f"{left} {op} {right}" if op in "+-" else left + op + right
        else:
            function = f"np.{NUMPY_NAMES.get(op, op)}" if language == "python" else op
            text = f"{function}({texts[args[0]]})"
        texts[node] = text
    return texts[root]
