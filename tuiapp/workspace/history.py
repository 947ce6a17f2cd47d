"""Undo and redo over whole workspaces."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from tuiapp.workspace.state import Workspace

DEPTH = 500


class Entry(NamedTuple):
    workspace: Workspace
    #: The name of the action that leads from this workspace, or back to it.
    action: str
    slot: str | None


@dataclass(frozen=True)
class History:
    now: Workspace
    #: The automatic save that `now` is written to, or None if it is not saved. Undo returns to earlier ones.
    slot: str | None = None
    past: tuple[Entry, ...] = ()
    future: tuple[Entry, ...] = ()

    def after(self, workspace: Workspace, action: str, slot: str | None, merge: bool = False) -> "History":
        """With `merge`, a repeat of the last action joins it, so that one undo takes back a whole drag."""
        if (workspace, slot) == (self.now, self.slot):
            return self
        if merge and slot == self.slot and self.past and self.past[-1].action == action:
            return replace(self, now=workspace, future=())
        return History(workspace, slot, (*self.past[1 - DEPTH :], Entry(self.now, action, self.slot)))

    def undone(self) -> "History":
        workspace, action, slot = self.past[-1]
        return History(workspace, slot, self.past[:-1], (*self.future, Entry(self.now, action, self.slot)))

    def redone(self) -> "History":
        workspace, action, slot = self.future[-1]
        return History(workspace, slot, (*self.past, Entry(self.now, action, self.slot)), self.future[:-1])
