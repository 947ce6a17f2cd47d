"""The flags of each command, made from the tables that define the options. No numpy is imported here."""

import re
from argparse import SUPPRESS, Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NoReturn

from engine import CURVES, LOSSES, OPTIONS, TUNABLE, InputError, aligned
from tuiapp import __version__
from tuiapp.cli import values
from tuiapp.reports.exports import BY_NAME
from tuiapp.tables.options import NO_DILUTION, NO_ROLES, ROLES, ReadOptions, flag
from tuiapp.workspace.state import LOG_AXES

FIRST_LESSON = "huber"
SHELLS = ("bash", "zsh", "fish", "tcsh")
#: The metavar of every argument that names a file, which is how completion knows them.
FILE = "FILE"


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


class InOrder(Action):
    """Flags that share one list, as (long flag, value) in the order given."""

    def __call__(self, _: ArgumentParser, options: Namespace, value: Any, flag: str | None = None) -> None:
        setattr(options, self.dest, [*(getattr(options, self.dest) or ()), (self.option_strings[-1], value)])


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
    add(
        "--export",
        dest="outputs",
        action=InOrder,
        type=str.lower,
        choices=tuple(BY_NAME),
        metavar="KIND",
        help=f"the kind of the next -o, or with none to print: {', '.join(BY_NAME)}",
    )
    add(
        "-o",
        "--output",
        dest="outputs",
        action=InOrder,
        metavar=FILE,
        help="write an export, of the suffix's kind; repeatable",
    )
    add("--save", metavar=FILE, help="write the workspace, for --workspace to open")
    add("--force", action="store_true", help="replace files that exist")


def _steps(parser: ArgumentParser) -> None:
    _report(parser)
    parser.add_argument(
        "--accelerated", action="store_true", help="take accelerated steps, not textbook IRLS"
    )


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
        parser.add_argument("file", nargs="?", metavar=FILE, help="text, a workbook, .npy or .gz; - is stdin")
    _ascii(parser)
    parser.add_argument("--workspace", metavar=FILE, help="start from a saved workspace; flags override it")
    parser.add_argument(
        "--log",
        dest="log_axes",
        type=str.lower,
        choices=tuple(LOG_AXES),
        help="log axes, in plots and figures",
    )
    _columns(parser)
    add = parser.add_argument_group("reading the file").add_argument
    for option in fields(ReadOptions):
        add(flag(option.name), **option.metadata)
    _model(parser)
    _calibration_run(parser)
    _changes(parser)


def _columns(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        'columns (-x and -y also take expressions, such as "log10(dose)")'
    ).add_argument
    add("-y", metavar="COLUMN", action="append", help="the response; repeat it for replicates side by side")
    add("-x", metavar="COLUMN", action="append", help="a predictor; repeatable")
    rules = ", ".join(["1/x", "1/x2", *OPTIONS["weights"].words])
    add("--weights", metavar="COLUMN", action="append", help=f"prior weights: a column, or {rules}")
    add("--by", metavar="COLUMN", help="fit each group of this column on its own")
    add("--group", metavar="NAME", help="with --by, take only this group")


def _model(parser: ArgumentParser) -> None:
    """The engine checks the values. `--weights` is among the columns, since it can name one."""
    add = parser.add_argument_group("model").add_argument
    for name, option in OPTIONS.items():
        if name == "weights":
            continue
        text = option.help.replace("%", "%%")
        if option.default is True:
            add(flag(f"no_{name}"), dest=name, action="store_false", default=SUPPRESS, help=f"do not {text}")
        elif option.default is False:
            add(flag(name), action="store_true", default=SUPPRESS, help=text)
        else:
            if option.default and option.default != "none":
                text += f" (default: {option.default})"
            only_words = option.words and option.limits is None and option.parse is None
            kind: Any = {"choices": option.words, "type": str.lower} if only_words else {}
            metavar = option.metavar or ("NAME" if only_words else "VALUE")
            add(flag(name), default=SUPPRESS, help=text, metavar=metavar.replace("…", "..."), **kind)
    losses = aligned([(f"  {name}", loss.summary) for name, loss in LOSSES.items()], left=2)
    curves = aligned([(f"  {name}", curve.summary) for name, curve in CURVES.items()], left=2)
    parser.epilog = "\n".join(["losses:", *losses, "", "named curves:", *curves])


def _calibration_run(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("a calibration run").add_argument
    add("--role", metavar="COLUMN", help=f"the column that says {', '.join(ROLES)}; or {NO_ROLES}")
    add("--sample", metavar="COLUMN", help="the column of labels that replicates share")
    add("--dilution", metavar="COLUMN", help=f"the column of dilution factors; or {NO_DILUTION}")
    add("--accept", metavar="P[,LOWEST]", help="judge the run: recoveries within P%%, as 15,20")


def _changes(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "changes to the data (repeatable; the file is never changed)",
        "A LINE of several points is narrowed as 12@rep2, and a well is named as B3.",
    )
    for name, grammar, metavar, text in (
        ("--exclude", values.exclusions, "LINE[:REASON]", "leave out a line"),
        ("--set-role", values.role_changes, "LINE:ROLE", "give a line another role"),
        ("--move", values.move, "LINE:X,Y", "what if a row were elsewhere"),
        ("--add", values.addition, "[GROUP:]X,Y", "what if a point were added"),
    ):
        group.add_argument(name, dest="changes", action="extend", type=grammar, metavar=metavar, help=text)
