"""A saved workspace as versioned JSON. Reading trusts nothing: any fault is an InputError."""

import json
import math
import os
import types
import typing
from dataclasses import asdict, dataclass, is_dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any

from engine.errors import InputError
from engine.spec import Spec
from tuiapp.tables.phrases import clean, shortened
from tuiapp.workspace.state import Exclusion, Workspace

FORMAT, VERSION = "reweigh workspace", 1
MAX_BYTES = 32 * 2**20
#: The fields of a Source that are paths.
_PATHS = ("path", "test")
_KINDS = {str: "text", int: "a whole number", float: "a number"}


@dataclass(frozen=True)
class Saved:
    workspace: Workspace
    #: The hash of the data that the workspace's marks refer to.
    sha256: str
    when: datetime


def encode(saved: Saved, folder: str) -> bytes:
    """Paths are stored both absolute and relative to `folder`, where the result is to be kept."""
    workspace = asdict(saved.workspace)
    source, relative = workspace["source"], {}
    for key in _PATHS:
        if source[key] not in (None, "-"):
            source[key] = os.path.abspath(source[key])
            parent, name = os.path.split(source[key])
            relative[key] = os.path.relpath(os.path.join(os.path.realpath(parent), name), folder)
    record = {"format": FORMAT, "version": VERSION, "when": saved.when.isoformat(), "sha256": saved.sha256}
    record |= {"relative": relative, "workspace": workspace}
    try:
        # numpy's scalars can reach a workspace from a plot's coordinates.
        content = json.dumps(record, indent=1, allow_nan=False, default=lambda scalar: scalar.item()).encode()
    except ValueError:
        raise InputError("the workspace holds a number that is not finite") from None
    _check_size(content)
    return content + b"\n"


def decode(content: bytes, folder: str) -> Saved:
    """The data is looked for first where it lay relative to `folder`, then at its absolute path."""
    _check_size(content)
    try:
        record = json.loads(content)
    except (ValueError, RecursionError):
        raise InputError("it is not JSON, or is cut short") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError("it is not a Reweigh workspace")
    version = _read(int, record.get("version"), "version")
    if version != VERSION:
        raise InputError(f"it has format version {version}, and this Reweigh reads version {VERSION}")
    try:
        when = datetime.fromisoformat(_read(str, record.get("when"), "when")).astimezone()
    except (ValueError, OverflowError, OSError):
        raise InputError("when must be a date and time") from None
    workspace: Workspace = _read(Workspace, record.get("workspace"), "workspace")
    source, relative = workspace.source, record.get("relative", {})
    for key in _object(relative, _PATHS, "relative"):
        nearby: Any = os.path.normpath(os.path.join(folder, _read(str, relative[key], f"relative.{key}")))
        if os.path.exists(nearby):
            source = replace(source, **{key: nearby})
    return Saved(replace(workspace, source=source), _read(str, record.get("sha256"), "sha256"), when)


def _check_size(content: bytes) -> None:
    if len(content) > MAX_BYTES:
        raise InputError(f"a workspace may be at most {MAX_BYTES // 2**20} MiB")


def _read(kind: Any, value: Any, where: str) -> Any:
    """`value` as the annotated type, so that a new field of a workspace needs no code here."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _read(parts[0], value, where)
    if origin is tuple:
        if not isinstance(value, list):
            raise InputError(f"{where} must be a list")
        return tuple(_read(parts[0], item, f"{where}[{i}]") for i, item in enumerate(value))
    if kind is _Scenario:
        from engine.analysis.simulation import Scenario

        kind = Scenario
    if is_dataclass(kind):
        return _record(kind, value, where)
    if type(value) is int and abs(value) < 2**63 and kind in (int, float):
        return kind(value)
    if type(value) is kind and (kind is str or (kind is float and math.isfinite(value))):
        return value
    raise InputError(f"{where} must be {_KINDS[kind]}")


def _record(kind: Any, value: Any, where: str) -> Any:
    hints = _hints(kind)
    given = _object(value, hints, where)
    if kind is Spec:
        return Spec(**given)
    fields = {name: _read(hints[name], item, f"{where}.{name}") for name, item in given.items()}
    if kind is Exclusion and "reason" in fields:
        fields["reason"] = clean(fields["reason"])
    try:
        return kind(**fields)
    except TypeError:
        raise InputError(f"{where} lacks {', '.join(name for name in hints if name not in given)}") from None


def _object(value: Any, keys: typing.Iterable[str], where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where} must be an object")
    if unknown := value.keys() - keys:
        raise InputError(f"{where} has an unknown key, {shortened(min(unknown))}")
    return value


class _Scenario:
    """Stands in for the simulator's record, whose module imports numpy."""


@cache
def _hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind, localns={"Scenario": _Scenario})
