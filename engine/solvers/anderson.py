"""Anderson's acceleration of a fixed-point iteration."""

import numpy as np

from engine.arrays import Floats

_DEPTH = 5


class Anderson:
    def __init__(self, sizes: Floats, sparse: bool) -> None:
        """`sizes` put the coefficients' steps on one scale. If `sparse`, their zeros are kept exact."""
        self.sizes, self.sparse = sizes, sparse
        self.targets: list[Floats] = []
        self.steps: list[Floats] = []

    def forget(self) -> None:
        self.targets, self.steps = [], []

    def __call__(self, theta: Floats, target: Floats) -> Floats:
        """Note that θ leads to `target`. Give the mix of recent targets whose steps most nearly cancel."""
        if self.sparse and self.targets and ((self.targets[-1] == 0) != (target == 0)).any():
            self.forget()  # mixing across a change of support would blur the zeros
        step = (target - theta) * self.sizes
        mixed = target
        if self.targets:
            shares = np.linalg.lstsq((step - self.steps).T, step, rcond=1e-8)[0]
            mixed = target - shares.dot(target - self.targets)
        self.targets, self.steps = [*self.targets[2 - _DEPTH :], target], [*self.steps[2 - _DEPTH :], step]
        return mixed
