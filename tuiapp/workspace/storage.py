"""Workspaces on disk, and the one writer that every file goes through."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from engine import InputError
from tuiapp.tables.phrases import clean
from tuiapp.workspace.formats import MAX_BYTES, Saved, decode, encode
from tuiapp.workspace.state import Workspace

FilePath = str | os.PathLike[str]
#: A file that is read: its path, "-" for standard input, or its status.
Input = str | os.stat_result


class Exists(InputError):
    """The file is there already, and the user has not agreed to replace it."""


def write_file(
    path: FilePath, content: bytes, overwrite: bool = False, protect: Iterable[Input] = (), mode: int = 0o666
) -> None:
    """Write all of `content` or nothing."""
    target = check_target(path, overwrite, protect)
    try:
        _replace(target, content, mode)
    except OSError as error:
        raise InputError(f"cannot write {clean(os.fspath(path))}: {cause_of(error)}") from error


def check_target(path: FilePath, overwrite: bool, protect: Iterable[Input]) -> str:
    """The real path to write to. The files in `protect` are refused under any of their names."""
    shown = clean(os.fspath(path))
    try:
        target = os.path.realpath(os.path.expanduser(path))
    except ValueError:
        raise InputError(f"cannot write {shown}: it is not a valid name") from None
    if not os.path.isdir(os.path.dirname(target)):
        raise InputError(f"cannot write {shown}: there is no such folder")
    if os.path.exists(target):
        if is_among(target, protect):
            raise InputError(
                f"{shown} is an input, which is never changed; choose another name", "input_file"
            )
        if not os.path.isfile(target):
            raise InputError(f"cannot write {shown}: it is not an ordinary file")
        if not overwrite:
            raise Exists(f"{shown} already exists", "exists")
    if not os.access(os.path.dirname(target), os.W_OK):
        raise InputError(f"cannot write {shown}: its folder is read-only")
    return target


def status_of(file: Input) -> os.stat_result | None:
    """For "-", that of whichever file standard input was redirected from."""
    if not isinstance(file, str):
        return file
    try:
        return os.fstat(0) if file == "-" else os.stat(os.path.expanduser(file))
    except (OSError, ValueError):
        return None


def is_among(file: Input, files: Iterable[Input]) -> bool:
    """Whether it is one of these files, under any name."""
    own = status_of(file)
    return own is not None and any(other and os.path.samestat(own, other) for other in map(status_of, files))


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


def cause_of(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()


def folder_of(path: FilePath) -> str:
    return os.path.dirname(os.path.realpath(os.path.expanduser(path)))


def save(
    path: FilePath, workspace: Workspace, sha256: str, overwrite: bool = True, protect: Iterable[Input] = ()
) -> None:
    write_saved(path, Saved(workspace, sha256, datetime.now().astimezone()), overwrite, protect)


def write_saved(
    path: FilePath, saved: Saved, overwrite: bool = True, protect: Iterable[Input] = (), mode: int = 0o666
) -> None:
    write_file(
        path, encode(saved, folder_of(path)), overwrite, (*saved.workspace.source.files, *protect), mode
    )


def load(path: FilePath) -> Saved:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return replace(decode(file.read(MAX_BYTES + 1), folder_of(path)), path=os.fspath(path))
    except (OSError, ValueError) as error:
        cause = clean(str(error))[:300] if isinstance(error, InputError) else cause_of(error)
        message = f"cannot open the workspace {clean(os.fspath(path))}: {cause}"
        raise InputError(message, "workspace", cause=cause) from error
