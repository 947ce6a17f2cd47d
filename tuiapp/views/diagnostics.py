"""Other plots of the iteration on show: its residuals, its loss, and its convergence."""

from collections.abc import Iterator

from engine import Floats, Progress
from tuiapp.plots import diagnostics, residuals
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Chart
from tuiapp.plots.scene import Scene
from tuiapp.reports.analysis import Analysis
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, of_answer
from tuiapp.views.view import View

_DISTANCES = ("leverage", "robust distance")


class Residuals(View):
    name, title, place = "residuals", "Residuals against fitted", 20

    def chart(self, scene: Scene) -> Chart | None:
        return residuals.against_fitted(scene, scene.step) if scene.step else None


class Leverage(View):
    name, title, place = "leverage", "Residuals against leverage", 21
    words = "influence robust distance"

    def pages(self) -> int:
        return len(_DISTANCES)

    def study(self, run: Run) -> Study | None:
        def work(analysis: Analysis, _: Progress) -> Iterator[list[Floats]]:
            yield [run.sample.spread(each) for each in (analysis.fit.leverage, analysis.fit.robust_distance)]

        return of_answer(run, "leverage", work)

    def chart(self, scene: Scene) -> Chart | None:
        if self.result is None or scene.step is None:
            return None
        values = self.result[self.page]
        x = Axis.over(_DISTANCES[self.page], values, log=scene.log_axes[0])
        return residuals.residual_chart(scene, scene.step, x, values)


class Partial(View):
    name, title, place = "partial", "Partial residuals, by predictor", 22

    @classmethod
    def applies(cls, session: Session) -> bool:
        return session.workspace.spec.linear

    def pages(self) -> int:
        return self.session.run.sample.X.shape[1] if self.session.run else 1

    def predictor(self) -> int:
        return self.page % self.pages()

    def is_as_fitted(self) -> bool:
        return True

    def chart(self, scene: Scene) -> Chart | None:
        if scene.step is None or not scene.step.spec.linear:
            return None
        return residuals.partial_chart(scene, scene.step, self.predictor())


class LossShape(View):
    name, title, place = "loss", "The loss: ρ, ψ and weight", 23
    words = "influence function"

    def pages(self) -> int:
        return len(diagnostics.LOSS_PAGES)

    def chart(self, scene: Scene) -> Chart | None:
        return diagnostics.loss_chart(scene, scene.step, self.page) if scene.step else None


class Convergence(View):
    name, title, place = "convergence", "Convergence", 24
    words = "objective iterations"

    def pages(self) -> int:
        return 2

    def chart(self, scene: Scene) -> Chart | None:
        if scene.step is None:
            return None
        return diagnostics.convergence_chart(self.session.steps, self.session.playhead.at, self.page)
