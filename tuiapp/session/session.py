"""Session: all that the dashboard can do to a workspace, with no widget in it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import engine
from engine import InputError, Spec, lazy
from tuiapp.session import editing, pins
from tuiapp.session.editing import Point
from tuiapp.session.groups import GroupFits
from tuiapp.session.saving import Saving
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study
from tuiapp.tables.options import BadWeights, Choice
from tuiapp.workspace import remedies
from tuiapp.workspace.row_identity import place
from tuiapp.workspace.sample import on_fit_scale, shown_group
from tuiapp.workspace.settings import with_options
from tuiapp.workspace.state import Changes, Edit, Exclusion, Pin, Source, Workspace

#: One key excludes at most this many rows whose weights cannot be used. More means the wrong weights.
MOST_AT_ONCE = 1000


class Session(Saving):
    """Every method is for the interface's thread. A bad request raises InputError and changes nothing."""

    #: The chosen point, and the value of `opened` when it was chosen.
    _cursor: tuple[Point, int] | None = None

    @lazy
    def _groups(self) -> GroupFits:
        return GroupFits()

    def _rows(self) -> Run:
        """The run on show, if it has the workspace's rows and columns."""
        run, workspace = self.run, self.workspace
        if run is None or not run.reading.is_of(workspace.source) or run.asked.choice != workspace.choice:
            raise InputError("the data is not ready", "not_ready")
        return run

    # Points

    @property
    def cursor(self) -> int | None:
        """The chosen point's place in the sample. It follows its row, and is None while that is away."""
        if self.run is None or self._cursor is None or self._cursor[1] != self.opened:
            return None
        point, sample = self._cursor[0], self.run.sample
        i = point.index_in(sample)
        if i is not None and point.sample is not sample:
            self.cursor = i
        return i

    @cursor.setter
    def cursor(self, i: int | None) -> None:
        self._cursor = None if i is None or self.run is None else (Point.at(self.run.sample, i), self.opened)

    def point(self, i: int | None = None) -> Point:
        """The sample's point `i`, or the one at the cursor."""
        sample = self._rows().sample
        if (i := self.cursor if i is None else i) is None:
            raise InputError("choose a point first", "no_point")
        return Point.at(sample, i)

    def row_point(self, row: int, part: str | None = None) -> Point:
        """A row of the table, fitted or not. `part` picks one of its replicates."""
        sample = self._rows().sample
        return Point(sample, None, row, sample.dataset.table.part(row) if part is None else part)

    def is_excluded(self, point: Point) -> bool:
        return editing.is_excluded(self.workspace.changes, point)

    def toggle_exclusion(self, point: Point) -> None:
        if self.is_excluded(point):
            self.revise(
                f"restoring row {point.number}", changes=editing.restoring(self.workspace.changes, point)
            )
        else:
            self.exclude(point)

    def exclude(self, point: Point, reason: str = "") -> None:
        changes = editing.excluding(self.workspace.changes, point, reason)
        self.revise(f"excluding row {point.number}", changes=changes)

    def position(self, point: Point) -> tuple[tuple[float, ...], float]:
        return editing.position(self.workspace.changes, point)

    def move(self, point: Point, x: tuple[float, ...], y: float) -> None:
        on_fit_scale(point.sample.dataset, x, y)
        changes = editing.moving(self.workspace.changes, point, x, y)
        self.revise(f"moving row {point.number}", merge=True, changes=changes)

    def put_back(self, point: Point) -> None:
        self.revise("putting a point back", changes=editing.unmoving(self.workspace.changes, point))

    def add(self, x: tuple[float, ...], y: float) -> None:
        sample = self._rows().sample
        on_fit_scale(sample.dataset, x, y)
        changes = self.workspace.changes
        earlier = sum(edit.mark is None and edit.group == sample.group for edit in changes.edits)
        self.revise("adding a point", changes=Changes.of(*changes, Edit(None, x, y, sample.group)))
        self.cursor = len(sample.rows) + earlier

    def set_role(self, point: Point, role: str | None) -> None:
        changes = editing.with_role(self.workspace.changes, point, role)
        self.revise(f"the role of row {point.number}", changes=changes)

    def forget_absent(self) -> None:
        """Stop waiting for the marked rows that are not in the data. Their marks stay on offer."""
        placement = place(self.workspace.changes, self._rows().reading.table)
        if placement.absent == Changes():
            raise InputError("every marked row is in the data", "nothing_to_do")
        self.change("forgetting absent rows", changes=placement.present)

    # Columns, groups and samples

    def choose_columns(self, choice: Choice) -> None:
        """A what-if is a place among the old columns, so it is left behind with them, on offer."""
        workspace = self._to_save()
        before, spec = workspace.choice, workspace.spec
        if choice.weights and choice.weights != before.weights:
            spec = spec.replace(weights=None)
        if choice.by is None:
            spec = spec.replace(share=None)
        changes, group, axes = workspace.changes, workspace.group, workspace.log_axes
        if (before.x, before.y) != (choice.x, choice.y):
            axes = None
        if (before.x, before.y, before.by) != (choice.x, choice.y, choice.by):
            changes = replace(changes, edits=())
        if before.by != choice.by:
            group = None
        self.change(
            "choice of columns", choice=choice, spec=spec, changes=changes, group=group, log_axes=axes
        )

    def set_read_option(self, name: str, value: Any) -> None:
        """Another table keeps the columns if it has them. Marks on this table's rows wait for its return."""
        workspace = with_options(self.workspace, {name: value})
        if name in ("table", "sheet") and self.table is not None and workspace != self.workspace:
            workspace = replace(workspace, changes=replace(workspace.changes, edits=()), group=None)
            listing = next((each for each in self.table.listings if str(each.number) == value), None)
            names = {workspace.choice.y, *workspace.choice.x, workspace.choice.by} - {None}
            if name == "table" and listing and not names <= set(listing.header):
                workspace = replace(workspace, choice=Choice(), spec=workspace.spec.replace(share=None))
        self._change_to(workspace, f"change of {name.replace('_', ' ')}")

    def set_log_axes(self, axes: tuple[bool, bool] | None) -> None:
        self.change("change of log axes", merge=True, log_axes=axes)

    def show_group(self, name: str) -> None:
        self.change("change of group", merge=True, group=name)

    def step_group(self, by: int) -> None:
        if not (names := self._rows().sample.dataset.group_names):
            raise InputError("there are no groups", "no_groups")
        now = self.workspace.group
        self.show_group(names[((names.index(now) if now in names else 0) + by) % len(names)])

    def group_study(self) -> Study:
        """Every group's fit, as lists of GroupResult. A change refits only the groups that it touches."""
        run = self.current or self._rows()
        workspace, dataset = run.workspace, run.sample.dataset
        key = "groups", dataset, workspace.spec, workspace.changes, workspace.accept
        return Study(key, partial(self._groups.results, workspace, dataset))

    def simulate(self) -> None:
        if self.workspace.source.scenario is None:
            spec = self.workspace.spec
            spec = Spec() if spec.make_loss().classifies or not spec.linear else spec.replace(share=None)
            source = Source("simulated", scenario=engine.Scenario(outliers=4))
            self.adopt(Workspace(source, spec=spec), "opening the simulator")
        elif self.history.slot is None:  # a lesson's sample becomes the user's own, and is saved
            self.adopt(self.workspace, "opening the simulator")

    # Pins

    def toggle_pin(self) -> bool:
        """Pin the fit as it stands, or unpin it if it is pinned. True if it is pinned afterwards."""
        run = self._rows()
        table, dataset = run.reading.table, run.sample.dataset
        now = replace(
            self.workspace,
            choice=dataset.choice,
            changes=place(self.workspace.changes, table).present,
            group=shown_group(self.workspace, dataset),
        )
        pin = pins.pin_of(now, table.sha256)
        pinned: list[Pin] = [pins.completed(each, pin) for each in now.pins]
        if pin in pinned:
            self.unpin(pinned.index(pin))
            return False
        if len(pinned) >= pins.MOST_PINS:
            raise InputError(f"{pins.MOST_PINS} fits are pinned already", "too_many_pins")
        self.revise("pinning", pins=(*now.pins, pin))
        return True

    def unpin(self, index: int) -> None:
        self.revise("unpinning", pins=tuple(pin for i, pin in enumerate(self.workspace.pins) if i != index))

    def return_to_pin(self, index: int) -> None:
        self._change_to(pins.workspace_of(self.workspace.pins[index], self.workspace), "return to a pin")

    # Remedies

    @property
    def remedy(self) -> str | None:
        """The words for the remedy of the refusal or the verdict, once there is one."""
        ready = self.refusal or (self.current and self.current.ready)
        if not (ready and self._latest and (remedy := self._remedy())):
            return None
        return remedies.remedy_words(remedy, self._latest.sample.dataset)

    def _remedy(self) -> Mapping[str, Any]:
        return self.refusal.data.get("remedy", {}) if self.refusal else self.answer().verdict.remedy

    def mend(self) -> None:
        """Do what the refusal or the verdict suggests."""
        if isinstance(self.refusal, BadWeights) and self._latest:
            self._exclude_unweighable(self._latest, self.refusal.rows)
        elif remedy := self._remedy():
            self.apply_remedy(remedy)
        else:
            raise self.refusal or InputError("the verdict finds nothing to mend", "nothing_to_do")

    def apply_remedy(self, remedy: Mapping[str, Any]) -> None:
        """Options of the fit, and perhaps a function of x or y, such as {"x": "log10(x)"}."""
        dataset = (self._latest or self._rows()).sample.dataset
        action = f"the remedy, {remedies.remedy_words(remedy, dataset)}"
        self._change_to(remedies.applied(remedy, self.workspace, dataset), action)
        self.playhead.go(None)

    def _exclude_unweighable(self, run: Run, rows: list[int]) -> None:
        if len(rows) > MOST_AT_ONCE:
            raise InputError(f"{len(rows):,} rows have such weights: choose other weights", "too_many_rows")
        dataset = run.sample.dataset
        marks = [Point(run.sample, None, int(dataset.rows[i]), dataset.part(i)).mark for i in rows]
        more = [Exclusion(mark, "its weight is not defined") for mark in marks if mark]
        self.revise("excluding rows", changes=Changes.of(*self.workspace.changes, *more))
