"""The tree that a formula is parsed into, and its exact derivatives. Nothing here imports numpy."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """An operator or function with its arguments, or a leaf: a "number", "pi", a "name" or a "factor"."""

    op: str
    args: tuple["Node", ...] = ()
    value: float = 0.0
    name: str = ""
    #: Where in the text it was written.
    position: int = 0


def number(value: float) -> Node:
    return Node("number", value=value)


ZERO, ONE, TWO = number(0.0), number(1.0), number(2.0)


def call(op: str, *args: Node) -> Node:
    return Node(op, args)


def product(a: Node, b: Node) -> Node:
    if a is ONE:
        return b
    return a if b is ONE else call("*", a, b)


def inverse(node: Node) -> Node:
    return call("/", ONE, node)


def postorder(roots: Iterable[Node]) -> list[Node]:
    """Every node once, each after its arguments and leaves from left to right. It does not recurse."""
    done: dict[Node, None] = {}
    waiting = list(roots)[::-1]
    while waiting:
        if missing := [arg for arg in waiting[-1].args if arg not in done]:
            waiting += missing[::-1]
        else:
            done[waiting.pop()] = None
    return list(done)


def is_affine(root: Node, names: Collection[str]) -> bool:
    """Whether the tree is c₀ + Σ cᵢ·nameᵢ, with no c that depends on any of the names."""
    constant, affine, other = 0, 1, 2
    degrees: dict[Node, int] = {}
    for node in postorder([root]):
        inner = [degrees[arg] for arg in node.args]
        if not any(inner):
            degrees[node] = affine if node.name in names else constant
        elif node.op in ("+", "-", "neg") or (node.op == "/" and inner[1] == constant):
            degrees[node] = max(inner)
        else:
            degrees[node] = min(sum(inner), other) if node.op == "*" else other
    return degrees[root] != other


def derivatives(root: Node, names: Iterable[str]) -> list[Node]:
    """The derivative by each name, from the root down, so that they share their common factors.

    Each mention of a name gives one term, a product along its path. Where a curve has levelled off, as
    1/(1 + (c/x)^h) has at x = 0, that product is 0·∞, and its "limit" is taken to be zero.
    """
    totals: dict[str, Node] = {}
    waiting = [(root, ONE)]
    while waiting:
        node, outer = waiting.pop()
        if node.op == "name":
            term = outer if outer is ONE else call("limit", outer)
            totals[node.name] = call("+", totals[node.name], term) if node.name in totals else term
        elif node.args:
            waiting += zip(node.args, _chained(node, outer), strict=True)
    return [totals.get(name, ZERO) for name in names]


def _chained(node: Node, outer: Node) -> tuple[Node, ...]:
    """`outer` times the node's derivative by each of its arguments."""
    a, b = node.args[0], node.args[-1]
    match node.op:
        case "+":
            return outer, outer
        case "-":
            return outer, call("neg", outer)
        case "*":
            return product(outer, b), product(outer, a)
        case "/":
            over = call("/", outer, b)
            return over, call("neg", product(over, node))
        case "^":
            lowered = a if b.op == "number" and b.value == 2 else call("^", a, call("-", b, ONE))
            return product(outer, product(b, lowered)), product(outer, product(node, call("log", a)))
        case "neg":
            return (call("neg", outer),)
    return (product(outer, _slope(node)),)


def _slope(node: Node) -> Node:
    """The derivative of a function by its argument."""
    (a,) = node.args
    match node.op:
        case "exp":
            return node
        case "log":
            return inverse(a)
        case "log10":
            return inverse(product(a, call("log", number(10.0))))
        case "log2":
            return inverse(product(a, call("log", TWO)))
        case "sqrt":
            return inverse(product(TWO, node))
        case "abs":
            return call("sign", a)
        case "sin":
            return call("cos", a)
        case "cos":
            return call("neg", call("sin", a))
        case "tan":
            return call("+", ONE, product(node, node))
        case "atan":
            return inverse(call("+", ONE, product(a, a)))
        case "tanh":
            return call("-", ONE, product(node, node))
    raise NotImplementedError(node.op)
