"""Array types, and the users' lists, arrays and frames turned into them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

EPS = float(np.finfo(np.float64).eps)
#: Squares and their sums stay far from overflow and underflow inside these limits.
LARGEST, SMALLEST = 1e100, 1e-100


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def thinned(n: int, count: int) -> Ints | slice:
    """About `count` of n rows, one from each stretch, jittered so that no period can hide from them."""
    if n <= count:
        return slice(None)
    place = np.arange(count)
    jitter = place * place * 0.6180339887498949
    rows: Ints = place * n // count + ((jitter - np.floor(jitter)) * (n // count)).astype(np.intp)
    return rows


def as_floats(values: Any, name: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("it is complex")
        if array.dtype.kind in "mM":
            zero = np.datetime64(0, "s") if array.dtype.kind == "M" else np.timedelta64(0, "s")
            array = (array - zero) / np.timedelta64(1, "s")
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is not an array of real numbers: {error}") from None


def as_columns(X: Any) -> tuple[Floats, tuple[str, ...] | None]:
    """X as an (n, p) array, with the names it came with."""
    matrix = as_floats(X, "X")
    if matrix.ndim not in (1, 2):
        raise InputError(f"X must have shape (n,) or (n, p), not {matrix.shape}")
    labels = getattr(X, "columns", None)
    if labels is None and getattr(X, "name", None):
        labels = [X.name]
    names = None if labels is None else tuple(map(str, labels))
    return matrix[:, None] if matrix.ndim == 1 else matrix, names


def matched(X: Any, wanted: tuple[str, ...], by_name: bool) -> Floats:
    """X with the columns `wanted`: picked by name from a frame if `by_name`, and otherwise as they stand."""
    matrix, names = as_columns(X)
    if names and names != wanted and by_name and hasattr(X, "columns"):
        if missing := [name for name in wanted if name not in names]:
            raise InputError(f"X has no column {missing[0]!r}")
        matrix = matrix[:, [names.index(name) for name in wanted]]
    if matrix.shape[1] != len(wanted):
        raise InputError(f"X has {matrix.shape[1]} columns, but the fit has {len(wanted)}")
    return matrix


def as_vector(values: Any, name: str, n: int) -> Floats:
    vector = as_floats(values, name)
    if vector.shape not in ((n,), (n, 1)):
        raise InputError(f"X has {n} rows, but {name} has shape {vector.shape}")
    return vector.reshape(n)


def refuse_unusable(values: Floats, name: str) -> None:
    """Raise for the first value that is not finite or is past the limit."""
    if values.size and not (values.min() >= -LARGEST and values.max() <= LARGEST):
        row = int(np.argmin(np.abs(values) <= LARGEST))
        if np.isfinite(values[row]):
            raise InputError(f"{name} holds {values[row]:g}, past the limit of {LARGEST:g}: rescale it")
        raise InputError(f"{name} is {'NaN' if np.isnan(values[row]) else 'infinite'} at index {row}")


@dataclass(frozen=True, eq=False)
class Data:
    """What a fit is given. These may be the caller's own arrays, so nothing writes to them."""

    X: Floats
    y: Floats
    weights: Floats | None
    names: tuple[str, ...]
    y_name: str = "y"
    #: The two labels of a y that came as text; y then holds their positions.
    labels: tuple[Any, ...] | None = None
    #: Whether the names came with the data.
    named: bool = True

    @classmethod
    def of(cls, X: Any, y: Any, weights: Any = None, classes: bool = False) -> "Data":
        matrix, names = as_columns(X)
        n, p = matrix.shape
        if p == 0:
            raise InputError("X has no columns")
        y_name, labels = str(getattr(y, "name", None) or "y"), None
        if classes and np.asarray(y).dtype.kind in "OUS":
            found, y = np.unique(np.asarray(y, dtype=str), return_inverse=True)
            labels = tuple(found.tolist())
        if weights is not None:
            weights = as_vector(weights, "weights", n)
            refuse_unusable(weights, "weights")
            if n and weights.min() < 0:
                row = int(np.argmax(weights < 0))
                raise InputError(f"weights must not be negative, but index {row} holds {weights[row]:g}")
        shown = names or (("x",) if p == 1 else tuple(f"x{j + 1}" for j in range(p)))
        return cls(matrix, as_vector(y, "y", n), weights, shown, y_name, labels, names is not None)

    def take(self, rows: Ints | Bools | slice) -> "Data":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], weights=weights)

    def without(self, rows: Ints) -> "Data":
        return self.take(np.delete(np.arange(len(self.y)), rows))

    def counted(self) -> "Data":
        """Without the rows of weight zero, and with the other weights scaled to mean 1."""
        if self.weights is None:
            return self
        if not self.weights.any():
            raise InputError("all weights are zero")
        kept = self if self.weights.all() else self.take(self.weights > 0)
        assert kept.weights is not None
        return replace(kept, weights=kept.weights / kept.weights.mean())

    def refuse_unusable(self) -> None:
        """Name the first bad value among the rows that count."""
        for name, column in zip((self.y_name, *self.names), (self.y, *self.X.T), strict=True):
            refuse_unusable(column if self.weights is None else np.where(self.weights > 0, column, 0), name)
