"""The dashboard's advice for each kind of refusal and notice: a key, where the command line has a flag."""

from engine import InputError, Notice
from tuiapp.tables.options import Ambiguous, NeedColumns

#: For each kind, a key and what it does.
_KEYS = {
    "need-columns": ("C", "choose the columns"),
    "no-column": ("C", "choose the columns"),
    "rule-needs-x": ("C", "choose the columns"),
    "column-values": ("C", "choose the columns"),
    "roles": ("C", "choose the columns"),
    "ambiguous": ("m", "answer"),
    "several-tables": ("m", "choose a table"),
    "no-such-table": ("m", "choose a table"),
    "no-such-sheet": ("m", "choose a sheet"),
    "encoding": ("m", "name the encoding"),
    "header": ("m", "give the header line"),
    "split-numbers": ("m", "set the decimal mark"),
    "no-layout": ("m", "choose a layout file"),
    "no_start": ("m", "give a guess"),
    "no_predictor": ("C", "choose the columns"),
    "one_predictor": ("C", "choose the columns"),
    "bad-weights": ("m", "exclude"),
    "no_point": ("!", "most suspicious"),
    "not_saved": ("^S", "save elsewhere"),
    "file_missing": ("^O", "open another"),
}
#: Words that begin a message and that nobody would give a column or a parameter as its name.
_OPENING_WORDS = {
    "the",
    "this",
    "that",
    "these",
    "there",
    "it",
    "an",
    "no",
    "only",
    "every",
    "choose",
    "give",
}


def advice(about: InputError | Notice) -> list[tuple[str, str]]:
    return [_KEYS[about.kind]] if about.kind in _KEYS else []


def is_question(refusal: InputError) -> bool:
    """Whether the dashboard asks about it unprompted. Other refusals wait for their key."""
    return isinstance(refusal, Ambiguous | NeedColumns) or refusal.kind == "no-layout"


def sentence(error: Exception | str) -> str:
    """A refusal as a sentence. It may begin with one of the user's names, whose case is left alone."""
    text = str(error)
    return capitalised(text) if text.partition(" ")[0] in _OPENING_WORDS else with_full_stop(text)


def capitalised(text: str) -> str:
    """The program's own words as a sentence. A Greek letter is a symbol, and keeps its case."""
    return with_full_stop(text[:1].upper() + text[1:] if text[:1].isascii() else text)


def with_full_stop(text: str) -> str:
    return text if text.endswith("?") else text.rstrip(".") + "."
