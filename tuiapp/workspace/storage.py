"""Workspaces on disk, named or saved automatically, and the one writer that every file goes through."""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from engine.errors import InputError
from tuiapp.tables.phrases import clean
from tuiapp.workspace.formats import MAX_BYTES, Saved, decode, encode
from tuiapp.workspace.state import Source, Workspace

__all__ = ["Autosave", "Exists", "Saved", "check_target", "load", "save", "write_file"]

FilePath = str | os.PathLike[str]

_DAY = 86_400
#: For each source, the newest ALWAYS distinct workspaces are kept, and up to MOST within the last DAYS.
ALWAYS, MOST, DAYS = 10, 200, 30


class Exists(InputError):
    """The file is there already, and the user has not agreed to replace it."""


def write_file(
    path: FilePath, content: bytes, overwrite: bool = False, protect: Iterable[str] = (), mode: int = 0o666
) -> None:
    """Write all of `content` or nothing."""
    target = check_target(path, overwrite, protect)
    try:
        _replace(target, content, mode)
    except OSError as error:
        raise InputError(f"cannot write {clean(os.fspath(path))}: {_cause(error)}") from error


def check_target(path: FilePath, overwrite: bool, protect: Iterable[str]) -> str:
    """The real path to write to. The files in `protect` are refused under any of their names."""
    shown = clean(os.fspath(path))
    try:
        target = os.path.realpath(os.path.expanduser(path))
    except ValueError:
        raise InputError(f"cannot write {shown}: it is not a valid name") from None
    if not os.path.isdir(os.path.dirname(target)):
        raise InputError(f"cannot write {shown}: there is no such folder")
    if os.path.exists(target):
        if any(_is_same_file(kept, target) for kept in protect):
            raise InputError(
                f"{shown} is an input, which is never changed; choose another name", "input_file"
            )
        if not os.path.isfile(target):
            raise InputError(f"cannot write {shown}: it is not an ordinary file")
        if not overwrite:
            raise Exists(f"{shown} already exists", "exists")
    return target


def _is_same_file(source: str, target: str) -> bool:
    """A source of "-" is whichever file was redirected to standard input, if any."""
    try:
        status = os.fstat(0) if source == "-" else os.stat(os.path.expanduser(source))
        return os.path.samestat(status, os.stat(target))
    except (OSError, ValueError):
        return False


def _replace(target: str, content: bytes, mode: int) -> None:
    folder = os.path.dirname(target)
    draft = os.path.join(folder, f".reweigh-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(OSError):
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        with suppress(OSError):
            os.unlink(draft)
    # The new name survives a power cut only once its folder is flushed, which not every file system allows.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()


def _folder_of(path: FilePath) -> str:
    return os.path.dirname(os.path.realpath(os.path.expanduser(path)))


def save(
    path: FilePath, workspace: Workspace, sha256: str, overwrite: bool = True, mode: int = 0o666
) -> None:
    content = encode(Saved(workspace, sha256, datetime.now().astimezone()), _folder_of(path))
    write_file(path, content, overwrite, workspace.source.files, mode)


def load(path: FilePath) -> Saved:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return replace(decode(file.read(MAX_BYTES + 1), _folder_of(path)), path=os.fspath(path))
    except (OSError, ValueError) as error:
        cause = clean(str(error))[:300] if isinstance(error, InputError) else _cause(error)
        raise InputError(f"cannot open the workspace {clean(os.fspath(path))}: {cause}") from error


class Autosave:
    """One dashboard's running record of its work on one source.

    It writes two files of its own in turn, so the older is a last good copy, and no lock is needed.
    """

    def __init__(self, source: Source, sha256: str) -> None:
        import hashlib

        import platformdirs

        if source.scenario is not None:
            key = "simulated"
        elif source.path == "-":
            key = f"piped-{sha256[:32]}"
        else:
            key = hashlib.sha256(os.fsencode(os.path.realpath(source.path))).hexdigest()[:32]
        self.source = source
        self.folder = Path(platformdirs.user_state_dir("reweigh"), key)
        #: The damaged copies that the last call of `offers` came across.
        self.problems: list[str] = []
        self._name = os.urandom(8).hex()
        self._writes = 0

    def offers(self) -> list[Saved]:
        """Other dashboards' work on this source, newest first, without repeats."""
        found, self.problems = self._others()
        distinct: dict[Workspace, Saved] = {}
        for saved, _ in found:
            distinct.setdefault(saved.workspace, saved)
        return list(distinct.values())

    def write(self, workspace: Workspace, sha256: str) -> None:
        try:
            for folder in (self.folder.parent, self.folder):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            save(self.folder / f"{self._name}.{self._writes % 2}.json", workspace, sha256, mode=0o600)
        except (OSError, InputError) as error:
            cause = _cause(error.__cause__ if isinstance(error.__cause__, OSError) else error)
            raise InputError(f"your work is not being saved in {self.folder.parent}: {cause}") from error
        self._writes += 1
        if self._writes == 1:
            with suppress(OSError):
                self._prune()

    def _others(self) -> tuple[list[tuple[Saved, str]], list[str]]:
        """The newest good copy of each other writer, with that writer's name; and the faults met."""
        copies, problems = [], []
        for path in self._files():
            writer = path.name.partition(".")[0]
            if writer in ("", self._name):
                continue
            try:
                saved = load(path)
            except InputError as error:
                problems.append(f"A saved copy was passed over: {str(error).partition('.json: ')[2]}.")
                continue
            # The same file may have been named by another path.
            source = replace(saved.workspace.source, path=self.source.path)
            copies.append((replace(saved, workspace=replace(saved.workspace, source=source)), writer))
        newest: dict[str, Saved] = {}
        for saved, writer in sorted(copies, key=lambda copy: copy[0].when, reverse=True):
            newest.setdefault(writer, saved)
        return [(saved, writer) for writer, saved in newest.items()], problems

    def _files(self) -> list[Path]:
        try:
            return sorted(self.folder.iterdir())
        except OSError:
            return []

    def _prune(self) -> None:
        """Repeats and unreadable files wait a while: their writer may be running, or a newer Reweigh."""
        now = time.time()
        seen: set[Workspace] = set()
        keep = {self._name: True}
        for place, (saved, writer) in enumerate(self._others()[0]):
            age = (now - saved.when.timestamp()) / _DAY
            if saved.workspace in seen:
                keep[writer] = age < 1 and place < MOST
            else:
                keep[writer] = len(seen) < (MOST if age < DAYS else ALWAYS)
            seen.add(saved.workspace)
        for path in self._files():
            if not keep.get(path.name.partition(".")[0], now - path.stat().st_mtime < DAYS * _DAY):
                path.unlink()
