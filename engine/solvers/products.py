"""Products with a tall matrix, a block of rows at a time. Its columns are contiguous, unless it is wide."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.arrays import Floats, Ints
from engine.solvers.threads import in_parallel

#: Up to this many numbers a product is made whole. Past the second, it is worth a thread's waking.
_SMALL, _LARGE = 1 << 15, 1 << 21
#: The numbers in a block that must stay in cache between operations, and in one that is read once.
_CACHED, _STREAMED = 1 << 17, 1 << 19
#: The numbers in a block that is read twice running, for which the outer cache will do.
_REREAD = 5 << 16
#: Blocks have a multiple of this many rows, so that they can be cut into equal pieces.
_ROWS = 1024
#: numpy lets other threads run during a product only if its result has more numbers than this.
_LOCKED_RESULT = 500
#: From this many columns, products are as quick with contiguous rows, which are quicker to copy and to pick.
_WIDE = 32


def empty_for(source: Floats, rows: int, columns: int) -> Floats:
    """A matrix to be filled from `source`, laid out for the quickest filling and products."""
    by_rows = source.shape[1] >= _WIDE and source.strides[1] == source.itemsize
    return np.empty((rows, columns), order="C" if by_rows else "F")


def row_blocks(rows: int, columns: int, cells: int = _CACHED) -> list[slice]:
    stride = _ROWS * max(1, cells // (_ROWS * max(1, columns)))
    return [slice(start, start + stride) for start in range(0, rows, stride)]


def cross(left: Floats, right: Floats) -> Floats:
    """leftᵀ·right for one block, cut into enough pieces for other threads to run meanwhile."""
    (n, a), b = left.shape, right.shape[1]
    if a * b > _LOCKED_RESULT or n % _ROWS:
        return left.T @ right
    pieces = 1 << (_LOCKED_RESULT // (a * b)).bit_length()
    each = left.T.reshape(a, pieces, -1).swapaxes(0, 1) @ right.T.reshape(b, pieces, -1).transpose(1, 2, 0)
    total: Floats = each.sum(axis=0)
    return total


def block_gram(block: Floats) -> Floats:
    k = block.shape[1]
    if k * k > _LOCKED_RESULT or k == 1 or len(block) < _ROWS:
        return cross(block, block)
    # Leaving a column out keeps numpy from choosing BLAS's symmetric product, which is slow when narrow.
    gram = np.empty((k, k))
    gram[1:] = cross(block[:, 1:], block)
    gram[0, 0], gram[0, 1:] = block[:, 0].dot(block[:, 0]), gram[1:, 0]
    return gram


def summed(parts: Sequence[Floats]) -> Floats:
    total = parts[0]
    for part in parts[1:]:
        total += part
    return total


def gram_blocks(rows: int, columns: int) -> list[slice]:
    """Each block gives a Gram matrix, so a wide one is made long enough for those to take little room."""
    return row_blocks(rows, columns, max(_CACHED, 16 * columns * columns))


def gram_of(A: Floats) -> Floats:
    """AᵀA."""
    if A.size <= _SMALL:
        return A.T @ A
    return summed(in_parallel(lambda rows: block_gram(A[rows]), gram_blocks(*A.shape)))


def weighted_gram(A: Floats, weights: Floats) -> Floats:
    """AᵀWA, with no copy of A made."""
    if A.size <= _SMALL or len(A) <= _ROWS:
        whole: Floats = (A.T * weights).dot(A)
        return whole
    return summed(
        in_parallel(lambda rows: cross((A[rows].T * weights[rows]).T, A[rows]), gram_blocks(*A.shape))
    )


def times(A: Floats, theta: Floats) -> Floats:
    """Aθ."""
    if A.size <= _LARGE:
        whole: Floats = A.dot(theta)
        return whole
    if not theta.any():
        return np.zeros(len(A))
    out = np.empty(len(A))
    in_parallel(
        lambda rows: np.matmul(A[rows], theta, out=out[rows]), row_blocks(len(A), A.shape[1], _STREAMED)
    )
    return out


def moments(A: Floats, values: Floats) -> Floats:
    """Aᵀ·values."""
    if A.size <= _LARGE:
        whole: Floats = values.dot(A)
        return whole
    blocks = row_blocks(len(A), A.shape[1], _STREAMED)
    return summed(in_parallel(lambda rows: cross(A[rows], values[rows, None])[:, 0], blocks))


def residuals_and_moments(
    A: Floats, theta: Floats, y: Floats, psi: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """r = y − Aθ and Aᵀψ(r), for which each block of A is read from memory only once."""
    r = np.empty(len(A))

    def block(rows: slice) -> Floats:
        own = np.matmul(A[rows], theta, out=r[rows])
        values = psi(np.subtract(y[rows], own, out=own))
        return values.dot(A[rows]) if A.flags.c_contiguous else cross(A[rows], values[:, None])[:, 0]

    return r, summed(in_parallel(block, row_blocks(len(A), A.shape[1], _REREAD)))


def taken(A: Floats, rows: Ints) -> Floats:
    """These rows of A."""
    out = empty_for(A, len(rows), A.shape[1])
    if not out.flags.f_contiguous:
        blocks = row_blocks(*out.shape)
        in_parallel(lambda part: A.take(rows[part], axis=0, out=out[part], mode="clip"), blocks)
    elif A.size > _LARGE:
        in_parallel(lambda j: A[:, j].take(rows, out=out[:, j], mode="clip"), range(A.shape[1]))
    else:
        A.T.take(rows, axis=1, out=out.T, mode="clip")
    return out


def quadratic_forms(A: Floats, matrix: Floats) -> Floats:
    """The diagonal of A·matrix·Aᵀ."""
    out = np.empty(len(A))

    def fill(rows: slice) -> None:
        np.einsum("ij,ij->j", matrix @ A[rows].T, A[rows].T, out=out[rows])

    if A.size <= _SMALL:
        fill(slice(None))
    else:
        in_parallel(fill, row_blocks(*A.shape))
    return out
