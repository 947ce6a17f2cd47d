"""The folder in which dashboards keep their work on one source.

Each line of work has a slot, which only the dashboard that made it writes to, so no lock is needed. A slot
is two files that are written in turn, so the older is a last good copy.
"""

import hashlib
import os
import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import platformdirs

from engine import InputError
from tuiapp.workspace import storage
from tuiapp.workspace.formats import Saved
from tuiapp.workspace.state import Source, Workspace

_DAY = 86_400
#: Of the slots that hold no decision of their own, the newest ALWAYS are kept, and MOST from the last DAYS.
ALWAYS, MOST, DAYS = 10, 200, 30


def new_slot() -> str:
    return os.urandom(8).hex()


def key_of(source: Source, piped: bytes | None) -> str:
    """The name of the source's folder, which is the same for the same data."""
    if source.scenario is not None:
        return "simulated"
    if source.piped:
        return "piped-" + hashlib.sha256(piped or b"").hexdigest()[:32]
    return hashlib.sha256(os.fsencode(os.path.realpath(source.path))).hexdigest()[:32]


class AutosaveFolder:
    def __init__(self, key: str) -> None:
        self.path = Path(platformdirs.user_state_dir("reweigh"), key)
        self._writes: dict[str, int] = {}
        #: What each file held when it was last read, under its name, inode and time.
        self._read: dict[Hashable, Saved | InputError] = {}

    def write(self, slot: str, saved: Saved) -> None:
        count = self._writes.get(slot, 0)
        try:
            for folder in (self.path.parent, self.path):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            storage.write_saved(self.path / f"{slot}.{count % 2}.json", saved, mode=0o600)
        except (OSError, InputError) as error:
            cause = storage.cause_of(error.__cause__ if isinstance(error.__cause__, OSError) else error)
            message = f"your work is not being saved in {self.path.parent}: {cause}"
            raise InputError(message, "not_saved") from error
        self._writes[slot] = count + 1

    def read(self, but: str | None = None) -> tuple[dict[str, Saved], list[str]]:
        """The newest good copy in each slot, newest first; and what is wrong with the damaged copies."""
        known, copies, faults = self._read, [], []
        fresh: dict[Hashable, Saved | InputError] = {}
        for path, status in self._files():
            if (slot := path.name.partition(".")[0]) in ("", but):
                continue
            version = path.name, status.st_ino, status.st_mtime_ns
            found = fresh[version] = known.get(version) or _loaded(path)
            if isinstance(found, Saved):
                copies.append((slot, found))
            elif path.exists():
                faults.append(found.data["cause"])
        self._read = fresh
        newest: dict[str, Saved] = {}
        for slot, saved in sorted(copies, key=lambda copy: copy[1].when, reverse=True):
            newest.setdefault(slot, saved)
        return newest, faults

    def prune(self) -> None:
        """Clear away old slots, but never the last copy of a decision, nor a file that cannot be read."""
        now, slots = time.time(), self.read()[0]
        kept: list[Workspace] = []
        spare = set()
        for slot, saved in slots.items():
            age = (now - saved.when.timestamp()) / _DAY
            crowded = len(kept) >= (MOST if age < DAYS else ALWAYS)
            # A slot that was written today may belong to a dashboard that is still open.
            if age > 1 and (
                saved.workspace in kept
                or (crowded and any(each.holds_all_of(saved.workspace) for each in kept))
            ):
                spare.add(slot)
            else:
                kept.append(saved.workspace)
        for path, status in self._files():
            is_draft = path.suffix == ".tmp"
            if (is_draft or path.name.partition(".")[0] in spare) and status.st_mtime < now - _DAY:
                path.unlink(missing_ok=True)

    def _files(self) -> list[tuple[Path, os.stat_result]]:
        found = []
        with suppress(OSError):
            for path in self.path.iterdir():
                with suppress(OSError):  # another dashboard has just renamed its draft
                    found.append((path, path.stat()))
        return found


def _loaded(path: Path) -> Saved | InputError:
    try:
        return replace(storage.load(path), path=None)
    except InputError as error:
        return error
