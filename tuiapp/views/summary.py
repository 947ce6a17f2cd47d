"""The summary: intervals, notes, and the rows left out."""

from engine import InputError
from tuiapp.plots.scene import Scene
from tuiapp.reports.text import data_notes, fit_blocks
from tuiapp.views.view import Text, View


class Summary(View):
    name, title, place = "summary", "Summary: intervals, notes, rows left out", 10
    words = "confidence standard errors coefficients parameters p-value statistics R² r2 results"

    def panes(self) -> tuple[str, ...]:
        return ("text",)

    def text(self, scene: Scene, width: int) -> tuple[str, Text] | None:
        run = self.session.run
        try:
            analysis = self.session.answer()
        except InputError as error:
            return "Summary", [
                [(line, "")] for line in (f"No answer: {error}.", "", *data_notes(scene.sample))
            ]
        if not (run and run.ready):
            return None
        return "Summary", [
            [(block, "")] if isinstance(block, str) else block for block in fit_blocks(analysis)
        ]
