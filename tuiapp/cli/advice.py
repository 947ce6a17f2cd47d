"""What to type next, worded from the kind and the data of a refusal or a note."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from engine import CURVES, InputError, Notice, aligned
from tuiapp.tables import phrases
from tuiapp.tables.options import flag

Data = Mapping[str, Any]

#: Advice names this many lines or tables at most.
MOST = 20


def _ambiguous(data: Data) -> str:
    return "pass " + " or ".join(shlex.join([flag(data["field"]), each]) for each in data["choices"][:MOST])


def _header(data: Data) -> str:
    advice = "say which line names the columns with --header-line"
    return f"save the file with semicolons or points, or {advice}" if data.get("split_numbers") else advice


def _no_column(data: Data) -> str:
    ways = []
    if data.get("tables"):
        ways.append("choose another table with --table")
    if data.get("encoding"):
        ways.append(f"it was read as {data['encoding']}, so if they look wrong, name its --encoding")
    return "; ".join(ways)


def _bad_weights(data: Data) -> str:
    other = "give --weights a column" if data["rule"] else "correct it"
    return f"leave out with --exclude {','.join(map(str, data['lines'][:MOST]))}, or {other}"


def _curve_meant(data: Data) -> str:
    near = get_close_matches(data["text"].lower(), CURVES, 1)
    return f"did you mean --model {near[0]}?" if near else ""


def _unused_time(data: Data) -> str:
    responses = " or ".join(shlex.join(["-y", name]) for name in data["responses"])
    advice = f"To fit against time, add {shlex.join(['-x', data['column']])}"
    return f"{advice} with {responses}." if responses else f"{advice}."


def _remedy(remedy: Data) -> str:
    words = [f"{flag(name)} {shlex.quote(str(value))}" for name, value in remedy.items() if value is not None]
    words += [f"without {flag(name)}" for name, value in remedy.items() if value is None]
    return "try " + " ".join(words)


_REFUSALS: dict[str, str | Callable[[Data], str]] = {
    "ambiguous": _ambiguous,
    "bad-weights": _bad_weights,
    "encoding": "name it with --encoding",
    "exists": "pass --force to replace it",
    "formula": _curve_meant,
    "header": _header,
    "need-columns": lambda data: f"name it with -{data['axis']}",
    "no-column": _no_column,
    "no-layout": "give its layout with --layout",
    "no-such-sheet": "name one with --sheet",
    "no-such-table": "give --table a number or part of a title",
    "no_groups": "name their column with --by",
    "no_predictor": "name it with -x",
    "no_read_back": "choose it with -x",
    "no_samples": "give readings with --invert Y",
    "no_start": "give starting values with --guess",
    "one_fit_only": "choose a group with --group",
    "one_predictor": "choose it with -x",
    "roles": "name another column with --role, or pass --role none",
    "rule-needs-x": "choose it with -x",
    "several-tables": "choose one with --table",
    "split-numbers": "if they are two columns, pass --decimal point",
}

_NOTES: dict[str, Callable[[Data], str]] = {
    "dilution": lambda data: (
        f"Add {shlex.join(['--dilution', data['column']])} to multiply the results by it."
    ),
    "encoding": lambda _: "If the names look wrong, name the file's --encoding.",
    "penalised": lambda _: "Add --intervals bootstrap for the spread of a penalised fit.",
    "sheet": lambda _: "Add --sheet to read another sheet.",
    "table": lambda _: "Add --table to read another table.",
    "unused_time": _unused_time,
}


def refusal_lines(error: InputError) -> tuple[str, list[str]]:
    """The message with its advice, and any lines that go under it: a marked formula, or a file's tables."""
    advice = _REFUSALS.get(error.kind, "")
    if callable(advice):
        advice = advice(error.data)
    if error.data.get("remedy"):
        advice = _remedy(error.data["remedy"])
    under: list[str] = []
    if error.kind == "formula":
        text = "".join(character if character.isprintable() else " " for character in error.data["text"])
        under = _marked(text, error.data["position"])
    elif tables := error.data.get("tables"):
        under = [phrases.described(listing) for listing in tables[:MOST]]
        if len(tables) > MOST:
            under.append(f"and {len(tables) - MOST:,} more")
    return f"{error}; {advice}" if advice else str(error), under


def _marked(text: str, position: int) -> list[str]:
    """The formula, or the part of it that fits a line, over a caret."""
    start = max(0, position - 60)
    before = text[start:position]
    # Set flush right under the text before it, the caret allows for wide characters.
    caret = aligned([[before + "^"], ["^"]], left=0)[1]
    return [text[start : start + 76], caret]


def hints(notes: Iterable[str]) -> list[str]:
    """The flags that bear on a report's notes."""
    found = [
        _NOTES[note.kind](note.data) for note in notes if isinstance(note, Notice) and note.kind in _NOTES
    ]
    return list(dict.fromkeys(found))
