"""The flags of each command, made from the tables that define the options. No numpy is imported here."""

import re
from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NoReturn

from engine.digits import aligned
from engine.errors import InputError
from engine.losses import LOSSES
from engine.spec import MAX_DEGREE, PENALTIES, STARTS, TUNABLE, Spec
from tuiapp import __version__
from tuiapp.cli import values
from tuiapp.reports.exports import BY_NAME
from tuiapp.tables.options import ReadOptions, flag

FIRST_LESSON = "huber"
SHELLS = ("bash", "zsh", "fish", "tcsh")
#: The metavar of every argument that names a file, which is how completion knows them.
FILE = "FILE"

#: For each field of Spec: its help, and its metavar or choices.
_MODEL: dict[str, tuple[str, Any]] = {
    "loss": ("one of the losses below", LOSSES.keys()),
    "delta": ("where the loss changes, in y's units; or auto, or cv", "D"),
    "tau": ("the quantile, between 0 and 1", "T"),
    "penalty": (f"{', '.join(PENALTIES)}; --lam alone means ridge", PENALTIES),
    "lam": ("the penalty's strength, or cv; --penalty alone means cv", "L"),
    "l1_ratio": ("the lasso's share of an elastic net", "A"),
    "degree": (f"the highest power of each x, up to {MAX_DEGREE}; or cv", "N"),
    "standardize": ("penalise coefficients in the predictors' own units", None),
    "intercept": ("fit through the origin", None),
    "start": (f"{' or '.join(STARTS)}, in place of the loss's own start", STARTS),
}


class Answered(Exception):
    """The arguments asked only for this text: the help or the version."""


class Parser(ArgumentParser):
    """Raises where argparse would print and exit."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter, **settings)
        # Before Python 3.14, argparse takes -1e-3 for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.removeprefix('argument ')}; see {self.prog} --help")

    def refuse(self, extra: list[str], first: str | None = None) -> None:
        """Words left over, with the flag or the command that was probably meant."""
        if not extra:
            return
        from difflib import get_close_matches

        if first and (near := get_close_matches(first, COMMANDS, 1)):
            self.error(f"there is no command {first} (did you mean {near[0]}?)")
        near = get_close_matches(extra[0].partition("=")[0], self._option_string_actions, 1)
        guess = f" (did you mean {near[0]}?)" if near and extra[0].startswith("--") else ""
        self.error(f"unrecognized arguments: {' '.join(extra)}{guess}")

    def _print_message(self, message: str, file: Any = None) -> NoReturn:
        raise Answered(message)


def parse(words: list[str]) -> tuple[str | None, Namespace]:
    """The command, which is None for the dashboard, and its options. Only the first word can name one."""
    if words and words[0] in COMMANDS:
        summary, add_arguments = COMMANDS[words[0]]
        parser = Parser(prog=f"reweigh {words[0]}", description=f"{summary[0].upper()}{summary[1:]}.")
        add_arguments(parser)
        options, extra = parser.parse_known_args(words[1:])
        parser.refuse(extra)
        return words[0], options
    parser = Parser(prog="reweigh")
    dashboard(parser)
    options, extra = parser.parse_known_args(words)
    if options.file in COMMANDS:
        parser.error(
            f"the command {options.file} must come first, and a file of that name is ./{options.file}"
        )
    parser.refuse(extra, options.file)
    return None, options


def dashboard(parser: ArgumentParser, with_file: bool = True) -> None:
    commands = aligned([(f"  {name}", summary) for name, (summary, _) in COMMANDS.items()], left=2)
    _data(parser, with_file)
    parser.usage = "%(prog)s [FILE] [options]\n       %(prog)s COMMAND ..."
    parser.description = "\n".join(
        [
            "See what a robust, regularised regression is doing, one iteration at a time.",
            "With a FILE it opens the dashboard, and with none the first lesson.",
            "",
            "commands, each with its own --help:",
            *commands,
        ]
    )
    parser.add_argument("--watch", action="store_true", help="refit whenever the file changes")
    parser.add_argument("--version", action="version", version=f"reweigh {__version__}")
    _test(parser)


def _fit(parser: ArgumentParser) -> None:
    _report(parser)
    parser.add_argument(
        "--invert",
        nargs="*",
        action="extend",
        type=values.reading,
        metavar="Y",
        help="read x back from each Y, and for the rows whose x is blank",
    )
    add = parser.add_argument_group("exports").add_argument
    add("--export", type=str.lower, choices=tuple(BY_NAME), metavar="KIND", help=", ".join(BY_NAME))
    add(
        "-o",
        "--output",
        action="append",
        metavar=FILE,
        help="write an export, of the suffix's kind; repeatable",
    )
    add("--save", metavar=FILE, help="write the workspace, for --workspace to open")
    add("--force", action="store_true", help="replace files that exist")


def _steps(parser: ArgumentParser) -> None:
    _report(parser)
    parser.add_argument("--accelerated", action="store_true", help="take the faster road, not textbook IRLS")


def _sweep(parser: ArgumentParser) -> None:
    _report(parser)
    parser.usage = f"%(prog)s FILE --over {'|'.join(TUNABLE)} [options]"
    parser.add_argument("--over", required=True, type=str.lower, choices=TUNABLE, help="the option to vary")
    parser.add_argument(
        "--values", type=values.numbers, metavar="A,B,...", help="default: those that cv tries"
    )
    _test(parser)


def _lesson(parser: ArgumentParser) -> None:
    from tuiapp.lessons.catalogue import TITLES

    parser.add_argument(
        "name", nargs="?", type=str.lower, choices=tuple(TITLES), metavar="NAME", help=", ".join(TITLES)
    )
    _ascii(parser)


def _completion(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=SHELLS, metavar="SHELL", help=", ".join(SHELLS))


COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], None]]] = {
    "fit": ("print or export a fit, and read unknowns back", _fit),
    "steps": ("print each iteration of a fit", _steps),
    "sweep": ("compare fits over a range of δ, λ or degrees", _sweep),
    "lesson": ("open a lesson, or list them", _lesson),
    "completion": ("print a shell's completion script", _completion),
}


def _report(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options]"
    _data(parser)
    parser.add_argument("--json", action="store_true", help="print strict JSON")


def _test(parser: ArgumentParser) -> None:
    parser.add_argument("--test", metavar=FILE, help="held-out rows, for a sweep's test error")


def _ascii(parser: ArgumentParser) -> None:
    parser.add_argument("--ascii", action="store_true", help="write only ASCII characters")


def _data(parser: ArgumentParser, with_file: bool = True) -> None:
    """The flags that make up a workspace."""
    if with_file:
        parser.add_argument("file", nargs="?", metavar=FILE, help="text, .xlsx, .npy or .gz; - reads stdin")
    _ascii(parser)
    parser.add_argument("--workspace", metavar=FILE, help="start from a saved workspace; flags override it")

    add = parser.add_argument_group("columns").add_argument
    add("-y", metavar="COLUMN", help="the response; needed with over two numeric columns")
    add("-x", metavar="COLUMN", action="append", help="a predictor; repeatable")
    add("--weights", metavar="COLUMN", help="prior weights: a column, 1/x or 1/x2")
    add("--by", metavar="COLUMN", help="fit each group of this column on its own")
    add("--group", metavar="NAME", help="with --by, take only this group")
    for option in fields(ReadOptions):
        add(flag(option.name), **option.metadata)

    _model(parser)

    add = parser.add_argument_group(
        "changes to the data (repeatable; the file is never changed)"
    ).add_argument
    add(
        "--exclude", action="extend", type=values.exclusions, metavar="LINE[:REASON]", help="leave out a line"
    )
    add("--move", action="append", type=values.move, metavar="LINE:X,Y", help="what if a row were elsewhere")
    add(
        "--add",
        action="append",
        type=values.addition,
        metavar="[GROUP:]X,Y",
        help="what if a point were added",
    )


def _model(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    for option in fields(Spec):
        name = option.name
        text, shape = _MODEL.get(name, ("", None))
        if option.default is True:
            add(flag(f"no_{name}"), dest=name, action="store_false", default=SUPPRESS, help=text)
            continue
        if option.default and option.default != "none":
            text += f" (default: {option.default})"
        kind: Any = {"metavar": shape} if isinstance(shape, str) else {"choices": shape, "metavar": "NAME"}
        add(flag(name), type=str.lower, default=SUPPRESS, help=text, **kind)
    losses = aligned([(f"  {name}", loss.summary) for name, loss in LOSSES.items()], left=2)
    parser.epilog = "\n".join(["losses:", *losses])
