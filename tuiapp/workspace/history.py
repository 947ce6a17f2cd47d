"""Undo and redo over whole workspaces."""

from dataclasses import dataclass, replace

from tuiapp.workspace.state import Workspace

DEPTH = 500

Entry = tuple[Workspace, str]


@dataclass(frozen=True)
class History:
    """Each entry is a workspace with the name of the action that leads from it, or back to it."""

    now: Workspace
    past: tuple[Entry, ...] = ()
    future: tuple[Entry, ...] = ()

    def after(self, workspace: Workspace, action: str, merge: bool = False) -> "History":
        """With `merge`, a repeat of the last action joins it, so that one undo takes back a whole drag."""
        if workspace == self.now:
            return self
        if merge and self.past and self.past[-1][1] == action:
            return replace(self, now=workspace, future=())
        return History(workspace, (*self.past[1 - DEPTH :], (self.now, action)))

    def undone(self) -> "History":
        workspace, action = self.past[-1]
        return History(workspace, self.past[:-1], (*self.future, (self.now, action)))

    def redone(self) -> "History":
        workspace, action = self.future[-1]
        return History(workspace, (*self.past, (self.now, action)), self.future[:-1])
