"""The one table of commands, behind the bindings, the footer, the palette, the help and the manual."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from textual.binding import Binding

from tuiapp.commands import exporting, files, fitting, looking, points
from tuiapp.drawing.text import Line, hints
from tuiapp.lessons.catalogue import TITLES
from tuiapp.screens.dashboard import Dashboard
from tuiapp.screens.dialogs import Item
from tuiapp.screens.help import Help
from tuiapp.screens.palette import Palette
from tuiapp.screens.points import role_items
from tuiapp.session.fields import DEGREE, DELTA, LAM, LOSS, PENALTY, Field
from tuiapp.session.workers import FITTING, STUDYING
from tuiapp.views.catalogue import HOME
from tuiapp.widgets.settings import NUDGES

Action = Callable[[Dashboard], object]
Rank = int | Callable[[Dashboard], int]
_ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_SHOWN = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn", "comma": ","}
#: How many seconds a key that was typed ahead waits for a fit or a table, and for a file to be read.
_FOR_A_FIT, _FOR_A_FILE = 3.0, 30.0
_MAIN_KEYS = 13


@dataclass(frozen=True)
class Command:
    title: str
    #: What each key does. Keys that differ only in direction share a command.
    keys: dict[str, Action]
    #: How the keys are written, where listing them all would be clumsy. The palette leaves these out.
    written: str = ""
    #: Its word in the footer, if it has one. Of the commands that matter just now, the footer and the help's
    #: first page keep those of lowest `rank`.
    word: str = ""
    rank: Rank = 0
    matters: Action = lambda _: False
    #: Other words by which the palette finds it.
    words: str = ""
    #: Whether it would come too early: typed ahead, it then waits.
    early: Action = lambda _: False

    @property
    def label(self) -> str:
        return self.written or " ".join(map(key_name, self.keys))

    def rank_in(self, dashboard: Dashboard) -> int:
        return self.rank(dashboard) if callable(self.rank) else self.rank

    def hinted(self, word: str, rank: Rank, matters: Action = lambda _: True) -> "Command":
        return replace(self, word=word, rank=rank, matters=matters)


def key_name(key: str) -> str:
    if key.startswith("ctrl+"):
        return "^" + key[5:].upper()
    return _SHOWN.get(key, key if len(key) == 1 else key.title())


def _one(keys: str, title: str, action: Action, words: str = "", early: Action = lambda _: False) -> Command:
    return Command(title, dict.fromkeys(keys.split(), action), words=words, early=early)


def _arrows(act: Callable[..., None], prefix: str = "") -> dict[str, Action]:
    return {prefix + key: partial(act, across=across, down=down) for key, (across, down) in _ARROWS.items()}


def _nudges(field: Field) -> list[Command]:
    down, up = NUDGES[field]
    return [
        _one(down, f"Lower {field.label}", partial(fitting.nudge, field=field, by=-1)),
        _one("+ =" if up == "+" else up, f"Raise {field.label}", partial(fitting.nudge, field=field, by=1)),
    ]


#: The views that have a key of their own.
VIEW_KEYS = {"summary": "i", "losses": "c", "pins": "T", "readback": "b", "groups": "g"}


def _view(name: str, title: str) -> Command:
    return _one(VIEW_KEYS[name], title, partial(looking.toggle_view, name=name))


def _move(dashboard: Dashboard, across: int, down: int) -> None:
    dashboard.pane.move(across, down)


def _pan(dashboard: Dashboard, across: int, down: int) -> None:
    dashboard.plot.pan(across / 4, -down / 4)


def _fitting(dashboard: Dashboard) -> bool:
    return FITTING in dashboard.session.tasks.current


def _tabulating(dashboard: Dashboard) -> bool:
    """The view's table has yet to get its rows."""
    working = _fitting(dashboard) or STUDYING in dashboard.session.tasks.current
    return working and dashboard.pane is dashboard.table and dashboard.state.content.table is None


def _stepping(dashboard: Dashboard) -> bool:
    return bool(dashboard.session.steps) and dashboard.view.steps() and dashboard.panes["log"].has_content()


def _has_points(dashboard: Dashboard) -> bool:
    return "weights" in dashboard.order and not dashboard.guide


def _has_settings(dashboard: Dashboard) -> bool:
    return "settings" in dashboard.order


def _has_delta(dashboard: Dashboard) -> bool:
    return _has_settings(dashboard) and DELTA.applies(dashboard.session)


def _has_samples(dashboard: Dashboard) -> bool:
    run = dashboard.session.run
    return (
        bool(run and (run.sample.dataset.unknowns or run.sample.dataset.qcs)) and dashboard.view.name == HOME
    )


def _has_groups(dashboard: Dashboard) -> bool:
    return bool(dashboard.session.run and dashboard.session.run.sample.dataset.group_names)


def _has_columns(dashboard: Dashboard) -> bool:
    session = dashboard.session
    is_own_file = session.table is not None and not (dashboard.guide or session.workspace.source.scenario)
    return is_own_file and dashboard.view.name == HOME


def _columns_rank(dashboard: Dashboard) -> int:
    """On a narrow footer only where the file has more columns of numbers or times than a y and an x."""
    table = dashboard.session.table
    usable = sum(each.kind != "text" and not each.is_index for each in table.columns) if table else 0
    return 3 if usable > 2 else 4


def _help(dashboard: Dashboard) -> None:
    here = [c for c in COMMANDS if c.matters(dashboard) and "?" not in c.keys]
    main = sorted(here, key=lambda command: command.rank_in(dashboard))[
        : _MAIN_KEYS - len(dashboard.view.own_keys())
    ]
    own = [(key_name(key.key), key.title) for key in dashboard.view.own_keys()]
    groups = {name: [(c.label, c.title) for c in group] for name, group in GROUPS.items()}
    dashboard.ask(Help(dashboard.pen, [*own, *((c.label, c.title) for c in here if c in main)], groups))


def palette_items(dashboard: Dashboard) -> list[Item]:
    def in_view(action: Callable[[], object]) -> None:
        dashboard.view_changed()
        action()

    session = dashboard.session
    items = [
        Item(key.title, partial(in_view, key.action), key_name(key.key)) for key in dashboard.view.own_keys()
    ]
    for command in COMMANDS:
        key, action = next(iter(command.keys.items()))
        if not command.written and key not in VIEW_KEYS.values():
            items.append(Item(command.title, partial(action, dashboard), key_name(key), command.words))
    items += [replace(item, text=f"View: {item.text}") for item in looking.view_items(dashboard, VIEW_KEYS)]
    items += [*fitting.setting_items(dashboard), *exporting.export_items(dashboard, "Export: ")]
    if any(notice.kind == "absent_marks" for notice in session.notices):
        items.append(
            Item("Forget the marks of absent rows", session.forget_absent, words="exclusions missing")
        )
    if session.cursor is not None:
        items += role_items(session, session.point())
    items.append(
        Item(
            "Choose a test file for sweeps", partial(files.open_test, dashboard), words="held-out validation"
        )
    )
    for name, title in TITLES.items():
        items.append(
            Item(
                f"Lesson {name}: {title}",
                partial(looking.begin_lesson, dashboard, name),
                words="learn tutorial",
            )
        )
    return items


def _palette(dashboard: Dashboard) -> None:
    def run(item: Item) -> None:
        with dashboard.acting():
            item.run()

    dashboard.ask(Palette(dashboard.pen, palette_items(dashboard), run))


GROUPS: dict[str, list[Command]] = {
    "Step": [
        _one("n ]", "Next iteration", partial(looking.step, by=1), "step").hinted("next", 1, _stepping),
        _one("p [", "Previous iteration", partial(looking.step, by=-1), "step back").hinted(
            "back", 2, _stepping
        ),
        _one("space", "Play or pause", lambda d: d.session.playhead.toggle(), "animate").hinted(
            "play", 4, _stepping
        ),
        _one("r home", "Go to the start", lambda d: d.session.playhead.go(0), "reset").hinted(
            "restart", 2, _stepping
        ),
        _one("e end", "Go to the end", lambda d: d.session.playhead.go(None), "converge").hinted(
            "end", 8, _stepping
        ),
        _one("f", "Play faster", partial(looking.change_speed, by=1), "speed"),
        _one("F", "Play slower", partial(looking.change_speed, by=-1), "speed"),
        _one("a", "Textbook or accelerated log", lambda d: d.session.toggle_accelerated()),
    ],
    "Set": [
        _one("o", "Next loss", partial(fitting.nudge, field=LOSS, by=1)).hinted("", 4, _has_settings),
        _one("O", "Previous loss", partial(fitting.nudge, field=LOSS, by=-1)),
        *(command.hinted("", 4, _has_delta) for command in _nudges(DELTA)),
        *_nudges(LAM),
        *_nudges(DEGREE),
        _one("d", "Type δ", lambda d: d.edit(DELTA)),
        _one("L", "Type λ", lambda d: d.edit(LAM)),
        _one("D", "Type the degree", lambda d: d.edit(DEGREE)),
        _one("K", "Next kind of penalty", partial(fitting.nudge, field=PENALTY, by=1)),
        _one("m", "Mend what the verdict names", fitting.mend, "fix remedy advice", _fitting).hinted(
            "", 1, lambda d: d.session.remedy
        ),
        _one("u", "Undo", lambda d: d.session.undo()).hinted("undo", 6, lambda d: d.session.history.past),
        _one("U ctrl+r", "Redo", lambda d: d.session.redo()),
    ],
    "Look": [
        _one("v", "Choose a view", partial(looking.choose_view, keys=VIEW_KEYS)).hinted("views", 3),
        _one("t", "Next plot of this view", looking.turn_page, "page", _tabulating).hinted(
            "next plot", 7, lambda d: d.view.pages() > 1
        ),
        _view("summary", "Summary and rows left out").hinted("summary", 6),
        _one("s", "Sweep δ, λ or the degree", fitting.next_sweep, "cross-validation tune").hinted("sweep", 8),
        _view("losses", "Compare all the losses").hinted("compare", 9),
        _one("P", "Pin or unpin this fit", fitting.toggle_pin, "keep compare", _fitting),
        _view("pins", "Table of the pinned fits"),
        _view("readback", "Read back the unknowns").hinted("samples", 2, _has_samples),
        _one("B", "Type a reading to read back", fitting.type_readings, "interpolate inverse concentration"),
        _view("groups", "Table of the groups").hinted("groups", 2, _has_groups),
        _one("}", "Next group", lambda d: d.session.step_group(1)),
        _one("{", "Previous group", lambda d: d.session.step_group(-1)),
    ],
    "Points": [
        _one("!", "Next suspicious point", points.next_suspect, "outlier worst", _fitting).hinted(
            "suspect", 3, _has_points
        ),
        _one("/", "Find a point", points.search, "search row label"),
        _one(
            "x",
            "Exclude or restore it",
            points.toggle_exclusion,
            "point delete remove drop mask",
            _tabulating,
        ).hinted("", 1, lambda d: d.session.cursor is not None),
        _one("X", "Exclude with a reason", points.exclude_with_reason, "point comment", _tabulating),
        Command("Drag it (what-if)", _arrows(points.drag, "shift+"), "Shift+←↑↓→"),
        _one("E", "Edit its place (what-if)", points.place, "point move"),
        _one("A", "Add a point (what-if)", points.add),
        _one("S", "Sort the table", looking.sort, "order", _tabulating),
    ],
    "Plot": [
        _one("I", "Zoom in", lambda d: d.plot.magnify(2)),
        _one("Z", "Zoom out", lambda d: d.plot.magnify(0.5)),
        Command("Pan", _arrows(_pan, "ctrl+"), "Ctrl+←↑↓→"),
        _one("Y", "Trim y to the inliers", looking.trim, "axis range", _fitting),
        _one("y", "Log axes: y, both, x", looking.cycle_logs, "logarithmic scale axis semilog"),
        _one("0", "Reset the axes", looking.reset_axes),
        _one(
            "%", "Show the 95% bands", looking.toggle_bands, "confidence prediction interval error", _fitting
        ),
    ],
    "Data": [
        _one("w", "Write or copy an export", exporting.export, "save", _fitting).hinted("export", 5),
        _one("ctrl+o", "Open a file", files.open_file, "load import").hinted(
            "open", 3, lambda d: d.guide or not d.session.run
        ),
        _one(
            "C",
            "Choose the columns",
            files.choose_columns,
            "response predictor variables expression transform logarithm replicates group by",
        ).hinted("columns", _columns_rank, _has_columns),
        _one("ctrl+s", "Save the workspace to a file", exporting.save_workspace, "session"),
        _one("R", "Resume earlier work", files.resume, "recover restore autosave"),
        _one("M", "Make data in the simulator", fitting.simulate, "simulate synthetic"),
        _one("N", "New simulated sample", fitting.new_sample, "resample", _fitting).hinted(
            "new sample", 2, lambda d: d.session.workspace.source.scenario
        ),
        _one(".", "Next page of the lesson", partial(looking.turn_lesson, by=1)).hinted(
            "next page", 0, lambda d: d.guide
        ),
        _one("comma", "Previous page of the lesson", partial(looking.turn_lesson, by=-1)).hinted(
            "previous", 5, lambda d: d.guide
        ),
    ],
    "Move": [
        Command(
            "Change pane",
            {"tab": partial(looking.cycle_focus, by=1), "shift+tab": partial(looking.cycle_focus, by=-1)},
            "Tab Shift+Tab",
        ).hinted("pane", 6),
        Command(
            "Go to that pane", {key: partial(looking.pick_pane, number=int(key)) for key in "12345"}, "1 to 5"
        ),
        Command(
            "Move within the pane",
            _arrows(_move) | dict(zip("hlkj", _arrows(_move).values(), strict=True)),
            "←↑↓→ hjkl",
            early=_tabulating,
        ),
        Command(
            "Move by ten rows",
            {"pageup": partial(_move, across=0, down=-10), "pagedown": partial(_move, across=0, down=10)},
            "PgUp PgDn",
            early=_tabulating,
        ),
        Command("Edit or adopt the row", {"enter": lambda d: d.pane.enter()}, "Enter", early=_tabulating),
        _one("z", "Pane to full screen", looking.zoom_pane, "zoom maximise").hinted("zoom", 9),
        _one("escape backspace", "Back out, or cancel", looking.back).hinted(
            "back", 0, lambda d: (d.view.name != HOME and not d.guide) or d.zoomed
        ),
        _one(": ctrl+p", "Command palette", _palette).hinted("commands", 5),
        _one("? f1", "Help", _help, "keys shortcuts").hinted("help", 0),
        _one("ctrl+z", "Suspend; fg returns", lambda d: d.app.action_suspend_process(), "shell"),
        _one("q ctrl+c", "Quit", lambda d: d.session.host.leave(), "exit").hinted("quit", 0),
    ],
}
COMMANDS = [command for group in GROUPS.values() for command in group]
BY_KEY = {key: action for command in COMMANDS for key, action in command.keys.items()}
#: Ctrl+Z has priority, so that it works in a dialog too.
BINDINGS = list(
    Binding.make_bindings(Binding(key, f"command({key!r})", priority=key == "ctrl+z") for key in BY_KEY)
)
#: By the name that Textual gives the key.
_COMMAND_OF = {
    binding.key: command
    for command in COMMANDS
    for binding in Binding.make_bindings(Binding(key, "") for key in command.keys)
}


def patience(dashboard: Dashboard, key: str) -> float:
    """How long a key may wait for work that it depends on, such as a file whose columns must be asked for."""
    command, session = _COMMAND_OF.get(key), dashboard.session
    if dashboard.app.screen is not dashboard or key in ("q", "ctrl+c", "ctrl+z"):
        return 0
    run, workspace = session.run, session.workspace
    is_open = (
        run and run.steps and (run.asked.source, run.asked.choice) == (workspace.source, workspace.choice)
    )
    if _fitting(dashboard) and not is_open:
        return _FOR_A_FILE if session.table is None else _FOR_A_FIT
    return _FOR_A_FIT if command and command.early(dashboard) else 0


def footer(dashboard: Dashboard, width: int) -> Line:
    """The keys that matter here, as many as fit."""
    offered = [(key_name(key.key), key.word, 1) for key in dashboard.view.own_keys()]
    offered += [
        (key_name(next(iter(c.keys))), c.word, c.rank_in(dashboard))
        for c in COMMANDS
        if c.word and c.matters(dashboard)
    ]
    kept: set[str] = set()
    for key, word, _ in sorted(offered, key=lambda each: each[2]):
        width -= dashboard.pen.width([(f"{key} {word}  ", "")])
        if width >= -2:
            kept.add(key)
    return hints((key, word) for key, word, _ in offered if key in kept)
