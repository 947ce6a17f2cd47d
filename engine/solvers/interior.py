"""A primal-dual interior-point method for losses that are a maximum over a box.

It minimises Σρ_i(r_i) + Σ l1_j·|θ_j| + Σ l2_j·θ_j², with ρ_i(r) the largest a·r − κa²/2 for a in
[low_i, high_i]. That covers l1, quantile, hinge and Huber. The steps are Mehrotra's predictor and corrector.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.penalties import Penalty
from engine.progress import report_progress
from engine.solvers.distances import remoteness
from engine.solvers.squares import weighted_gram


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of a problem, with their residuals at the current coefficients."""

    A: Floats
    r: Floats
    low: Floats
    high: Floats
    kappa: Floats

    def total(self, r: Floats) -> float:
        """Σρ."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            a = np.where(r == 0, 0, r / self.kappa).clip(self.low, self.high)
        return float(a @ (r - self.kappa * a / 2))


def optimum(rows: Rows, theta: Floats, penalty: Penalty | None) -> tuple[Floats, Floats, bool]:
    """The minimiser, each row's dual value a, and whether the duality gap closed."""
    n, k = rows.A.shape
    ridge = np.zeros(k) if penalty is None else 2 * penalty.l2
    sparse = np.flatnonzero(np.zeros(k) if penalty is None else penalty.l1)
    if penalty is not None and len(sparse):
        # l1_j·|θ_j| is one more row, scaled like the others so that "on the kink" means the same for it.
        size = np.sqrt(np.einsum("ij,ij->j", rows.A, rows.A)[sparse] / n) + 1e-12
        bound = penalty.l1[sparse] / size
        rows = Rows(
            np.hstack([rows.A.T, np.eye(k)[:, sparse] * size]).T,
            np.r_[rows.r, -theta[sparse] * size],
            np.r_[rows.low, -bound],
            np.r_[rows.high, bound],
            np.r_[rows.kappa, np.zeros(len(sparse))],
        )
    step, dual, on_kink, closed = _follow_path(rows, theta, ridge)
    snapped = _snap(rows, step, on_kink, theta, sparse[on_kink[n:]])

    def objective(d: Floats) -> float:
        return rows.total(rows.r - rows.A @ d) + float(ridge @ (theta + d) ** 2) / 2

    slack = 1e-11 * (objective(step) + 1e-3 * rows.total(rows.r))
    return theta + (snapped if objective(snapped) <= objective(step) + slack else step), dual[:n], closed


def _follow_path(rows: Rows, theta: Floats, ridge: Floats) -> tuple[Floats, Floats, Bools, bool]:
    """Drive (a − low)·z and (high − a)·w to zero, keeping r − κa = w − z and Aᵀa = ridge·θ."""
    A, kappa = rows.A, rows.kappa
    n, k = A.shape
    width = rows.high - rows.low
    # Where a = 0 is not inside the box, a far-out row starts with a small a, or it would outweigh the rest.
    far = np.ones(n) if rows.low.all() else np.where(rows.low < 0, 1, (remoteness(A) / 10).clip(1, None))
    a = np.where(rows.low < 0, 0, width / 4 / far)
    s, t = a - rows.low, rows.high - a
    r, step = rows.r, np.zeros(k)
    unit = float(np.abs(r) @ width / width.sum()) or 1e-100
    room = unit / 2 * np.minimum(1, width.mean() / width)
    w, z = r.clip(0, None) + room, (room - r.clip(None, 0)) * far
    first_gap = gap = float(s @ z + t @ w)
    curved = bool(ridge.any() or kappa.any())
    infeasible = 1.0
    for _ in range(200):
        if gap <= 1e-14 * first_gap and infeasible < 1e-12:
            break
        report_progress()
        zs, wt = z / s, w / t
        D = 1 / (kappa + zs + wt)
        H = weighted_gram(A, D)
        H.flat[:: k + 1] = (H.diagonal() + ridge) * (1 + 1e-14) + 1e-200
        unbalanced = a @ A - ridge * (theta + step)
        slack = r - kappa * a

        def direction(
            xi: Floats, H: Floats = H, D: Floats = D, rest: Floats = unbalanced
        ) -> tuple[Floats, ...]:
            d = np.linalg.solve(H, (D * xi) @ A + rest)
            change = A @ d
            return d, change, D * (xi - change)

        try:
            _, _, da = direction(slack)
            dz, dw = -z - zs * da, wt * da - w
            primal, dual = _lengths(s, t, z, w, da, dz, dw, curved)
            hoped = float((s + primal * da) @ (z + dual * dz) + (t - primal * da) @ (w + dual * dw))
            mu = (hoped / gap) ** 3 * gap / (2 * n)
            lift_z, lift_w = (mu - da * dz) / s, (mu + da * dw) / t
            d, change, da = direction(slack + lift_z - lift_w)
        except np.linalg.LinAlgError:
            break
        dz, dw = lift_z - z - zs * da, lift_w - w + wt * da
        primal, dual = _lengths(s, t, z, w, da, dz, dw, curved)
        da *= primal
        a, s, t = a + da, s + da, t - da
        step, r, z, w = step + dual * d, r - dual * change, z + dual * dz, w + dual * dw
        gap = float(s @ z + t @ w)
        infeasible *= 1 - min(primal, dual) * 0.99995
    on_kink = (np.maximum(z, w) / unit < np.minimum(s, t) / np.minimum(width, width.mean())) & (kappa == 0)
    return step, a, on_kink, gap <= 1e-9 * first_gap


def _lengths(
    s: Floats, t: Floats, z: Floats, w: Floats, da: Floats, dz: Floats, dw: Floats, same: bool
) -> tuple[float, float]:
    """How far a and (z, w) can go and stay inside. A quadratic term ties the two together."""
    primal = 0.9995 / max(0.9995, -float((da / s).min()), float((da / t).max()))
    dual = 0.9995 / max(0.9995, -float((dz / z).min()), -float((dw / w).min()))
    if not same:
        return primal, dual
    shorter = min(primal, dual)
    return (shorter, shorter) if shorter > 0.99 else (0.95 * shorter, 0.95 * shorter)


def _snap(rows: Rows, step: Floats, on_kink: Bools, theta: Floats, zeros: Ints) -> Floats:
    """The nearest step that puts these rows exactly on their kinks and these coefficients at zero."""
    snapped = step.copy()
    snapped[zeros] = -theta[zeros]
    free = np.ones(len(step), dtype=bool)
    free[zeros] = False
    part = rows.A[on_kink]
    if len(part) and free.any():
        snapped[free] += np.linalg.lstsq(part[:, free], rows.r[on_kink] - part @ snapped, rcond=1e-11)[0]
    return snapped
