"""Prior weights that follow from x."""

import numpy as np

from engine import Floats, InputError

# Each accepted spelling, and the rule's name.
RULES = {"1/x": "1/x", "1/x2": "1/x2", "1/x^2": "1/x2", "1/x²": "1/x2"}


def weight_rule(rule: str, x: Floats) -> Floats:
    """The weights "1/x" or "1/x2": infinite at x = 0, and negative for a negative x under "1/x"."""
    if rule not in RULES:
        message = f"the weight rule must be 1/x or 1/x2, not {rule!r}"
        raise InputError(message, "option", option="weights", value=rule)
    with np.errstate(divide="ignore", over="ignore"):
        inverse = 1 / np.asarray(x, dtype=np.float64)
        return inverse if rule == "1/x" else inverse * inverse
