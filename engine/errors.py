"""Refusals and notices. Each has a kind and data, from which an interface words its own advice."""

from typing import Any, Self

#: The reason given where a run ends without an answer.
NOT_CONVERGED = "the fit did not converge"


class InputError(ValueError):
    """The data or the options cannot be used. The message is one line that names the cause."""

    def __init__(self, message: str, kind: str = "input", **data: Any) -> None:
        super().__init__(message)
        self.kind, self.data = kind, data


class Notice(str):
    """A warning or a flag. It is its own sentence, so it prints and serialises as text."""

    kind: str
    data: dict[str, Any]

    def __new__(cls, text: str, kind: str = "note", **data: Any) -> Self:
        notice = super().__new__(cls, text)
        notice.kind, notice.data = kind, data
        return notice
