"""Text to a tree, by recursive descent. Whatever is not in the grammar is refused, with its position.

sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed}
signed  = ("+" | "-") signed | atom ["^" signed]
atom    = number | name | function "(" sum ")" | "factor" "(" name ")" | "(" sum ")"
"""

import math
import re
from typing import NamedTuple

from engine.errors import InputError
from engine.models.expression_tree import Node

MAX_LENGTH = 1000
#: Brackets, signs and powers inside one another. R, which formulas are exported to, stops at 50.
MAX_NESTING = 30
FUNCTIONS = ("exp", "log", "ln", "log10", "log2", "sqrt", "abs", "sin", "cos", "tan", "atan", "tanh")

#: A pattern counts these as letters, which would make x² a new name.
_SUPERSCRIPTS = "¹²³⁰ⁱ⁴⁵⁶⁷⁸⁹⁻ⁿ"
_LETTER = rf"[^\W{_SUPERSCRIPTS}]"
PLAIN_NAME = re.compile(rf"(?!\d){_LETTER}+(?:\.{_LETTER}+)*")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<word>{PLAIN_NAME.pattern})|`(?P<quoted>(?:[^`]|``)+)`|(?P<symbol>\*\*|\S)"
)
#: As columns are often named: T (K).
_WITH_UNIT = re.compile(rf"{PLAIN_NAME.pattern} \([^()`]{{1,20}}\)")
#: Other spellings of the operators, as in a formula pasted from a paper.
_SPELLINGS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/"}
#: What someone who typed one of these probably needs to know.
_ADVICE = {
    "=~": "write only the right-hand side",
    ",": "a decimal takes a point, and a function takes one argument",
    "[]{}": "use round brackets, and put a name that has others in backticks",
    "`": "a name in backticks needs one at each end",
    "'\"": "a name that is not a plain word goes in backticks",
    _SUPERSCRIPTS: "write a power with ^",
}


def refusal(text: str, position: int, reason: str) -> InputError:
    """The refusal of a formula, for a fault at `position`, which counts from 0."""
    shown = repr(text if len(text) <= 80 else text[:77] + "...")
    where = f"at character {position + 1}" if position < len(text) else "at the end"
    return InputError(f"{where} of {shown}: {reason}", kind="formula", text=text, position=position)


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.nesting = text, 0
        self.tokens = [_Token("end", "", len(text))]
        for match in reversed(list(_TOKEN.finditer(text))):
            kind = str(match.lastgroup)
            spelled = _SPELLINGS.get(match[kind], match[kind]) if kind == "symbol" else match[kind]
            self.tokens.append(_Token(kind, spelled, match.start()))

    def take(self, symbols: str) -> _Token | None:
        """The next token, if it is one of these symbols."""
        token = self.tokens[-1]
        return self.tokens.pop() if token.kind == "symbol" and token.text in symbols else None

    def unexpected(self, reason: str) -> InputError:
        token = self.tokens[-1]
        if token.kind == "symbol" and token.text not in "+-*/^()":
            reason = f"{token.text!r} is not part of a formula"
            for symbols, advice in _ADVICE.items():
                if token.text in symbols:
                    reason += f"; {advice}"
        return refusal(self.text, token.position, reason)

    def no_operator(self) -> InputError:
        return self.unexpected("an operator such as * is missing; a name with spaces goes in backticks")

    def whole(self) -> Node:
        root = self.sum()
        if stray := self.take(")"):
            raise refusal(self.text, stray.position, "this ) closes nothing")
        if self.tokens[-1].kind != "end":
            raise self.no_operator()
        return root

    def sum(self) -> Node:
        node = self.product()
        while operator := self.take("+-"):
            node = Node(operator.text, (node, self.product()), position=operator.position)
        return node

    def product(self) -> Node:
        node = self.signed()
        while operator := self.take("*/"):
            node = Node(operator.text, (node, self.signed()), position=operator.position)
        return node

    def signed(self) -> Node:
        if self.nesting > MAX_NESTING:
            raise self.unexpected(f"a formula may be nested at most {MAX_NESTING} deep")
        self.nesting += 1
        if sign := self.take("+-"):
            node = self.signed()
            if sign.text == "-":
                node = Node("neg", (node,), position=sign.position)
        else:
            node = self.atom()
            if power := self.take("^"):
                node = Node("^", (node, self.signed()), position=power.position)
        self.nesting -= 1
        return node

    def atom(self) -> Node:
        if opening := self.take("("):
            return self.bracketed(opening)
        if self.tokens[-1].kind in ("symbol", "end"):
            raise self.unexpected("a number, a name or ( is missing")
        kind, text, position = self.tokens.pop()
        if kind == "number":
            if math.isinf(float(text)):
                raise refusal(self.text, position, f"{text} is too large a number")
            return Node("number", value=float(text), position=position)
        if kind == "quoted":
            return Node("name", name=text.replace("``", "`"), position=position)
        if opening := self.take("("):
            return self.function(text, position, opening)
        return Node("pi", position=position) if text == "pi" else Node("name", name=text, position=position)

    def function(self, name: str, position: int, opening: _Token) -> Node:
        if name not in (*FUNCTIONS, "factor"):
            advice = f"a product needs *, and the functions are {', '.join(FUNCTIONS)}"
            if spaced := _WITH_UNIT.match(self.text, position):
                advice = f"a column's name goes in backticks, as `{spaced[0]}`; {advice}"
            raise refusal(self.text, position, f"{name} is not a function; {advice}")
        inner = self.bracketed(opening)
        if name != "factor":
            return Node("log" if name == "ln" else name, (inner,), position=position)
        if inner.op != "name":
            raise refusal(self.text, position, "factor takes the name of one column")
        return Node("factor", name=inner.name, position=position)

    def bracketed(self, opening: _Token) -> Node:
        inner = self.sum()
        if self.take(")"):
            return inner
        if self.tokens[-1].kind == "end":
            raise refusal(self.text, opening.position, "this ( is never closed")
        raise self.no_operator()


def tree_of(text: str) -> Node:
    if len(text) > MAX_LENGTH:
        raise refusal(text, MAX_LENGTH, f"a formula may have at most {MAX_LENGTH:,} characters")
    return _Parser(text).whole()
