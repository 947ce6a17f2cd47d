"""Changing what is fitted: settings, remedies, pins, readings and simulated samples."""

from functools import partial

from engine import InputError
from tuiapp.commands import files
from tuiapp.plots.fits import letter
from tuiapp.screens.dashboard import Dashboard
from tuiapp.screens.dialogs import Item, Prompt
from tuiapp.screens.settings import choices
from tuiapp.session.fields import SIMULATED, Field, all_fields, resample
from tuiapp.tables.numerals import typed_numbers

_SWEPT = ("delta", "lam", "degree")


def nudge(dashboard: Dashboard, field: Field, by: int) -> None:
    field.nudge(dashboard.session, by)


def setting_items(dashboard: Dashboard) -> list[Item]:
    """For the palette: each setting that applies, and each of its values."""
    session, items = dashboard.session, []
    for field in all_fields():
        if field.applies(session):
            words = " ".join([field.name, *field.words, "setting option"])
            items.append(
                Item(f"Set {field.label}", partial(dashboard.edit, field), field.text(session), words)
            )
            label = field.label.capitalize() if field.label.isascii() else field.label
            items += [
                Item(f"{label}: {each.text}", each.run, words=each.words) for each in choices(session, field)
            ]
    return items


def mend(dashboard: Dashboard) -> None:
    """Put the question behind a refusal, or else apply the remedy."""
    refusal = dashboard.session.refusal
    if refusal and (question := files.question(dashboard, refusal)):
        dashboard.ask(question)
    else:
        dashboard.session.mend()


def next_sweep(dashboard: Dashboard) -> None:
    usable = [name for name in _SWEPT if dashboard.session.workspace.spec.uses(name)]
    if not usable:
        raise InputError("this fit has no δ, λ or degree to sweep")
    now = dashboard.view.name
    dashboard.show(usable[(usable.index(now) + 1) % len(usable) if now in usable else 0])


def type_readings(dashboard: Dashboard) -> None:
    def accept(text: str) -> None:
        dashboard.show("readback", readings=tuple(typed_numbers(text)))

    dashboard.ask(Prompt(dashboard.pen, "Read back", "One or more values of y, with spaces between.", accept))


def toggle_pin(dashboard: Dashboard) -> None:
    session = dashboard.session
    if session.toggle_pin():
        name = letter(len(session.workspace.pins) - 1)
        session.say(f"Pinned as {name}. It stays on the plot as you change things; T compares them.")
    else:
        session.say("Unpinned.")


def simulate(dashboard: Dashboard) -> None:
    dashboard.session.simulate()
    dashboard.guide, dashboard.settings.wanted = None, SIMULATED[0]
    dashboard.changed()
    dashboard.go_to("settings")
    dashboard.session.say(
        "Simulated data: ↑↓ reach its rows, noise and outliers, and ←→ change them. N draws again."
    )


def new_sample(dashboard: Dashboard) -> None:
    scenario = dashboard.session.workspace.source.scenario
    if scenario is None:
        raise InputError("only simulated data can be drawn again: M opens the simulator")
    dashboard.scenes.keep_as_ghost()
    resample(dashboard.session, "a new sample", seed=scenario.seed + 1)
