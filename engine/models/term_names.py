"""A predictor's name, which may be an expression or any text, inside a product or a power."""

_OPERATORS = "+-−–*×·⋅/÷^"


def operand(name: str) -> str:
    """In brackets if it has an operator outside any of its own: `1/T`, but not `log(1/T)` or `c (mg/L)`."""
    depth, in_backticks = 0, False
    for character in name:
        if character == "`":
            in_backticks = not in_backticks
        elif in_backticks:
            continue
        elif character in "([":
            depth += 1
        elif character in ")]":
            depth -= 1
        elif character in _OPERATORS and depth <= 0:
            return f"({name})"
    return name


def raised(name: str, power: int) -> str:
    return operand(name) if power == 1 else f"{operand(name)}^{power}"
