"""This step, worked out: one iteration from the residuals to the next coefficients, in two halves."""

from dataclasses import replace

import numpy as np

from engine import Step, WorkedStep
from tuiapp.drawing.text import Line
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart
from tuiapp.plots.pulls import pull_chart
from tuiapp.plots.scene import Scene
from tuiapp.views.in_time import from_start
from tuiapp.views.view import Text, Verbatim, View
from tuiapp.views.working.layout import working
from tuiapp.views.working.sheet import Sheet, noun

#: What the run did when it did not go where the sums lead.
_INSTEAD = {
    "damped": "goes part of the way, as a whole step would overshoot",
    "accelerated": "goes further than these sums, to save steps",
    "exact finish": "goes straight to where such steps lead",
    "restart": "goes on from a better curve, found by a search",
}


class WorkedStepView(View):
    """At iteration k it first shows the refit that led there, and then the reweighing that leaves it."""

    name = "step"
    title = "This step, worked out"
    words = "IRLS iteration arithmetic explain why reweigh refit pulls balance sums"
    place = 2

    #: The iteration whose refit is on show, if a refit is.
    _refit: int | None = None
    _worked: tuple[Step, Step | None, WorkedStep] | None = None

    def open(self, page: int = 0, refit: int | None = None) -> None:
        super().open(page)
        self._refit = refit

    def panes(self) -> tuple[str, ...]:
        return ("plot", "aside")

    def steps(self) -> bool:
        return True

    def pages(self) -> int:
        return 2

    @property
    def refitted(self) -> bool:
        return self._refit == self.session.playhead.at > 0

    def step(self, by: int) -> None:
        playhead = self.session.playhead
        now = 2 * playhead.at - 1 if self.refitted else 2 * playhead.at
        halves = max(0, now + by)
        wanted = (halves + 1) // 2
        playhead.go(wanted)
        self._refit = wanted if halves % 2 else None

    def _shown(self, scene: Scene) -> tuple[Scene, WorkedStep] | None:
        """The scene of this half, and the step that it is half of."""
        steps, at = self.session.steps, self.session.playhead.at
        if scene.step is None or at >= len(steps):
            return None
        after: Step | None
        if self.refitted:
            step, after = steps[at - 1], scene.step
        else:
            self._refit = None
            step, after = scene.step, steps[at + 1] if at + 1 < len(steps) else None
        if self._worked is None or self._worked[:2] != (step, after):
            dataset = scene.sample.dataset
            later = after and from_start(after, dataset)
            self._worked = step, after, WorkedStep(from_start(step, dataset), later)
        plain = replace(scene, least_squares=None, others=(), ghosts=(), truth=None, bands=False)
        return replace(plain, before=step if self.refitted else None), self._worked[2]

    def chart(self, scene: Scene) -> Chart | None:
        if (shown := self._shown(scene)) is None:
            return None
        scene, worked = shown
        return self._pulls(scene, worked) if self.page else fit_chart(scene)

    def lower(self, scene: Scene) -> Chart | None:
        shown = self._shown(scene)
        return self._pulls(*shown) if shown and self.page == 0 else None

    def _pulls(self, scene: Scene, worked: WorkedStep) -> Chart:
        reach = max(float(np.abs(worked.pulls(half)).max()) for half in (False, True))
        return pull_chart(scene, fit_chart(scene), scene.sample.spread(worked.pulls(self.refitted), 0), reach)

    def text(self, scene: Scene, width: int) -> tuple[str, Text] | None:
        if (shown := self._shown(scene)) is None:
            return None
        sheet, k = Sheet(*shown, self.pen, width), shown[1].step.iteration
        title = f"Iteration {k} → {k + 1}: {'refit' if self.refitted else 'reweigh'}"
        if sheet.step.status:
            title = f"Iteration {k}: the answer"
        return title, [Verbatim(working(sheet, self.session.cursor, self.height))]

    def note(self, scene: Scene) -> Line | None:
        if (shown := self._shown(scene)) is None:
            return None
        worked = shown[1]
        fit = noun(worked.step)
        if worked.step.status:
            text = f"The answer: reweighing no longer moves the {fit}. r goes back to the start."
        elif not self.refitted:
            text = f"Reweigh: the {fit} is held, and each residual r gives a weight w. n refits."
        elif worked.after and not worked.followed and not worked.step.spec.share:
            text = f"Refit: here the run {_INSTEAD[worked.after.kind]}."
        else:
            until = "pulls balance the penalty" if worked.step.spec.lam else "the pulls w·r balance"
            text = f"Refit: with the weights held, the {fit} moves until {until}."
        return [(text, "dim")]
