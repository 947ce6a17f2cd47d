"""Whatever is done, in whatever order, every exclusion that the user did not take back can be got back.

The model knows nothing of slots. It gives each exclusion a reason of its own, and lists those that are owed.
"""

import itertools
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from engine.analysis.verdict import Verdict
from tests.tuiapp.session.headless import opened
from tuiapp.reports.analysis import Analysis
from tuiapp.session.workers import SAVING
from tuiapp.workspace.autosave import AutosaveFolder, key_of
from tuiapp.workspace.state import Source

FILES, ROWS = "ab", range(8)
who, file, number = st.sampled_from([0, 0, 1]), st.sampled_from("aab"), st.integers(0, 20)


class Dashboard:
    """A session, and what its user believes: for each step of undo, the file and its exclusions."""

    def __init__(self, name, path, slow_disk):
        self.user = opened(path, "--watch", "--loss", "l2")
        self.session = self.user.session
        self.file, self.excluded, self.past, self.future = name, {}, [], []
        if slow_disk:  # the worst case for a kill: saving in the background never gets its turn
            start = self.session.tasks.start
            self.session.tasks.start = lambda lane, *rest: lane == SAVING or start(lane, *rest)

    def did(self, file, excluded, by_hand=False):
        self.past.append((self.file, self.excluded, by_hand))
        self.file, self.excluded, self.future = file, excluded, []
        self.user.poll()


def reasons_of(changes):
    return {each.reason.split()[0]: each.reason for each in changes.exclusions}


class Lab(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.folder = self.cleanup.enter_context(tempfile.TemporaryDirectory())
        self.cleanup.enter_context(mock.patch.dict(os.environ, XDG_STATE_HOME=self.folder))
        # The verdict has no bearing on saving, and would take most of the time.
        self.cleanup.enter_context(mock.patch.object(Analysis, "verdict", Verdict("fine", "")))
        self.rows, self.owed, self.count, self.dashboards = {}, set(), itertools.count(), []
        for name in FILES:
            self.write(name, ROWS)

    def path(self, name):
        return str(Path(self.folder, f"{name}.csv"))

    def write(self, name, rows, extra=False):
        lines = ["id,x,y", *(f"{name}{i},{i},{2 * i + i * 7 % 5 / 10}" for i in rows)]
        draft = Path(self.folder, "draft")
        if extra:
            lines = [f"{lines[0]},read", *(f"{line},2027-01-02" for line in lines[1:])]
        draft.write_text("\n".join([*lines, ""]))
        draft.replace(self.path(name))
        self.rows[name] = [f"{name}{i}" for i in rows]

    def settle_debts(self, before, after):
        self.owed = self.owed - (set(before.values()) - set(after.values()))
        self.owed |= set(after.values()) - set(before.values())

    @initialize(slow_disk=st.booleans())
    def start(self, slow_disk):
        self.dashboards = [Dashboard("a", self.path("a"), slow_disk) for _ in range(2)]

    @rule(who=who, place=number, restore=st.booleans())
    def exclude_or_restore(self, who, place, restore):
        at = self.dashboards[who]
        if not (rows := self.rows[at.file]):
            return
        label, after = rows[place % len(rows)], dict(at.excluded)
        point = at.user.point(label)
        if restore and label in after:
            del after[label]
            at.session.toggle_exclusion(point)
        else:
            after[label] = f"{label} {next(self.count)}"
            at.session.exclude(point, after[label])
        self.settle_debts(at.excluded, after)
        at.did(at.file, after, by_hand=True)

    @rule(who=who, name=file)
    def open(self, who, name):
        at = self.dashboards[who]
        at.session.open(self.path(name))
        if name != at.file:
            at.did(name, {})
        at.user.poll()

    @rule(who=who, place=number)
    def resume(self, who, place):
        at = self.dashboards[who]
        if offers := at.session.offers:
            assert len({offer.title for offer in offers}) == len(offers)
            offer = offers[place % len(offers)]
            at.session.resume(offer)
            at.did(at.file, reasons_of(offer.workspace.changes))

    @rule(who=who)
    def change_a_setting(self, who):
        at = self.dashboards[who]
        at.session.set("change of δ", delta=1 + next(self.count))
        at.did(at.file, at.excluded)

    @rule(who=who)
    def pin_or_return_to_the_pin(self, who):
        at, before = self.dashboards[who], self.dashboards[who].session.history
        if pins := at.session.workspace.pins:
            at.session.return_to_pin(0)
        elif self.rows[at.file]:
            at.session.toggle_pin()
        if at.session.history is not before:
            at.did(at.file, reasons_of(pins[0].changes) if pins else at.excluded)

    @rule(who=who, forward=st.sampled_from([False, False, True]))
    def undo_or_redo(self, who, forward):
        at = self.dashboards[who]
        source, target = (at.future, at.past) if forward else (at.past, at.future)
        if source:
            at.session.redo() if forward else at.session.undo()
            name, excluded, by_hand = source.pop()
            target.append((at.file, at.excluded, by_hand))
            if by_hand:
                self.settle_debts(at.excluded, excluded)
            at.file, at.excluded = name, excluded
            at.user.poll()

    @rule(name=file, rows=st.permutations(ROWS), kept=st.sampled_from([0, 3, 5, 8, 8]), extra=st.booleans())
    def rewrite_the_file(self, name, rows, kept, extra):
        self.write(name, rows[:kept], extra)
        for at in self.dashboards:
            at.user.poll()

    @rule(who=who, place=number)
    def exclude_while_the_file_is_half_written(self, who, place):
        name = self.dashboards[who].file
        self.rewrite_the_file(name=name, rows=ROWS[::-1], kept=4, extra=False)
        self.exclude_or_restore(who=who, place=place, restore=False)
        self.rewrite_the_file(name=name, rows=ROWS, kept=8, extra=False)

    @rule(who=who, name=file, slow_disk=st.booleans())
    def kill_and_reopen(self, who, name, slow_disk):
        self.dashboards[who] = Dashboard(name, self.path(name), slow_disk)

    @invariant()
    def each_screen_shows_its_own_exclusions(self):
        for at in self.dashboards:
            if rows := self.rows[at.file]:
                assert at.user.excluded == {label: why for label, why in at.excluded.items() if label in rows}

    @invariant()
    def all_that_is_owed_is_on_disk(self):
        folders = [AutosaveFolder(key_of(Source(self.path(name)), None)) for name in FILES]
        slots = [saved for folder in folders for saved in folder.read()[0].values()]
        assert self.owed <= {each.reason for saved in slots for each in saved.workspace.changes.exclusions}

    def teardown(self):
        """With both killed and the files whole again, resuming puts each reason back on its own row."""
        with self.cleanup:
            found = set()
            for name in FILES:
                self.write(name, ROWS[::-1], extra=True)
                user = opened(self.path(name), "--loss", "l2")
                for offer in user.session.offers:
                    user.session.resume(offer)
                    assert user.excluded == reasons_of(offer.workspace.changes)
                    found |= set(user.excluded.values())
            assert self.owed <= found


TestLab = Lab.TestCase
# Shrinking a failure takes minutes, and thirty steps can be read as they are.
TestLab.settings = settings(
    max_examples=settings().max_examples // 3, stateful_step_count=30, phases=[Phase.generate]
)
