"""The one table of commands, behind the keys, the footer, the palette, the help and the manual's key page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from engine.losses import LOSSES
from tuiapp.board.actions import files, fitting, looking, points
from tuiapp.board.board import Board
from tuiapp.board.dialogs import Item, Menu, Pager
from tuiapp.board.panes.settings import NUDGES
from tuiapp.drawing.text import Line, Pen
from tuiapp.lessons import guide
from tuiapp.lessons.catalogue import TITLES
from tuiapp.session.fields import DEGREE, DELTA, LAM, LOSS, PENALTY, Field
from tuiapp.views import VIEWS

Action = Callable[[Board], object]
_ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_SHOWN = {
    "space": "Space",
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "left": "←",
    "right": "→",
    "up": "↑",
    "down": "↓",
}


@dataclass(frozen=True)
class Command:
    title: str
    #: What each key does. Keys that differ only in direction share a command.
    keys: dict[str, Action]
    #: How the keys are written, where listing them all would be clumsy.
    written: str = ""
    #: Its word in the footer. The footer keeps those of lowest `rank` that fit.
    word: str = ""
    rank: int = 0
    when: Callable[[Board], object] = lambda _: True

    @property
    def label(self) -> str:
        return self.written or " ".join(map(key_name, self.keys))


def key_name(key: str) -> str:
    if key.startswith("ctrl+"):
        return "^" + key[5:].upper()
    return _SHOWN.get(key, key if len(key) == 1 else key.title())


def _one(
    keys: str, title: str, action: Action, word: str = "", rank: int = 0, when: Action = lambda _: True
) -> Command:
    return Command(title, dict.fromkeys(keys.split(), action), "", word, rank, when)


def _arrows(prefix: str, act: Callable[[Board, int, int], None]) -> dict[str, Action]:
    return {prefix + key: lambda board, way=way: act(board, *way) for key, way in _ARROWS.items()}  # type: ignore[misc]


def _nudges(field: Field) -> list[Command]:
    down, up = NUDGES[field]
    return [
        _one(down, f"Lower {field.label}", lambda board: field.nudge(board.session, -1)),
        _one(up + " =" * (up == "+"), f"Raise {field.label}", lambda board: field.nudge(board.session, 1)),
    ]


def _move(board: Board, across: int, down: int) -> None:
    board.panes[board.focus].move(board, across, down)


def _speed(board: Board, by: int) -> None:
    board.session.playhead.hurry(by)
    board.session.say(f"Playing at {board.session.playhead.speed:g} iterations a second.")


def _view(
    key: str, name: str, title: str, word: str = "", rank: int = 0, when: Action = lambda _: True
) -> Command:
    return _one(key, title, partial(fitting.toggle_view, name=name), word, rank, when)


def _has(what: str) -> Action:
    return lambda board: board.session.run and getattr(board.session.run.sample.dataset, what)


def _stepping(board: Board) -> bool:
    return "log" in board.order


def _help(board: Board) -> None:
    board.dialog = Pager("Keys", help_lines)


def _palette(board: Board) -> None:
    items = [
        Item(command.title, partial(action, board), key_name(key))
        for command in COMMANDS
        if not command.written
        for key, action in list(command.keys.items())[:1]
    ]
    items += [Item(f"View: {view.title}", partial(board.show, view)) for view in VIEWS.values()]
    items += [
        Item(f"Loss: {name}, {loss.summary}", partial(LOSS.set, board.session, name))
        for name, loss in LOSSES.items()
    ]
    items += [
        Item(f"Lesson {name}: {title}", partial(guide.begin, board, name)) for name, title in TITLES.items()
    ]
    items.append(Item("Choose a test file for sweeps", partial(files.open_test, board)))
    board.dialog = Menu("Commands", items)


def _leave(board: Board) -> None:
    if not looking.back(board) and board.guide:
        board.guide = None
        board.session.say("The lesson is closed, and its data stays. Ctrl+O opens a file of your own.")


GROUPS: dict[str, list[Command]] = {
    "Step": [
        _one("n ]", "Next iteration", lambda board: board.session.playhead.step(1), "next", 1, _stepping),
        _one(
            "p [", "Previous iteration", lambda board: board.session.playhead.step(-1), "back", 1, _stepping
        ),
        _one("space", "Play or pause", lambda board: board.session.playhead.toggle(), "play", 1, _stepping),
        _one(
            "r home", "Go to the start", lambda board: board.session.playhead.go(0), "restart", 2, _stepping
        ),
        _one("e end", "Go to the end", lambda board: board.session.playhead.go(None), "end", 5, _stepping),
        _one("f", "Play faster", partial(_speed, by=1)),
        _one("F", "Play slower", partial(_speed, by=-1)),
        _one("a", "Textbook or accelerated log", lambda board: board.session.toggle_road()),
    ],
    "Set": [
        _one("o", "Next loss", lambda board: LOSS.nudge(board.session, 1)),
        _one("O", "Previous loss", lambda board: LOSS.nudge(board.session, -1)),
        *_nudges(DELTA),
        *_nudges(LAM),
        *_nudges(DEGREE),
        _one("d", "Type δ", partial(fitting.type_value, field=DELTA)),
        _one("L", "Type λ", partial(fitting.type_value, field=LAM)),
        _one("D", "Type the degree", partial(fitting.type_value, field=DEGREE)),
        _one("K", "Next kind of penalty", lambda board: PENALTY.nudge(board.session, 1)),
        _one("m", "Mend what the verdict names", fitting.mend),
        _one(
            "u",
            "Undo",
            lambda board: board.session.undo(),
            "undo",
            7,
            lambda board: board.session.history.past,
        ),
        _one("U ctrl+r", "Redo", lambda board: board.session.redo()),
    ],
    "Look": [
        _one("v", "Choose a view", fitting.choose_view, "views", 3),
        _one("t", "Next plot of this view", looking.turn_page, "next plot", 2, lambda b: b.view.preview),
        _view("i", "summary", "Summary and rows left out", "summary", 6),
        _one("s", "Sweep δ, λ or the degree", fitting.next_sweep, "sweep", 5),
        _view("c", "losses", "Compare all the losses", "compare", 8),
        _one(
            "P",
            "Pin or unpin this fit",
            fitting.toggle_pin,
            "unpin",
            2,
            lambda board: board.view.name == "pins",
        ),
        _view("T", "pins", "Table of the pinned fits"),
        _view("b", "readback", "Read back the unknowns", "read back", 2, _has("unknowns")),
        _one("B", "Type a reading to read back", fitting.type_readings),
        _view("g", "groups", "Table of the groups", "groups", 2, _has("group_names")),
        _one("}", "Next group", partial(fitting.step_group, by=1)),
        _one("{", "Previous group", partial(fitting.step_group, by=-1)),
    ],
    "Points": [
        _one("!", "Next suspicious point", points.next_suspect, "suspect", 4, _stepping),
        _one("/", "Find a point", points.search),
        _one("x", "Exclude or restore it", points.toggle_exclusion),
        _one("X", "Exclude with a reason", points.exclude_with_reason),
        Command("Drag it (what-if)", _arrows("shift+", lambda b, x, y: points.drag(b, x, -y)), "Shift+←↑↓→"),
        _one("E", "Edit its place (what-if)", points.place),
        _one("A", "Add a point (what-if)", points.add),
        _one(
            "S",
            "Sort the table",
            lambda board: board.panes["grid" if board.view.grid else "weights"].sort(board),
        ),
    ],
    "Plot": [
        _one("I", "Zoom in", partial(looking.magnify, factor=2)),
        _one("Z", "Zoom out", partial(looking.magnify, factor=0.5)),
        Command("Pan", _arrows("ctrl+", lambda board, x, y: looking.pan(board, x / 4, -y / 4)), "Ctrl+←↑↓→"),
        _one("Y", "Trim y to the inliers", looking.trim),
        _one("y", "Log axes: y, both, x", looking.cycle_logs),
        _one("0", "Reset the axes", looking.reset),
        _one("%", "Show the 95% bands", looking.toggle_bands),
    ],
    "Data": [
        _one("w", "Write or copy an export", files.export, "export", 4),
        _one("ctrl+o", "Open a file", files.open_file, "open", 3, lambda board: board.guide),
        _one("C", "Choose the columns", files.choose_columns),
        _one("ctrl+s", "Save the workspace to a file", files.save_workspace),
        _one("R", "Resume earlier work", files.resume),
        _one("M", "Make data in the simulator", fitting.simulate),
        _one(
            "N",
            "New simulated sample",
            fitting.new_sample,
            "new sample",
            2,
            lambda b: b.session.workspace.source.scenario,
        ),
        _one(".", "Next page of the lesson", lambda board: guide.turn(board, 1)),
        _one(",", "Previous page of the lesson", lambda board: guide.turn(board, -1)),
    ],
    "Move": [
        Command(
            "Change pane",
            {"tab": partial(looking.cycle_focus, by=1), "shift+tab": partial(looking.cycle_focus, by=-1)},
            "Tab Shift+Tab",
            "pane",
            6,
        ),
        Command("Go to that pane", {key: partial(looking.pick_pane, key=key) for key in "12345"}, "1 to 5"),
        Command(
            "Move within the pane",
            _arrows("", _move) | dict(zip("hlkj", _arrows("", _move).values(), strict=True)),
            "←↑↓→ hjkl",
        ),
        Command(
            "Move by ten rows",
            {"pageup": partial(_move, across=0, down=-10), "pagedown": partial(_move, across=0, down=10)},
            "PgUp PgDn",
        ),
        Command(
            "Edit or adopt the row",
            {"enter": lambda board: board.panes[board.focus].enter(board)},
            "Enter",
            "type",
            2,
            lambda board: board.focus == "settings",
        ),
        _one("z", "Pane to full screen", looking.zoom_pane, "zoom", 7),
        _one(
            "escape backspace",
            "Back out, or cancel",
            _leave,
            "back",
            0,
            lambda b: b.view is not b.home or b.zoomed,
        ),
        _one(": ctrl+p", "Command palette", _palette, "commands", 9),
        _one("? f1", "Help", _help, "help", 0),
        _one("q ctrl+c", "Quit", lambda board: board.session.host.leave(), "quit", 0),
    ],
}
COMMANDS = [command for group in GROUPS.values() for command in group]
BY_KEY = {key: action for command in COMMANDS for key, action in command.keys.items()}


def footer(board: Board, width: int) -> list[tuple[str, str]]:
    """The keys that matter here, as many as fit."""
    offered = [(key_name(next(iter(c.keys))), c.word, c.rank) for c in COMMANDS if c.word and c.when(board)]
    kept: set[str] = set()
    for key, word, _ in sorted(offered, key=lambda each: each[2]):
        if (width := width - len(key) - len(word) - 3) >= -2:
            kept.add(key)
    return [(key, word) for key, word, _ in offered if key in kept]


def help_lines(pen: Pen, width: int) -> list[Line]:
    """The groups, in as many columns as fit."""
    count = max(1, width // 38)
    columns: list[list[Line]] = [[] for _ in range(count)]
    for name, group in GROUPS.items():
        size = max(pen.width([(command.label, "")]) for command in group)
        lines = [[(f" {pen.pad(command.label, size)} ", "key"), (command.title, "")] for command in group]
        min(columns, key=len).extend([[(f" {name}", "bold")], *lines, []])
    return [
        [span for column in columns for span in pen.fit(column[i] if i < len(column) else [], width // count)]
        for i in range(max(map(len, columns)) - 1)
    ]
