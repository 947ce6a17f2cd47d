"""Array types, and the users' lists, arrays and frames turned into them."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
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


def _seconds(value: Any) -> Any:
    """A Python date or duration in seconds. A time with no zone is taken as UTC, as numpy takes it."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, date):
        if value != value:  # pandas' NaT
            return np.nan
        moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return value


def _is_dated(values: Any) -> bool:
    """Whether a column holds moments in time."""
    first = np.asarray(values[:1]).ravel()
    return first.dtype.kind == "M" or any(isinstance(value, date) for value in first)


def _is_mixed_frame(values: Any) -> bool:
    """Whether this is a pandas or polars frame with a column that is not plainly numbers."""
    if not hasattr(values, "columns"):
        return False
    kinds = set(getattr(values, "dtypes", ()))
    return not all(k.is_numeric() if hasattr(k, "is_numeric") else k.kind in "biuf" for k in kinds)


def needs_converting(values: Any) -> bool:
    """Whether a plain cast to floats could misread these values."""
    if np.ma.isMaskedArray(values) or _is_mixed_frame(values):
        return True
    return hasattr(values, "dtype") and getattr(values.dtype, "kind", "O") in "mM"


def as_floats(values: Any, name: str) -> Floats:
    """Dates become seconds since 1970, and durations seconds, however they are stored."""
    if _is_mixed_frame(values):
        return np.column_stack([as_floats(values[label], str(label)) for label in values.columns])
    if hasattr(values, "fill_value") and np.ma.is_masked(values):
        row = int(np.argwhere(values.mask)[0, 0])
        raise InputError(f"{name} is masked at index {row}: leave the masked rows out", "missing", row=row)
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("it is complex")
        if array.dtype.kind in "mM":
            zero = np.datetime64(0, "s") if array.dtype.kind == "M" else np.timedelta64(0, "s")
            array = (array - zero) / np.timedelta64(1, "s")
        elif array.dtype.kind == "O":
            array = np.asarray(np.frompyfunc(_seconds, 1, 1)(array))
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is not an array of real numbers: {error}", "not_numbers") from None


def as_columns(X: Any) -> tuple[Floats, tuple[str, ...] | None]:
    """X as an (n, p) array, with the names it came with."""
    matrix = as_floats(X, "X")
    if matrix.ndim not in (1, 2):
        raise InputError(f"X must have shape (n,) or (n, p), not {matrix.shape}", "shape")
    labels = getattr(X, "columns", None)
    if labels is None and getattr(X, "name", None):
        labels = [X.name]
    names = None if labels is None else tuple(map(str, labels))
    return matrix[:, None] if matrix.ndim == 1 else matrix, names


def picked(frame: Any, wanted: tuple[str, ...]) -> Any:
    """A frame's columns of these names, in this order, whatever others it has."""
    labels = {str(label): label for label in frame.columns}
    if missing := [name for name in wanted if name not in labels]:
        raise InputError(f"X has no column {missing[0]!r}", "no_column", name=missing[0])
    return frame if tuple(map(str, frame.columns)) == wanted else frame[[labels[name] for name in wanted]]


def matched(X: Any, wanted: tuple[str, ...], by_name: bool) -> Floats:
    """X with the columns `wanted`: picked by name from a frame if `by_name`, and otherwise as they stand."""
    matrix, _ = as_columns(picked(X, wanted) if by_name and hasattr(X, "columns") else X)
    if matrix.shape[1] != len(wanted):
        raise InputError(f"X has {matrix.shape[1]} columns, but the fit has {len(wanted)}", "shape")
    return matrix


def refuse_misaligned(**arrays: Any) -> None:
    """Rows are matched by position, which is wrong for pandas objects whose indexes differ."""
    indexes = [(name, a.index) for name, a in arrays.items() if hasattr(getattr(a, "index", None), "equals")]
    for name, index in indexes[1:]:
        if len(index) == len(indexes[0][1]) and not index.equals(indexes[0][1]):
            message = f"the indexes of {indexes[0][0]} and {name} differ: align them, or pass plain arrays"
            raise InputError(message, "misaligned")


def as_labels(values: Any, name: str) -> NDArray[Any]:
    """The labels as they were given, none of them missing."""
    labels = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if hasattr(values, "isna"):
        missing = np.asarray(values.isna())
    else:
        missing = labels != labels
        if labels.dtype.kind == "O":
            missing |= np.equal(labels, np.array(None))
        if hasattr(values, "fill_value"):
            missing |= np.ma.getmaskarray(values)
    if missing.any():
        row = int(np.argmax(missing))
        raise InputError(f"{name} has no label at index {row}", "missing", row=row)
    return labels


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
            raise InputError(
                f"{name} holds {values[row]:g}, past the limit of {LARGEST:g}: rescale it",
                "too_large",
                row=row,
            )
        raise InputError(
            f"{name} is {'NaN' if np.isnan(values[row]) else 'infinite'} at index {row}", "missing", row=row
        )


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
    #: The predictors that came as dates, and are now seconds since 1970.
    dated: tuple[str, ...] = ()

    @classmethod
    def of(cls, X: Any, y: Any, weights: Any = None, classes: bool = False) -> "Data":
        refuse_misaligned(X=X, y=y, weights=weights)
        matrix, names = as_columns(X)
        n, p = matrix.shape
        if p == 0:
            raise InputError("X has no columns")
        y_name, labels = str(getattr(y, "name", None) or "y"), None
        if classes and np.asarray(y).dtype.kind in "OUS":
            found, y = np.unique(as_labels(y, y_name).astype(str), return_inverse=True)
            labels = tuple(found.tolist())
        if weights is not None:
            weights = as_vector(weights, "weights", n)
            refuse_unusable(weights, "weights")
            if n and weights.min() < 0:
                row = int(np.argmax(weights < 0))
                raise InputError(f"weights must not be negative, but index {row} holds {weights[row]:g}")
        shown = names or (("x",) if p == 1 else tuple(f"x{j + 1}" for j in range(p)))
        if _is_mixed_frame(X):
            dated = tuple(str(label) for label in X.columns if _is_dated(X[label]))
        else:
            dated = shown if p == 1 and _is_dated(X) else ()
        return cls(matrix, as_vector(y, "y", n), weights, shown, y_name, labels, names is not None, dated)

    def take(self, rows: Ints | Bools | slice) -> "Data":
        weights = None if self.weights is None else self.weights[rows]
        return Data(
            self.X[rows], self.y[rows], weights, self.names, self.y_name, self.labels, self.named, self.dated
        )

    def without(self, rows: Ints) -> "Data":
        return self.take(np.delete(np.arange(len(self.y)), rows))

    def residuals(self, predicted: Floats, high: float | None = None) -> Floats:
        """√w·(y − predicted), with the weights as they stand; or 1 − margin, with the class `high` as +1."""
        if high is not None:
            return 1 - np.where(self.y == high, predicted, -predicted)
        r: Floats = self.y - predicted
        return r if self.weights is None else r * np.sqrt(self.weights)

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
