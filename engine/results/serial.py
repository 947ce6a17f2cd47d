"""Serial correlation: noise that carries over from one row to the next.

The model is an AR(1) process plus independent noise. The cosine transform makes its terms all but
independent, with the spectrum as their variances, so restricted likelihood is a weighted least squares.

Where a few rows at a time have the same predictors, as several probes read at each moment do, the process
is that of their means. Only those bear on the fit, whether or not the probes share their noise.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, Ints

#: In fewer rows than this, correlation cannot be told from a curve or from chance.
_LEAST_ROWS = 16
#: The lag-one correlation must be this many of its standard errors above what independent noise gives.
_SIGNIFICANT = 2.2
#: A correlation this large, and this many standard errors, deserves a verdict and folds in blocks.
_MARKED, _BEYOND_DOUBT = 0.3, 3.0
#: The allowance for fitting can take a correlation past 1, so it is held to this.
_HIGHEST = 0.99
#: A lesser correlation changes an interval by under 3%.
_NEGLIGIBLE = 0.03
#: Shares of the variance that may be independent noise, and how likely each is beforehand.
_WHITE, _WHITE_PRIOR = np.array([0, 0.2, 0.5, 0.8]), np.array([0.85, 0.05, 0.05, 0.05])
#: A variance whose log is known to ±s has 2/s² degrees of freedom. The doubt here is mostly about longer
#: memories than the rows can show, and by simulation twice that gives intervals of the right width.
_DOF, _LEAST_DOF = 4, 6.0
#: Of more rows than the first number, a power of two is used, which transforms quickly; at most the second.
_ALL_ROWS, _MOST_ROWS = 20_000, 2**17
#: The slowest frequencies are all used; the others in bands, since the spectrum is smooth there.
_BANDS = 200
#: Rows count as readings of one moment if there are between these numbers of them to a moment, on average.
_READINGS = 1.5, 100


@dataclass(frozen=True, eq=False)
class Serial:
    """Standardised noise with autocovariance scale·(1 − white)·decay^lag, and `scale` at lag zero."""

    decay: float
    white: float
    scale: float
    #: How well the variance of a slow trend is known, as degrees of freedom.
    dof: float
    marked: bool
    #: The correlation of neighbouring rows, as the rows show it. A long memory's own is far higher.
    rho: float
    #: If the process is of means: each row's moment, counted from 0, and the variance about those means.
    moments: Ints | None = None
    within: float = 0.0

    @property
    def variance(self) -> float:
        """Of one standardised reading."""
        share = 1 if self.moments is None else (int(self.moments[-1]) + 1) / len(self.moments)
        return share * self.scale + (1 - share) * self.within

    def correlation(self, lag: float) -> float:
        """Of the process, between rows so far apart."""
        return float((1 - self.white) * self.decay**lag)

    def spectrum(self, n: int) -> Floats:
        return self.scale * _spectrum(self.decay, self.white, np.pi * np.arange(n) / n)

    def covariance_of(self, columns: Floats) -> Floats:
        """The covariance of the sums of the noise times each column."""
        from scipy.fft import dct, next_fast_len

        series = columns if self.moments is None else _by_moment(columns, self.moments)[0]
        n = next_fast_len(len(series), real=True)
        terms = dct(series.T, n=n, norm="ortho")
        covariance: Floats = (terms * self.spectrum(n)) @ terms.T
        if self.moments is not None:
            covariance += self.within * (columns.T @ columns - series.T @ series)
        return covariance

    def filtered(self, columns: Floats, power: float, rows: Bools | slice = slice(None)) -> Floats:
        """The covariance matrix to this power, times `columns`: ½ correlates them and −½ whitens them.

        They have a value for each of these `rows`.
        """
        if self.moments is None:
            return self._filtered(columns, power)
        series, counts = _by_moment(columns, self.moments[rows])

        def for_each_row(series: Floats) -> Floats:
            return np.repeat(series.T / np.sqrt(counts), counts, axis=-1).T

        apart = (columns - for_each_row(series)) * float(self.within**power)
        return for_each_row(self._filtered(series, power)) + apart

    def _filtered(self, series: Floats, power: float) -> Floats:
        from scipy.fft import dct, idct

        terms = dct(series.T, norm="ortho") * self.spectrum(len(series)) ** power
        result: Floats = idct(terms, norm="ortho").T
        return result


def _by_moment(values: Floats, moments: Ints) -> tuple[Floats, Ints]:
    """Each moment's sum of rows over the root of their count, which keeps their variance; and the counts."""
    starts = np.flatnonzero(np.diff(moments, prepend=-1))
    counts = np.diff(starts, append=len(moments))
    return (np.add.reduceat(values, starts).T / np.sqrt(counts)).T, counts


def _spectrum(decay: Floats | float, white: Floats | float, frequency: Floats) -> Floats:
    spectrum: Floats = white + (1 - white) * (1 - decay**2) / (1 - 2 * decay * np.cos(frequency) + decay**2)
    return spectrum


def lag_one(z: Floats) -> float:
    """The correlation of neighbours, about zero."""
    return float(z[1:] @ z[:-1] / (z @ z + 1e-300))


def marked(rho: float, n: int) -> bool:
    """Whether a correlation among n rows is beyond doubt, and large enough to act on."""
    return rho > max(_MARKED, _BEYOND_DOUBT / n**0.5)


def serial_correlation(z: Floats, J: Floats, sigma: Floats, rows: Bools, X: Floats) -> Serial | None:
    """The correlation among these `rows`, in their order, of a fit to X with Jacobian J and residuals z·σ."""
    if len(z) - J.shape[1] < _LEAST_ROWS:
        return None
    places = np.flatnonzero(rows)
    places = places[_usable(len(places))]
    z = z[places]
    if (moments := _moments(X)) is not None:
        both = _by_moment(np.column_stack([z, J[places] / sigma[places, None]]), moments[places])[0]
        means, both = both[:, 0], both[_usable(len(both))]
        if found := _of_series(both[:, 0], lambda: both[:, 1:]):
            within = float(z @ z - means @ means) / max(len(z) - len(means), 1)
            return replace(found, moments=moments, within=max(within, 1e-12))
    return _of_series(z, lambda: J[places] / sigma[places, None])


def _usable(n: int) -> slice:
    return slice(n if n <= _ALL_ROWS else min(2 ** int(np.log2(n)), _MOST_ROWS))


def _moments(X: Floats) -> Ints | None:
    """The number of each row's run of equal rows, if such runs are the rule."""
    least, most = _READINGS
    if np.count_nonzero(X[1:, 0] != X[:-1, 0]) * least >= len(X):  # the usual case, and quick to see
        return None
    moments = np.r_[0, (X[1:] != X[:-1]).any(axis=1).cumsum()]
    return moments if least <= len(X) / (moments[-1] + 1) <= most else None


def _of_series(z: Floats, jacobian: Callable[[], Floats]) -> Serial | None:
    if (found := lag_one(z)) < _NEGLIGIBLE:
        return None
    J = jacobian()
    n, k = J.shape
    if n - k < _LEAST_ROWS:
        return None
    # Fitting smooth columns takes up to k/n from the correlation, and fitting rough ones takes nothing.
    smoothness = float((np.einsum("ij,ij->j", J[1:], J[:-1]) / (np.einsum("ij,ij->j", J, J) + 1e-300)).sum())
    found += smoothness / (n - k)
    if found * n**0.5 < _SIGNIFICANT:
        return None
    return _fitted(z, J, min(found, _HIGHEST))


def _fitted(z: Floats, J: Floats, rho: float) -> Serial:
    """The process of greatest restricted likelihood, on a grid."""
    from scipy.fft import dct

    n, k = J.shape
    terms = dct(np.vstack([J.T, z]), norm="ortho")
    edges = np.unique(np.geomspace(1, n + 1, _BANDS).round().astype(np.intp)) - 1
    products = np.array([band @ band.T for band in np.split(terms, edges[1:-1], axis=1)])
    # Equal steps of atanh(decay), up to a memory of about a quarter of the rows.
    decays = np.tanh(np.linspace(0.02, np.log(n / 2) / 2, 60))
    decay, white = np.tile(decays, len(_WHITE)), np.repeat(_WHITE, len(decays))
    spectra = _spectrum(decay[:, None], white[:, None], np.pi * (edges[:-1] + edges[1:] - 1) / (2 * n))
    sums = np.tensordot(1 / spectra, products, axes=1)
    np.einsum("lii->li", sums)[:] *= 1 + 1e-12
    np.einsum("lii->li", sums)[:] += 1e-100
    # The last pivot of Cholesky's factor is the residual sum of squares; the others give log det JᵀWJ.
    pivots = np.einsum("lii->li", np.linalg.cholesky(sums)) ** 2
    misfit = np.log(spectra) @ np.diff(edges) + np.log(pivots[:, :-1]).sum(axis=1)
    scores = np.log(np.repeat(_WHITE_PRIOR, len(decays))) - (misfit + (n - k) * np.log(pivots[:, -1])) / 2
    belief, best = np.exp(scores - scores.max()), int(scores.argmax())
    scales = pivots[:, -1] / (n - k)
    slow = np.log(scales * spectra[:, 1]) - np.log(scales[best] * spectra[best, 1])
    doubt = float(belief @ slow**2 / belief.sum()) + 2 / (n - k)
    return Serial(
        float(decay[best]),
        float(white[best]),
        float(scales[best]),
        max(_DOF / doubt, _LEAST_DOF),
        marked(rho, n),
        rho,
    )
