"""The points in sorted order, a window at a time, so that a million rows are never sorted whole."""

import numpy as np

from engine import Floats, Ints
from tuiapp.plots.scene import Scene

ORDERS = ("lowest first", "by row", "by residual", "by x", "by y")


class Ranking:
    def __init__(self, keys: Floats) -> None:
        self.keys = np.nan_to_num(keys, nan=np.inf) if np.isnan(keys.sum()) else keys

    @classmethod
    def of(cls, scene: Scene, order: int) -> "Ranking":
        if order == 0:
            return cls(suspicion(scene))
        sample = scene.sample
        return cls(
            (np.arange(len(sample)) * 1.0, scene.points.residuals, sample.X[:, 0], sample.y)[order - 1]
        )

    def rank(self, point: int) -> int:
        key = self.keys[point]
        return int(np.count_nonzero(self.keys < key) + np.count_nonzero(self.keys[:point] == key))

    def window(self, start: int, count: int) -> Ints:
        """The points of rank `start` onwards. Ties keep the file's order."""
        keys, last = self.keys, min(len(self.keys), start + count) - 1
        if last < start:
            return np.zeros(0, dtype=np.intp)
        head = np.partition(keys, last)[: last + 1]
        low, high = np.partition(head, start)[start], head[last]
        near = np.flatnonzero((keys >= low) & (keys <= high))
        skip = start - np.count_nonzero(head < low)
        return near[np.argsort(keys[near], kind="stable")][skip : skip + count]


def suspicion(scene: Scene) -> Floats:
    """Lowest for the least trusted point. An excluded one keeps its place, so the list holds still."""
    step, points = scene.step, scene.points
    if step is not None and step.classes:
        return -points.residuals
    keys: Floats = -np.abs(points.scaled)
    if step is not None and step.loss.uses_tau:  # its weights are τ/|r| above the fit and (1 − τ)/|r| below
        keys /= np.where(points.scaled >= 0, step.spec.tau, 1 - step.spec.tau)
    return keys
