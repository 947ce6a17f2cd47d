"""The settling of each `cv` by cross-validation."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from engine.arrays import Data
from engine.errors import InputError
from engine.losses import LOSSES
from engine.progress import report_progress
from engine.results.fit import Fit
from engine.selection.cross_validation import CrossValidation, HeldOut, Score, choices, grid
from engine.selection.fold_refitter import stack_folds
from engine.selection.refitter import Refitter
from engine.spec import TUNABLE, Spec


class Scores:
    """Held-out scores of the values so far. A bounded score depends on s₀, which later values can lower."""

    def __init__(self, whole: Refitter, spec: Spec, over: str, values: Sequence[float]) -> None:
        parameters = 0
        if over == "delta" and not spec.lam:
            parameters = whole.problem(spec.replace(delta="auto")).model.size
        self.validation = CrossValidation(whole, parameters)
        self.spec, self.over, self.values = spec, over, values
        self.ready = self.validation.scores_at_once(spec, values) if over == "lam" else {}
        self.held: dict[int, list[HeldOut]] = {}
        self.scored: set[int] = set()
        self.least = self.s0 = np.inf
        self.refusal: InputError | None = None

    def add(self, place: int) -> None:
        """Fit the folds at the value in this place."""
        value = self.values[place]
        held = (
            [] if value in self.ready else self.validation.hold_out(self.spec.replace(**{self.over: value}))
        )
        self.held[place] = held
        if not LOSSES[self.spec.loss].scores_itself:
            self.least = min(self.least, self.validation.spread(held))

    def tried(self, place: int) -> bool:
        """`add`, and say whether every fold could be fitted."""
        try:
            self.add(place)
        except InputError as error:
            self.refusal = self.refusal or error
            return False
        return True

    def choice(self) -> float:
        """Among the values that were `tried`."""
        whole, spec, over = self.validation.whole, self.spec, self.over
        if not (found := self.fresh(final=True)):
            whole(spec.replace(**{over: self.values[0]}))  # the whole data's own refusal is clearer
            message = f"cross-validation cannot choose {over}, because in one fold {self.refusal}"
            raise InputError(message, "cross_validation", option=over)
        return _chosen(whole, spec, over, {self.values[i]: found[i] for i in found})

    def fresh(self, final: bool) -> dict[int, Score]:
        """The scores that are new or have changed since the last call."""
        if self.least < self.s0 * (1 if final else 0.8):
            self.s0, self.scored = self.least, set()
        new = {
            i: self.ready.get(self.values[i]) or self.validation.score(held, self.spec, self.s0)
            for i, held in self.held.items()
            if i not in self.scored
        }
        self.scored.update(new)
        return new


def settle(whole: Refitter, spec: Spec, but: str | None = None) -> Spec:
    """Replace each `cv` by its choice, in the order degree, λ, δ. `whole` fits all the rows."""
    if spec.delta == "cv" and not spec.uses("delta"):
        spec = spec.replace(delta="auto")
    waiting = [name for name in TUNABLE if getattr(spec, name) == "cv" and name != but]
    for turn, over in enumerate(waiting):
        trying = _for_now(whole, spec, over)
        values = grid(whole, trying, over)
        scores = Scores(whole, trying, over, values)
        for i in range(len(values)):
            report_progress((turn + i / len(values)) / len(waiting))
            if not scores.tried(i) and over == "degree":
                break
        spec = spec.replace(**{over: scores.choice()})
    return spec


def degrees(wholes: Sequence[Refitter], spec: Spec) -> dict[int, float]:
    """What `settle` chooses as the only `cv`, by the data sets' places. Those that it refuses are left out.

    They go up the degrees together, so that all their folds are one stack.
    """
    values = grid(wholes[0], spec, "degree")
    scores, chosen = {}, {}
    for place, whole in enumerate(wholes):
        with suppress(InputError):
            scores[place] = Scores(whole, spec, "degree", values)
    going = list(scores.values())
    for i, degree in enumerate(values):
        stack_folds([each.validation.refit for each in going], spec.replace(degree=degree))
        going = [each for each in going if each.tried(i)]
    for place, each in scores.items():
        with suppress(InputError):
            chosen[place] = each.choice()
    return chosen


def _chosen(whole: Refitter, spec: Spec, over: str, scores: dict[float, Score]) -> float:
    """The best value whose curve stays near the data between the points, where no held-out row tests it."""
    while True:
        tried = list(scores)
        best, simplest = choices(over, tried, *np.array(list(scores.values())).T)
        value = tried[simplest if over == "degree" else best]
        chosen = spec.replace(**{over: value})
        if over == "delta" or chosen.degree == 1 or len(scores) == 1:
            return value
        if not Fit(chosen, whole(chosen), chosen).wild:
            return value
        del scores[value]


def tuned_fit(data: Data, spec: Spec) -> Fit:
    """The fit under the data's own weights, with each `cv` settled."""
    whole = Refitter(lambda: data)
    settled = settle(whole, spec)
    return Fit(settled, whole(settled), spec)


def _for_now(whole: Refitter, spec: Spec, over: str) -> Spec:
    """While `over` is chosen, the options still waiting are degree 1, automatic δ and no penalty."""
    plain = {"degree": 1, "delta": "auto"}
    spec = spec.replace(
        **{name: value for name, value in plain.items() if name != over and getattr(spec, name) == "cv"}
    )
    if over == "lam" or spec.lam != "cv":
        return spec
    first = spec.replace(**{over: plain[over]})
    try:
        CrossValidation(whole).hold_out(first.replace(lam=0))
    except InputError:  # these data need some penalty, so take the middle of its range
        values = grid(whole, first, "lam")
        return spec.replace(lam=values[len(values) // 2])
    return spec.replace(lam=0)
