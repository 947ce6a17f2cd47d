"""The map from the user's columns to the basis that fits are solved in, and of coefficients back."""

from dataclasses import dataclass
from math import comb

import numpy as np

from engine.arrays import Bools, Data, Floats, Ints, thinned
from engine.caching import lazy
from engine.models.observations import TYPICAL_ROWS
from engine.models.term_names import raised
from engine.solvers.products import block_gram, empty_for, gram_blocks, summed
from engine.solvers.threads import in_parallel


@dataclass(frozen=True, eq=False)
class Basis:
    """The columns 1 (the intercept) and ((x_j − centre_j)/width_j)^power, times any `rotation`."""

    names: tuple[str, ...]
    #: Whether the names came with the data, so that a frame can be matched by them.
    named: bool
    intercept: bool
    centre: Floats
    width: Floats
    #: How many powers each predictor has in the reported coefficients.
    powers: Ints
    #: False for a constant predictor, which has a coefficient of zero and no column.
    varies: tuple[bool, ...]
    rotation: Floats | None = None

    @classmethod
    def of(cls, data: Data, degree: int, intercept: bool, on_mean: bool) -> "Basis":
        """Centre on the median, which far-out rows cannot drag; `on_mean` where a penalty defines it so."""
        X = data.X
        n, p = X.shape
        sample = np.sort(X[thinned(n, TYPICAL_ROWS)], axis=0)
        low, high = sample[0].copy(), sample[-1].copy()
        varies = [True] * p
        for j in _same(low, high).nonzero()[0]:
            low[j], high[j] = X[:, j].min(), X[:, j].max()
            varies[j] = not _same(low[j], high[j]) or (not intercept and high[j] != 0)
        given = None
        if not intercept:
            given = np.zeros(p)
        elif on_mean:
            given = np.average(X, axis=0, weights=data.weights)
        centre, width = centre_and_width(sample, given, (low, high))
        width[width == 0] = 1
        powers = np.full(p, degree)
        if degree > 1 and p > 1:
            powers = np.array([max(1, distinct(column, degree + 1) - 1) for column in X.T])
        return cls(data.names, data.named, intercept, centre, width, powers, tuple(varies))

    @lazy
    def terms(self) -> tuple[str, ...]:
        return tuple(
            name if power == 1 else raised(name, power)
            for name, count in zip(self.names, self.powers.tolist(), strict=True)
            for power in range(1, count + 1)
        )

    @lazy
    def layout(self) -> tuple[Ints, Ints, Ints]:
        """For each column after the intercept: its predictor, its power and its place among `terms`."""
        predictor = np.repeat(np.arange(len(self.names)), self.powers)
        place = np.arange(len(predictor))
        power = place - (self.powers.cumsum() - self.powers)[predictor] + 1
        kept = np.array(self.varies)[predictor]
        return predictor[kept], power[kept], place[kept]

    @lazy
    def is_linear(self) -> bool:
        """One column for each predictor, as it stands."""
        return max(self.powers.tolist()) == 1 and all(self.varies)

    @property
    def size(self) -> int:
        """The number of columns before rotation."""
        return self.intercept + (len(self.names) if self.is_linear else len(self.layout[0]))

    def plain(self, X: Floats) -> Floats:
        """The columns before rotation."""
        return self.plain_and_gram(X, None, with_gram=False)[0]

    def plain_and_gram(
        self, X: Floats, factor: Floats | None, with_gram: bool
    ) -> tuple[Floats, Floats | None]:
        """Those columns times each row's factor, and their Gram matrix, taken while a block is in cache."""
        columns = empty_for(X, len(X), self.size).T

        def fill(rows: slice) -> Floats:
            block = columns[:, rows]
            self._fill(block, X[rows])
            if factor is not None:
                block *= factor[rows]
            return block_gram(block.T) if with_gram else block

        blocks = gram_blocks(len(X), self.size)
        parts = in_parallel(fill, blocks) if len(blocks) > 1 else [fill(slice(None))]
        return columns.T, summed(parts) if with_gram else None

    def _fill(self, columns: Floats, X: Floats) -> None:
        first = int(self.intercept)
        t = columns if self.is_linear else np.empty((first + X.shape[1], len(X)))
        t[:first] = columns[:first] = 1
        t[first:] = X.T  # a plain copy transposes faster than arithmetic does
        # The intercept's column goes along, since arithmetic is quicker on a block without gaps.
        t -= np.concatenate([np.zeros(first), self.centre])[:, None]
        t *= np.concatenate([np.ones(first), 1 / self.width])[:, None]
        if not self.is_linear:
            for i, (j, power) in enumerate(zip(*self.layout[:2], strict=True), first):
                np.multiply(t[first + j], 1 if power == 1 else columns[i - 1], out=columns[i])

    def expand(self, X: Floats) -> Floats:
        """(n, p) in the user's units → (n, k) in the basis."""
        return self.plain(X) if self.rotation is None else self.plain(X) @ self.rotation

    def unrotated(self, theta: Floats) -> Floats:
        return theta if self.rotation is None else self.rotation @ theta

    def centred(self, theta: Floats) -> Floats:
        """The constant, then each term's coefficient as a power of (x − centre)/width. θ may be (k, m)."""
        plain = self.unrotated(theta)
        out = np.zeros((1 + sum(self.powers.tolist()), *plain.shape[1:]))
        out[0] = plain[0] if self.intercept else 0
        out[slice(1, None) if self.is_linear else 1 + self.layout[2]] = plain[int(self.intercept) :]
        return out

    def raw(self, theta: Floats) -> Floats:
        """The constant, then each term's coefficient as a power of x, by the binomial theorem."""
        if self.is_linear:
            out = self.centred(theta).T
            out[..., 1:] /= self.width
            out[..., 0] -= out[..., 1:] @ self.centre
            return out.T
        centred = self.centred(theta).T
        out = centred.copy()
        shift = -self.centre / self.width
        predictor, power, place = self.layout
        with np.errstate(all="ignore"):
            out[..., 0] += centred[..., 1 + place] @ shift[predictor] ** power
            for lower in range(1, int(self.powers.max())):
                above = power > lower
                ways = np.array([comb(d, lower) for d in power[above].tolist()])
                part = (
                    centred[..., 1 + place[above]] * ways * shift[predictor[above]] ** (power[above] - lower)
                )
                np.add.at(out.T, 1 + place[above] - power[above] + lower, part.T)
            out[..., 1 + place] /= self.width[predictor] ** power
        return out.T


def centre_and_width(
    ordered: Floats, centre: Floats | None = None, ends: tuple[Floats, Floats] | None = None
) -> tuple[Floats, Floats]:
    """The median of values sorted along the first axis, unless given, and its distance to the further end."""
    low, high = ends or (ordered[0], ordered[-1])
    if centre is None:
        centre = ordered[len(ordered) // 2].copy()
    return centre, np.maximum(high - centre, centre - low)


def _same(low: Floats, high: Floats) -> Bools:
    """Whether two values differ by no more than rounding, as 0.1 + 0.2 and 0.3 do."""
    return high - low <= 4e-16 * abs(high)


def distinct(column: Floats, enough: int) -> int:
    """The number of distinct values, counted no further than `enough`."""
    found = len(np.unique(column[thinned(len(column), TYPICAL_ROWS)]))
    return min(enough, found if found >= enough else len(np.unique(column)))
