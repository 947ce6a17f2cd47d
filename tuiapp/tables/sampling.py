"""A few of a table's rows, for evidence that must not cost a pass over all of them."""

import numpy as np

from engine import Ints


def spread_rows(count: int, most: int = 500) -> Ints:
    """Evenly spaced rows with the first and the last, or all of them if they are few."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
