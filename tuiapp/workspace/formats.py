"""A saved workspace as versioned JSON. Reading trusts nothing: any fault is an InputError."""

import json
import math
import os
import types
import typing
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import datetime
from typing import Any

from engine import OPTIONS, InputError, Spec
from tuiapp.tables.phrases import clean, shortened
from tuiapp.workspace.state import Changes, Exclusion, Source, Workspace

FORMAT, VERSION = "reweigh workspace", 2
MAX_BYTES = 32 * 2**20
_KINDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


@dataclass(frozen=True)
class Saved:
    workspace: Workspace
    #: The hash of the data when the workspace was saved.
    sha256: str
    when: datetime
    #: The file that it was read from.
    path: str | None = None


def encode(saved: Saved, folder: str) -> bytes:
    """Paths are stored both absolute and relative to `folder`, where the result is to be kept."""
    absolute = {key: os.path.abspath(path) for key, path in _paths(saved.workspace.source).items()}
    relative = {}
    for key, path in absolute.items():
        parent, name = os.path.split(path)
        relative[key] = os.path.relpath(os.path.join(os.path.realpath(parent), name), folder)
    record = {
        "format": FORMAT,
        "version": VERSION,
        "when": saved.when.isoformat(),
        "sha256": saved.sha256,
        "relative": relative,
        "workspace": _with_paths(saved.workspace, absolute),
    }
    try:
        content = json.dumps(record, indent=1, allow_nan=False, default=_plain).encode()
    except ValueError:
        raise InputError("the workspace holds a number that is not finite") from None
    _check_size(content)
    return content + b"\n"


def _plain(value: Any) -> Any:
    if isinstance(value, Spec):
        # A loss's own parameter is left out until it is set, so that the file opens without that loss.
        own = {option.name for option in fields(Spec)}
        options = value.to_dict().items()
        return {name: each for name, each in options if name in own or each != OPTIONS[name].default}
    if is_dataclass(value):
        return {option.name: getattr(value, option.name) for option in fields(value)}
    return value.item()  # numpy's scalars can reach a workspace from a plot's coordinates


def decode(content: bytes, folder: str) -> Saved:
    """The data is looked for first where it lay relative to `folder`, then at its absolute path."""
    _check_size(content)
    try:
        record = json.loads(content)
    except (ValueError, RecursionError):
        raise InputError("it is not JSON, or is cut short") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError("it is not a Reweigh workspace")
    reader = _Reader()
    version = reader.read(int, record.get("version"), "version")
    if not 1 <= version <= VERSION:
        raise InputError(f"it has format version {version}, and this Reweigh reads 1 to {VERSION}")
    try:
        when = datetime.fromisoformat(reader.read(str, record.get("when"), "when")).astimezone()
    except (ValueError, OverflowError, OSError):
        raise InputError("when must be a date and time") from None
    sha256 = reader.read(str, record.get("sha256"), "sha256")
    workspace: Workspace = reader.read(Workspace, record.get("workspace"), "workspace")
    nearby = {}
    for key, path in _object(record.get("relative", {}), ("path", "test", "layout"), "relative").items():
        path = os.path.normpath(os.path.join(folder, reader.read(str, path, f"relative.{key}")))
        if os.path.exists(path):
            nearby[key] = path
    workspace = _with_paths(workspace, nearby)
    return Saved(_from_version_1(workspace, sha256) if version == 1 else workspace, sha256, when)


def _from_version_1(workspace: Workspace, sha256: str) -> Workspace:
    """Version 1 has a subset of the keys, and two of them meant less.

    Its marks were made by a reader that may have seen other cells, so each is told which data its line is
    true for. Its pins were of whichever rows were on show, and are tied to those that it opens on.
    """

    def dated(changes: Changes) -> Changes:
        return Changes.of(
            *(
                replace(each, mark=replace(each.mark, sha256=sha256)) if each.mark else each
                for each in changes
            )
        )

    source = workspace.source
    shown = {"choice": workspace.choice, "group": workspace.group, "sha256": sha256}
    pins = tuple(
        replace(pin, changes=dated(pin.changes), options=source.options, scenario=source.scenario, **shown)  # type: ignore[arg-type]
        for pin in workspace.pins
    )
    return replace(workspace, changes=dated(workspace.changes), pins=pins)


def _paths(source: Source) -> dict[str, str]:
    paths = {"path": source.path, "test": source.test, "layout": source.options.layout}
    if source.scenario is not None:
        del paths["path"]
    return {key: path for key, path in paths.items() if path is not None and path != "-"}


def _with_paths(workspace: Workspace, paths: dict[str, str]) -> Workspace:
    """The same files under other names. Pins that use the layout file follow it."""
    source = workspace.source
    layout = paths.get("layout", source.options.layout)
    pins = tuple(
        replace(pin, options=replace(pin.options, layout=layout))
        if pin.options.layout == source.options.layout
        else pin
        for pin in workspace.pins
    )
    source = replace(
        source,
        path=paths.get("path", source.path),
        test=paths.get("test", source.test),
        options=replace(source.options, layout=layout),
    )
    return replace(workspace, source=source, pins=pins)


def _check_size(content: bytes) -> None:
    if len(content) > MAX_BYTES:
        raise InputError(f"a workspace may be at most {MAX_BYTES // 2**20} MiB")


class _Scenario:
    """Stands in for the simulator's record, whose module imports numpy."""


class _Reader:
    """Reads JSON values as annotated types, so that a new field of a workspace needs no code here."""

    def __init__(self) -> None:
        self._hints: dict[type, dict[str, Any]] = {}

    def read(self, kind: Any, value: Any, where: str) -> Any:
        origin, parts = typing.get_origin(kind), typing.get_args(kind)
        if origin in (types.UnionType, typing.Union):
            return None if value is None else self.read(parts[0], value, where)
        if origin is tuple:
            if not isinstance(value, list):
                raise InputError(f"{where} must be a list")
            if parts[-1] is not Ellipsis and len(value) != len(parts):
                raise InputError(f"{where} must be a list of {len(parts)}")
            return tuple(self.read(parts[0], item, f"{where}[{i}]") for i, item in enumerate(value))
        if kind is Spec:
            return Spec(**_object(value, OPTIONS, where))
        if kind is _Scenario:
            from engine import Scenario

            kind = Scenario
        if is_dataclass(kind):
            return self._record(kind, value, where)
        if type(value) is int and abs(value) < 2**63 and kind in (int, float):
            return kind(value)
        if type(value) is kind and (kind in (str, bool) or (kind is float and math.isfinite(value))):
            return value
        raise InputError(f"{where} must be {_KINDS[kind]}")

    def _record(self, kind: Any, value: Any, where: str) -> Any:
        if kind not in self._hints:
            self._hints[kind] = typing.get_type_hints(kind, localns={"Scenario": _Scenario})
        hints = self._hints[kind]
        given = _object(value, hints, where)
        parts = {name: self.read(hints[name], item, f"{where}.{name}") for name, item in given.items()}
        if kind is Exclusion and "reason" in parts:
            parts["reason"] = clean(parts["reason"])
        try:
            return kind(**parts)
        except TypeError:
            missing = ", ".join(name for name in hints if name not in given)
            raise InputError(f"{where} lacks {missing}") from None


def _object(value: Any, keys: typing.Iterable[str], where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where} must be an object")
    if unknown := value.keys() - keys:
        raise InputError(f"{where} has an unknown key, {shortened(min(unknown))}")
    return value
