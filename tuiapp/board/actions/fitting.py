"""Changing what is fitted: settings, remedies, pins, groups and simulated samples."""

from dataclasses import replace
from functools import partial

from engine.analysis.simulation import Scenario
from engine.errors import InputError
from tuiapp.board.board import Board
from tuiapp.board.dialogs import Item, Menu, Prompt
from tuiapp.board.notes import remedy_words
from tuiapp.board.panes.settings import SettingsPane
from tuiapp.plots.fits import letter
from tuiapp.session.fields import SIMULATED, Field, resample
from tuiapp.tables.numerals import typed_numbers
from tuiapp.tables.options import BadWeights
from tuiapp.views import VIEWS
from tuiapp.views.sweeps import SWEEPS
from tuiapp.workspace.sample import mark_of
from tuiapp.workspace.state import Exclusion, Pin, Source, Workspace

MOST_PINS, MOST_GHOSTS, MOST_AT_ONCE = 8, 12, 1000


def _settings(board: Board) -> SettingsPane:
    if "settings" not in board.order:
        board.show(board.home)
    board.focus, pane = "settings", board.panes["settings"]
    assert isinstance(pane, SettingsPane)
    return pane


def type_value(board: Board, field: Field) -> None:
    field.require_effect(board.session)
    origin = board.focus
    _settings(board).edit(board, field, origin)


def mend(board: Board) -> None:
    session = board.session
    if isinstance(session.refusal, BadWeights):
        dataset = session.solver.dataset(session.workspace)
        if len(session.refusal.rows) > MOST_AT_ONCE:
            raise InputError(f"{len(session.refusal.rows):,} rows have such weights: choose other weights")
        more = [Exclusion(mark_of(dataset, row), "its weight is not defined") for row in session.refusal.rows]
        session.change(
            "excluding rows",
            changes=replace(session.changes, exclusions=(*session.changes.exclusions, *more)),
        )
        return
    if not (remedy := board.session.answer().verdict.remedy):
        raise InputError("the verdict finds nothing to mend")
    board.session.set(f"the remedy, {remedy_words(remedy)}", **remedy)
    board.session.playhead.go(None)


def toggle_view(board: Board, name: str) -> None:
    board.show(board.home if board.view.name == name else VIEWS[name])


def choose_view(board: Board) -> None:
    board.dialog = Menu("Views", [Item(view.title, partial(board.show, view)) for view in VIEWS.values()])


def next_sweep(board: Board) -> None:
    usable = [view for view in SWEEPS if board.session.workspace.spec.uses(view.name)]
    board.show(usable[(usable.index(board.view) + 1) % len(usable) if board.view in usable else 0])


def type_readings(board: Board) -> None:
    def accept(text: str) -> None:
        board.readings = tuple(typed_numbers(text))
        board.show(VIEWS["readback"])

    board.dialog = Prompt("Read back", "One or more values of y, with spaces between.", accept)


def toggle_pin(board: Board) -> None:
    """In the table of pins, the chosen one is removed."""
    session, pins = board.session, board.session.workspace.pins
    pin = Pin(session.workspace.spec, session.workspace.changes)
    if board.view.name == "pins" and (board.row or 0) < len(pins):
        pin = pins[board.row or 0]
    if pin in pins:
        session.change("unpinning", pins=tuple(each for each in pins if each != pin))
        session.say("Unpinned.")
    elif len(pins) >= MOST_PINS:
        raise InputError(f"{MOST_PINS} fits are pinned already: remove one in their table (T, then P)")
    else:
        session.change("pinning", pins=(*pins, pin))
        session.say(
            f"Pinned as {letter(len(pins))}. It stays on the plot as you change things; T compares them."
        )


def step_group(board: Board, by: int) -> None:
    run = board.session.run
    if run is None or not (names := run.sample.dataset.group_names):
        raise InputError("there are no groups: mark a column with g in the columns (C), or use --by")
    now = board.session.workspace.group
    board.session.change(
        "change of group", True, group=names[((names.index(now) if now in names else 0) + by) % len(names)]
    )


def simulate(board: Board) -> None:
    session = board.session
    if session.workspace.source.scenario is None:
        spec = session.workspace.spec
        spec = Workspace().spec if spec.make_loss().classifies else spec
        session.adopt(
            Workspace(Source("simulated", scenario=Scenario(outliers=4)), spec=spec), "opening the simulator"
        )
    board.guide = None
    _settings(board).field = SIMULATED[0]
    session.say("Simulated data: ↑↓ reach its rows, noise and outliers, and ←→ change them. N draws again.")


def new_sample(board: Board) -> None:
    session, scenario = board.session, board.session.workspace.source.scenario
    if scenario is None:
        raise InputError("only simulated data can be drawn again: M opens the simulator")
    earlier = board.ghosts[1] if board.ghosts[0] == board.ghost_key else ()
    if session.current and session.current.analysis:
        board.ghosts = board.ghost_key, (*earlier, session.current.analysis.fit.function)[-MOST_GHOSTS:]
    resample(session, "a new sample", seed=scenario.seed + 1)
