"""The first screen: the fit, and its residuals under it or one `t` away."""

from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart
from tuiapp.plots.residuals import close_up
from tuiapp.plots.scene import Scene
from tuiapp.views.view import View


class FitView(View):
    name, title, place = "fit", "The fit", 0
    words = "home main plot curve"

    def _has_residuals(self) -> bool:
        return not self.session.workspace.spec.make_loss().classifies

    def pages(self) -> int:
        return 2 if self._has_residuals() else 1

    def _residuals(self, scene: Scene) -> Chart | None:
        if scene.step is None or scene.step.classes:
            return None
        return close_up(scene, scene.step, fit_chart(scene))

    def chart(self, scene: Scene) -> Chart:
        return (self._residuals(scene) if self.page else None) or fit_chart(scene)

    def lower(self, scene: Scene) -> Chart | None:
        return None if self.page else self._residuals(scene)
