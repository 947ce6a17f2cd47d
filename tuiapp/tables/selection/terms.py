"""What one -x or -y means: a column, or an expression of columns."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from engine import InputError
from tuiapp.tables.phrases import clean
from tuiapp.tables.table import Column, Table

if TYPE_CHECKING:
    from engine import Expression, Floats

# Unlike "Conc (mg/L)", these are found in no ordinary name of a column.
_ONLY_IN_EXPRESSIONS = re.compile(r"`|\*|\^|\b(?:exp|ln|log(?:2|10)?|sqrt|factor)\(|^1 ?/")
_UNIT = re.compile(r"\s*(?:\([^()]*\)|\[[^\[\]]*\])$")


class Part(NamedTuple):
    """One multiplicand of a term: a factor, a column of numbers, or an expression of such columns."""

    text: str
    #: The column for each name of the expression, or the one column where there is no expression.
    columns: tuple[Column, ...]
    expression: "Expression | None" = None
    is_factor: bool = False


@dataclass(frozen=True, eq=False)
class Term:
    name: str
    parts: tuple[Part, ...]

    @property
    def factors(self) -> list[Column]:
        return [part.columns[0] for part in self.parts if part.is_factor]

    @property
    def numeric(self) -> list[Column]:
        """The columns whose numbers it uses, each once."""
        return list(dict.fromkeys(c for part in self.parts if not part.is_factor for c in part.columns))

    @property
    def column(self) -> Column | None:
        """The column, if the term is nothing more."""
        only = self.parts[0]
        return only.columns[0] if len(self.parts) == 1 and only.expression is None else None

    def evaluate(self, values: "Callable[[Column], Floats]") -> "Floats | None":
        """The product of the parts that are not factors, if there are any. Call it with warnings off."""
        product = None
        for part in self.parts:
            if part.is_factor:
                continue
            if part.expression is None:
                found = values(part.columns[0])
            else:
                named = zip(part.expression.names, map(values, part.columns), strict=True)
                found = part.expression.evaluate(dict(named))
            product = found if product is None else product * found
        return product


def plain_term(column: Column, name: str | None = None) -> Term:
    return Term(name or column.name, (Part(column.name, (column,), is_factor=column.kind == "text"),))


def term_of(table: Table, text: str, *, factors: bool) -> Term:
    """A column's name wins over reading it as an expression. Only a predictor may have `factors`."""
    if column := table.find(text):
        return plain_term(column)
    with proposing_columns(table, text):
        return _expression_term(table, text, factors)


@contextmanager
def proposing_columns(table: Table, text: str) -> Iterator[None]:
    """Around the reading of an expression: a refusal proposes it with its columns in backticks."""
    try:
        yield
    except InputError as error:
        meant = _with_backticks(table, clean(text), 0) or _with_backticks(table, clean(text), re.IGNORECASE)
        if meant is None or (error.kind == "no-column" and table.find(meant.strip("`"))):
            raise  # a name alone needs no backticks, and its refusal lists the columns
        message = f"the column goes in backticks, by its whole name: did you mean {meant!r}?"
        raise InputError(message, error.kind, **error.data) from None


def _with_backticks(table: Table, text: str, flags: int) -> str | None:
    """The text with each column that it names bare, or without its unit, written in full; if that parses."""
    from engine import quoted

    whole = [column.name for column in table.columns]
    stems = [_UNIT.sub("", name) for name in whole]
    spellings: dict[str, str | None] = {}
    for stem, name in zip(stems, whole, strict=True):
        spellings[stem] = None if stem in spellings else name
    spellings |= {name: name for name in whole}
    squeezed = text.replace(" ", "").casefold()
    found = [
        (spelling, name)
        for spelling, name in sorted(spellings.items(), key=lambda pair: -len(pair[0]))
        if name and any(map(str.isalpha, spelling)) and spelling.replace(" ", "").casefold() in squeezed
    ]
    if not found:
        return None
    choices = "|".join(f"({' ?'.join(map(re.escape, spelling.split()))})" for spelling, _ in found)
    meant = re.sub(
        rf"`(?:{choices})`|`[^`]*`|(?<!\w)(?:{choices})(?![\w(])",
        lambda match: quoted(found[(match.lastindex - 1) % len(found)][1]) if match.lastindex else match[0],
        text,
        flags=flags,
    )
    names = names_in(meant)
    return meant if "`" in meant and meant != text and names and all(map(table.find, names)) else None


def _expression_term(table: Table, text: str, factors: bool) -> Term:
    from engine import parse

    meant_as_expression = _ONLY_IN_EXPRESSIONS.search(text) is not None
    try:
        expression = parse(clean(text), factors=factors)
    except InputError:
        if meant_as_expression or _starts_a_formula(table, text):
            raise
        return plain_term(table.column(text))
    if not expression.names or not (meant_as_expression or any(map(table.find, expression.names))):
        return plain_term(table.column(text))
    parts = [_part(table, each) for each in expression.multiplicands()]
    if expression.name is None and not (factors and any(part.is_factor for part in parts)):
        parts = [_part(table, expression)]
    return Term(expression.text, tuple(parts))


def names_in(text: str) -> tuple[str, ...]:
    """The names that the text holds if it is read as an expression."""
    from engine import parse

    try:
        return parse(text, factors=True).names
    except InputError:
        return ()


def _starts_a_formula(table: Table, text: str) -> bool:
    """Whether a column's name is followed by an operator or is inside a call, as in "a +" or "f(a)"."""
    words = re.findall(r"^\W*(\w+) *[-+/]|\w\((\w+)", text)
    return any(table.find(word) for pair in words for word in pair if word)


def _part(table: Table, expression: "Expression") -> Part:
    columns = tuple(map(table.column, expression.names))
    if expression.name is not None:
        is_factor = expression.is_factor or columns[0].kind == "text"
        return Part(columns[0].name, columns, is_factor=is_factor)
    return Part(expression.text, columns, expression)
