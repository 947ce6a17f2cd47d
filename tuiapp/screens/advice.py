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
    "no-layout": ("m", "choose a layout file"),
    "no_start": ("m", "give a guess"),
    "no_predictor": ("C", "choose the columns"),
    "one_predictor": ("C", "choose the columns"),
    "bad-weights": ("m", "exclude"),
    "no_point": ("!", "most suspicious"),
    "not_saved": ("^S", "save elsewhere"),
    "file_missing": ("^O", "open another"),
}


def advice(about: InputError | Notice) -> list[tuple[str, str]]:
    return [_KEYS[about.kind]] if about.kind in _KEYS else []


def is_question(refusal: InputError) -> bool:
    """Whether the dashboard asks about it unprompted. Other refusals wait for their key."""
    return isinstance(refusal, Ambiguous | NeedColumns) or refusal.kind == "no-layout"


def sentence(error: Exception | str) -> str:
    """A refusal as a sentence. It may begin with one of the user's names, so its case is left alone."""
    return str(error).rstrip(".") + "."
