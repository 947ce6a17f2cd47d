"""The pinned fits beside the one in use."""

from engine import settings
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart, lettered
from tuiapp.plots.scene import Scene
from tuiapp.reports.comparison import compare
from tuiapp.session.session import Session
from tuiapp.views.view import Key, Table, View


class Pins(View):
    name, title, place = "pins", "Pinned fits compared", 41

    @classmethod
    def applies(cls, session: Session) -> bool:
        return bool(session.workspace.pins)

    def panes(self) -> tuple[str, ...]:
        return ("plot", "table", "settings")

    def chart(self, scene: Scene) -> Chart:
        return fit_chart(scene)

    def table(self, scene: Scene) -> Table | None:
        run = self.session.run
        if run is None or run.analysis is None or not run.ready:
            return None
        now = (f"now {settings(run.analysis.fit)}", run.analysis.fit)
        rows = [*lettered((pin.name, pin.fit) for pin in run.pinned), now]
        return Table(self.title, compare(rows, run.sample.dataset), "return to it")

    def own_keys(self) -> list[Key]:
        if (row := self.chosen_row()) >= len(self.session.workspace.pins):
            return []
        return [Key("P", "unpin", "Unpin the chosen fit", lambda: self.session.unpin(row))]

    def choose(self, row: int) -> bool:
        if row < len(self.session.workspace.pins):
            self.session.return_to_pin(row)
        return False
