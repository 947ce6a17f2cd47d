"""The first screen: the fit, its residuals under it or one `t` away, and the fit against an expression."""

from collections.abc import Iterator
from dataclasses import replace

from engine import Progress
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import Marks, with_roles
from tuiapp.plots.residuals import close_up
from tuiapp.plots.scene import Scene
from tuiapp.reports.analysis import Analysis
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, of_answer
from tuiapp.views.view import View
from tuiapp.workspace.sample import Sample

_FIT, _RESIDUALS, _AS_FITTED = "fit", "residuals", "against the fitted predictor"


class FitView(View):
    name, title, place = "fit", "The fit", 0
    words = "home main plot curve"

    #: The last marks and the rows that they are for, so that the axes hold still during a refit.
    _marks: tuple[Sample, Marks] | None = None

    def study(self, run: Run) -> Study | None:
        """Where the unknowns, QCs and blanks lie, if there are any."""

        def work(analysis: Analysis, progress: Progress) -> Iterator[Marks]:
            from tuiapp.reports import readback, run_page  # a plain file starts sooner without them

            if analysis.calibration is not None:
                yield run_page.marks(analysis, readback.read_back(analysis, progress=progress, rivals=False))

        sample = run.sample
        return of_answer(run, None, work) if sample.unknowns or sample.qcs or sample.blanks else None

    def _fit(self, scene: Scene) -> Chart:
        sample = scene.sample
        if self.result is not None:
            self._marks = sample, self.result
        same_rows = self._marks is not None and self._marks[0].is_of(sample.dataset, sample.group)
        return with_roles(scene, self._marks[1] if self._marks and same_rows else {})

    def _has_residuals(self) -> bool:
        return not self.session.workspace.spec.make_loss().classifies

    def _is_bent(self) -> bool:
        """Whether the one predictor is an expression of a column, which a log axis does not straighten."""
        units = self.session.run.sample.dataset.x_units if self.session.run else None
        return units is not None and len(units.terms) == 1 and not units.is_log

    def _plots(self) -> list[str]:
        offered = {_FIT: True, _RESIDUALS: self._has_residuals(), _AS_FITTED: self._is_bent()}
        return [plot for plot, applies in offered.items() if applies]

    def pages(self) -> int:
        return len(self._plots())

    def _plot(self) -> str:
        plots = self._plots()
        return plots[self.page % len(plots)]

    def is_as_fitted(self) -> bool:
        return self._plot() == _AS_FITTED

    def _shown(self, scene: Scene) -> tuple[str, Scene]:
        return self._plot(), replace(scene, as_fitted=True, truth=None) if self.is_as_fitted() else scene

    def _residuals(self, scene: Scene) -> Chart | None:
        if scene.step is None or scene.step.classes:
            return None
        return close_up(scene, scene.step, self._fit(scene))

    def chart(self, scene: Scene) -> Chart:
        plot, scene = self._shown(scene)
        return (self._residuals(scene) if plot == _RESIDUALS else None) or self._fit(scene)

    def lower(self, scene: Scene) -> Chart | None:
        plot, scene = self._shown(scene)
        return None if plot == _RESIDUALS else self._residuals(scene)
