"""The groups: their fits overlaid, over a table with their intervals and how they differ."""

from dataclasses import dataclass, replace

from tuiapp.drawing.text import Line
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart
from tuiapp.plots.groups import MOST_GROUPS, groups_chart
from tuiapp.plots.scene import Scene
from tuiapp.reports import group_tables
from tuiapp.reports.grid import Grid, cell_text
from tuiapp.reports.groups import GroupResult, failed_runs
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study
from tuiapp.views.view import Table, View

#: So many comparisons are spelt out under the groups' table, on a short screen and on a tall one.
_FEW, _FEW_IF_ROOMY = 1, 3


@dataclass(frozen=True, eq=False)
class Fitted:
    results: list[GroupResult]
    #: The groups' own fits, then how they differ, where that is worth a table.
    grids: list[Grid]
    failed_runs: list[str]

    @classmethod
    def of(cls, results: list[GroupResult]) -> "Fitted":
        return cls(list(results), group_tables.grids(results), failed_runs(results))


class Groups(View):
    name, title, place = "groups", "Groups", 43
    words = "compare overlay plates compounds share differ"
    result: Fitted | None

    @classmethod
    def applies(cls, session: Session) -> bool:
        return session.workspace.choice.by is not None

    def panes(self) -> tuple[str, ...]:
        return ("plot", "table", "settings")

    def pages(self) -> int:
        return len(self.result.grids) if self.result else 1

    def study(self, run: Run) -> Study:
        return replace(self.session.group_study(), prepare=Fitted.of)

    def _grid(self, result: Fitted) -> Grid:
        return result.grids[self.page % self.pages()]

    def _name(self, result: Fitted, row: int) -> str | None:
        names = self._grid(result).keys
        return str(names[min(row, len(names) - 1)]) if names else None

    def chart(self, scene: Scene) -> Chart:
        """The chosen group among its neighbours in the file, as many as can be told apart."""
        if self.result is None or scene.sample.x is None or (scene.step and scene.step.classes):
            return fit_chart(scene)
        results, chosen = self.result.results, self._name(self.result, self.chosen_row())
        place = next((place for place, each in enumerate(results) if each.name == chosen), 0)
        first = place - place % MOST_GROUPS
        near = results[first : first + MOST_GROUPS]
        groups = [(name, analysis.sample, analysis.fit) for name, analysis, _ in near if analysis]
        return groups_chart(scene, groups, results[place].name) if groups else fit_chart(scene)

    def table(self, scene: Scene) -> Table | None:
        if self.result is None:
            return None
        return Table(
            ("Groups", "How the groups differ")[self.page % self.pages()], self._grid(self.result), "open"
        )

    def note(self, scene: Scene) -> Line | None:
        """A failed run comes first, and the test of sharing is on both pages."""
        if self.result is None:
            return None
        grid, failed = self._grid(self.result), self.result.failed_runs
        line: Line = [(f"{failed[0]} ", "alarm")] if failed else []
        if len(failed) > 1:
            line.append(("The table marks the others. ", "alarm"))
        if grid is not self.result.grids[-1]:
            line += self._differences(self.result)
        return [*line, (" ".join(grid.notes), "dim")]

    def _differences(self, result: Fitted) -> Line:
        """What the second table says, if that is little, or else the way to it."""
        reference, first = next((name, analysis) for name, analysis, _ in result.results if analysis)
        rows = result.grids[-1].rows
        line: Line = [("t", "key"), (f" compares each group with {reference}. ", "")]
        if len(rows) <= (_FEW_IF_ROOMY if self.roomy else _FEW):
            line = []
            for name, what, value, low, high in rows:
                interval = "" if low is None else f" (95%: {cell_text(low)} to {cell_text(high)})"
                line.append((f"{name} against {reference}: {what} {cell_text(value)}{interval}. ", ""))
        if sharing := group_tables.sharing_of(first.fit):
            line.append((f"{group_tables.sharing_text(sharing)} ", ""))
        return line

    def choose(self, row: int) -> bool:
        if self.result and (name := self._name(self.result, row)) is not None:
            self.session.show_group(name)
        return True

    def exports_all_groups(self) -> bool:
        return self.applies(self.session)
