"""Saving the user's work as it is made, and offering earlier work on the same data."""

import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from engine import InputError
from tuiapp.workspace.autosave import AutosaveFolder
from tuiapp.workspace.descriptions import change_words, summary
from tuiapp.workspace.formats import Saved
from tuiapp.workspace.state import Changes, Workspace

#: An offer spells out this many of its changes.
MOST_DETAILS = 6


@dataclass(frozen=True)
class Offer:
    """Earlier work that can be resumed."""

    workspace: Workspace
    #: Its settings, counts and time. No two offers have the same.
    title: str
    #: The rows that it changes, with their reasons.
    detail: str
    data_changed: bool


class Autosave:
    """`keep` and `offers` are for the interface's thread, and `flush` for any."""

    def __init__(self) -> None:
        self._folders: dict[str, AutosaveFolder] = {}
        #: The latest state of each of this dashboard's slots, by folder and slot.
        self._latest: dict[tuple[str, str], Saved] = {}
        self._written: dict[tuple[str, str], Saved] = {}
        self._lock = threading.Lock()
        self._when = datetime.now().astimezone()
        self._offered: tuple[object, list[Offer]] = None, []

    def _folder(self, key: str) -> AutosaveFolder:
        return self._folders.get(key) or self._folders.setdefault(key, AutosaveFolder(key))

    def holds(self, key: str, slot: str) -> bool:
        return (key, slot) in self._latest

    def keep(self, key: str, slot: str, workspace: Workspace, sha256: str) -> None:
        # The newer copy in a slot is told by its time, which must rise even if the clock is put back.
        self._when = max(datetime.now().astimezone(), self._when + timedelta(microseconds=1))
        self._latest = self._latest | {(key, slot): Saved(workspace, sha256, self._when)}

    def flush(self) -> None:
        """Write what has changed. Raises InputError if any of it could not be, and tries again next time."""
        failure = None
        with self._lock:
            for (key, slot), saved in self._latest.items():
                if self._written.get((key, slot)) is saved:
                    continue
                first = not any(key == other for other, _ in self._written)
                try:
                    self._folder(key).write(slot, saved)
                except InputError as error:
                    failure = error
                    continue
                self._written[key, slot] = saved
                if first:
                    with suppress(OSError):
                        self._folder(key).prune()
        if failure:
            raise failure

    def faults(self, key: str) -> list[str]:
        """What is wrong with the copies that cannot be offered."""
        return self._folder(key).read()[1]

    def offers(self, key: str, slot: str | None, now: Workspace, sha256: str | None) -> list[Offer]:
        """The work in every other slot, this dashboard's too, newest first and without repeats."""
        slots = self._folder(key).read(but=slot)[0]
        slots |= {
            own: saved for (folder, own), saved in self._latest.items() if folder == key and own != slot
        }
        question = slots, now, sha256
        if self._offered[0] != question:
            self._offered = question, _offers(list(slots.values()), now, sha256)
        return self._offered[1]


def _offers(found: list[Saved], now: Workspace, sha256: str | None) -> list[Offer]:
    seen, titles, offers = {_content(now, now)}, Counter[str](), []
    for saved in sorted(found, key=lambda saved: saved.when, reverse=True):
        # The same file may have been named by another path.
        workspace = replace(saved.workspace, source=replace(saved.workspace.source, path=now.source.path))
        if (content := _content(workspace, now)) in seen:
            continue
        seen.add(content)
        title = f"{summary(workspace)} ({saved.when.day} {saved.when:%b %H:%M:%S})"
        titles[title] += 1
        if titles[title] > 1:
            title += f" #{titles[title]}"
        changes = list(workspace.changes)
        details = [change_words(change) for change in changes[:MOST_DETAILS]]
        if len(changes) > MOST_DETAILS:
            details.append(f"and {len(changes) - MOST_DETAILS:,} more")
        changed = (
            workspace.source.scenario is None and sha256 is not None and saved.sha256 not in ("", sha256)
        )
        offers.append(Offer(workspace, title, "; ".join(details), changed))
    return offers


def _content(workspace: Workspace, now: Workspace) -> object:
    """What makes an offer worth having: not its lines, nor columns that were left to be found."""
    choice = replace(
        workspace.choice, y=workspace.choice.y or now.choice.y, x=workspace.choice.x or now.choice.x
    )
    rest = replace(workspace, choice=choice, changes=Changes(), pins=(), group=None)
    return rest, frozenset(workspace.decisions().items())
