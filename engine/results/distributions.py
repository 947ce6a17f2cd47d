"""Student's t and Fisher's F. Importing scipy for them would take longer than all the rest of a small fit."""

from functools import lru_cache
from math import erfc, exp, inf, isnan, lgamma, log, log1p, pi, sqrt
from statistics import NormalDist

#: With more degrees of freedom than this, t is normal to more digits than the formulas here keep.
_NORMAL_DOF = 1e9


def _beta_below(a: float, b: float, odds: float) -> float:
    """The regularised incomplete beta function at x = odds/(1 + odds), by Lentz's continued fraction."""
    if odds in (0, inf):
        return min(odds, 1.0)
    if odds > (a + 1) / (b + 1):
        return 1 - _beta_below(b, a, 1 / odds)
    x = odds / (1 + odds)
    c, d = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    fraction = d
    for m in range(1, 10_000):
        for term in (m * (b - m) / (a + 2 * m - 1), -(a + m) * (a + b + m) / (a + 2 * m + 1)):
            part = term * x / (a + 2 * m)
            c, d = 1 + part / c, 1 / (1 + part * d)
            fraction *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    front = lgamma(a + b) - lgamma(a) - lgamma(b) - a * log1p(1 / odds) - b * log1p(odds)
    return exp(front) * fraction / a


def f_tail(f: float, extra: float, dof: float) -> float:
    """P(F > f) on `extra` and `dof` degrees of freedom."""
    if isnan(f):
        return f
    return _beta_below(dof / 2, extra / 2, dof / extra / f) if f > 0 else 1.0


def t_tails(t: float, dof: float) -> float:
    """P(|T| > |t|)."""
    return erfc(abs(t) / sqrt(2)) if dof > _NORMAL_DOF else f_tail(t * t, 1, dof)


def t_log_peak(dof: float) -> float:
    """The log of t's density at zero."""
    return lgamma((dof + 1) / 2) - lgamma(dof / 2) - log(pi * dof) / 2


@lru_cache(maxsize=256)
def t_critical(level: float, dof: float) -> float:
    """The t with P(|T| < t) = level: Fisher's expansion, then Newton's method on the logarithms."""
    z = NormalDist().inv_cdf((1 + level) / 2)
    if dof > _NORMAL_DOF:
        return z
    u = z * z
    terms = (u + 1) / 4, ((5 * u + 16) * u + 3) / 96, (((3 * u + 19) * u + 17) * u - 15) / 384
    t = z * (1 + sum(term / dof**power for power, term in enumerate(terms, 1)))
    for _ in range(50):
        tails, density = t_tails(t, dof), exp(t_log_peak(dof) - (dof + 1) / 2 * log1p(t * t / dof))
        step = log(tails / (1 - level)) * tails / (2 * density * t)
        t *= exp(step)
        if abs(step) < 1e-5:  # the error left is about its square
            break
    return t
