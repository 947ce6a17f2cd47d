"""A few words that tell one workspace or pin from another."""

from collections.abc import Mapping
from typing import Any

from engine import OPTIONS, Spec, as_text, brief, counted
from tuiapp.tables.options import Choice
from tuiapp.tables.phrases import listed, shortened
from tuiapp.workspace.state import Change, Edit, Exclusion, Pin, Workspace


def option_words(options: Mapping[str, Any]) -> list[str]:
    """A loss or a model is known by its value alone."""
    words = []
    for name, value in options.items():
        label = OPTIONS[name].label if name in OPTIONS else name
        text = brief(value) if isinstance(value, float) else shortened(as_text(value))
        if name in ("loss", "model", "penalty"):
            words.append(text)
        else:
            words.append(f"no {label}" if value is False else f"{label} {text}")
    return words


def columns_words(choice: Choice) -> str:
    return f"{listed((choice.y, *choice.more_y), 2)} ~ {listed(choice.x, 2) or '…'}"


def _fit_words(spec: Spec, choice: Choice, group: str | None) -> list[str]:
    words = option_words({"loss": spec.loss} | spec.changed())
    if choice.weights:
        words.append(f"weights {shortened(choice.weights)}")
    if group is not None:
        words.append(shortened(f"{choice.by} {group}"))
    return words


def pin_name(pin: Pin, shown: Pin) -> str:
    """Its settings and changes, and whatever else sets its rows apart from those on show."""
    assert pin.choice is not None and shown.choice is not None
    words = _fit_words(pin.spec, pin.choice, pin.group)
    if pin.choice.y and columns_words(pin.choice) != columns_words(shown.choice):
        words.append(columns_words(pin.choice))
    for name, value in vars(pin.options).items():
        if value not in (None, getattr(shown.options, name)):
            words.append(shortened(f"{name.replace('_', ' ')} {value}"))
    if pin.changes.exclusions:
        words.append(f"{len(pin.changes.exclusions):,} excluded")
    if pin.changes.roles:
        words.append(counted(len(pin.changes.roles), "role change"))
    if pin.changes.edits:
        words.append("EDITED")
    if pin.scenario and pin.scenario != shown.scenario:
        words.append("another sample")
    return ", ".join(words)


def summary(workspace: Workspace) -> str:
    words = [columns_words(workspace.choice)] if workspace.choice.y else []
    options = workspace.source.options
    for noun, name in (("sheet", options.sheet), ("table", options.table)):
        if name is not None:
            words.append(shortened(f"{noun} {name}"))
    words += _fit_words(workspace.spec, workspace.choice, workspace.group)
    changes = workspace.changes
    kinds = {
        "exclusion": changes.exclusions,
        "edit": changes.edits,
        "role change": changes.roles,
        "pin": workspace.pins,
    }
    return ", ".join(words + [counted(len(items), noun) for noun, items in kinds.items() if items])


def change_words(change: Change) -> str:
    if isinstance(change, Exclusion):
        where = f"line {change.mark.spelt}"
        return f"{where}: {change.reason}" if change.reason else where
    if isinstance(change, Edit):
        point = ", ".join(brief(value) for value in (*change.x[:2], change.y))
        return f"line {change.mark.spelt} moved to ({point})" if change.mark else f"({point}) added"
    return f"line {change.mark.spelt} as {change.role}"
