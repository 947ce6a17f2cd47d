"""The dialogs about one point: what can be done with it, the reason for excluding it, and its place."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from engine import InputError, brief
from tuiapp.drawing.text import Pen
from tuiapp.screens.dialogs import Item, Menu, Prompt
from tuiapp.session.editing import Point
from tuiapp.session.session import Session
from tuiapp.tables.numerals import typed_numbers
from tuiapp.tables.phrases import shortened
from tuiapp.workspace.sample import Sample

_ROLES = {
    "standard": "Make it a standard: it is fitted",
    "qc": "Make it a QC: it is read back and judged, not fitted",
    "blank": "Make it a blank: it is not fitted",
    "unknown": "Make it an unknown: it is read back",
    None: "Give it the role that the file gives it",
}
_MOST_NAMES = 12


def role_items(session: Session, point: Point) -> list[Item]:
    return [
        Item(text, partial(session.set_role, point, role), words="role type sample control")
        for role, text in _ROLES.items()
    ]


def point_menu(session: Session, pen: Pen, point: Point) -> Menu:
    def give_reason() -> None:
        menu.app.call_later(menu.app.push_screen, reason_prompt(session, pen, point))

    items = [
        Item(
            "Restore it" if session.is_excluded(point) else "Exclude it",
            partial(session.toggle_exclusion, point),
            "x",
        ),
        Item("Exclude it with a reason", give_reason, "X"),
        *role_items(session, point),
    ]
    menu = Menu(pen, f"Row {point.number} {point.part}".strip(), items)
    return menu


def reading_menu(
    session: Session, pen: Pen, points: Sequence[Point], verb: str, act: Callable[[Point], None]
) -> Menu:
    """Asks which of a sample's readings is meant. It opens on one that is excluded, if there is one."""
    dataset = points[0].sample.dataset
    by_place = {(each.row, each.part): each for each in points[0].sample.measurements}
    readings = [by_place[point.row or 0, point.part] for point in points]
    excluded, items = [session.is_excluded(point) for point in points], []
    for point, each, is_out in zip(points, readings, excluded, strict=True):
        value = "unusable" if math.isnan(each.y) else brief(each.reading, 10)
        name = f"Row {point.number} {point.part}".strip()
        text = f"{name}, line {each.line}: {shortened(dataset.y_units.name)} {value}"
        items.append(Item(text, partial(act, point), "excluded" if is_out else ""))
    title = f"{verb} which reading of {shortened(readings[0].sample)}?"
    return Menu(pen, title, items, at=excluded.index(True) if any(excluded) else 0)


def reason_prompt(session: Session, pen: Pen, point: Point) -> Prompt:
    hint = "Why? The reason goes into the report."
    reason = "" if point.index is None else point.sample.reason(point.index)
    return Prompt(pen, f"Exclude row {point.number}", hint, partial(session.exclude, point), reason)


def place_prompt(session: Session, pen: Pen, sample: Sample, point: Point | None) -> Prompt:
    """Asks where to move the point, or with none where to add one."""
    dataset = sample.dataset
    names = [*([dataset.x_units.name] if dataset.x_units else dataset.names), dataset.y_units.name]
    put: Callable[[tuple[float, ...], float], None] = partial(session.move, point) if point else session.add

    def accept(text: str) -> None:
        if point and not text:
            session.put_back(point)
            return
        values = typed_numbers(text)
        if len(values) != len(names):
            raise InputError(
                f"give {len(names)} numbers with spaces between them: {', '.join(names[:_MOST_NAMES])}"
            )
        put(tuple(values[:-1]), values[-1])

    hint = f"{' '.join(names[:_MOST_NAMES])}, with spaces between. The file is not changed."
    if point is None:
        return Prompt(pen, "Add a point (a what-if)", hint, accept)
    x, y = session.position(point)
    now = " ".join(brief(value, 10) for value in (*x, y))
    return Prompt(
        pen, f"Move row {point.number} (a what-if)", f"{hint} An empty line puts it back.", accept, now
    )
