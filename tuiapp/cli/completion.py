"""Shell completion, generated from the parsers."""

from argparse import ArgumentParser

import shtab

from tuiapp.cli import parsers
from tuiapp.reports.plain import to_ascii


def script(shell: str) -> str:
    root = ArgumentParser(prog="reweigh")
    parsers.dashboard(root, with_file=False)
    commands, every = root.add_subparsers(), [root]
    for name, (summary, add_arguments) in parsers.COMMANDS.items():
        every.append(commands.add_parser(name, help=to_ascii(summary)))
        add_arguments(every[-1])
    for parser in every:
        for action in parser._actions:
            if action.metavar == parsers.FILE:
                action.complete = shtab.FILE  # type: ignore[attr-defined]
    return _with_files(shtab.complete(root, shell), shell)


def _with_files(text: str, shell: str) -> str:
    """The first word may be a file as well as a command, which argparse has no way to say."""
    if shell == "bash":
        return f"{text}\n_shtab_reweigh_pos_0_COMPGEN={shtab.FILE['bash']}"
    if shell == "fish":
        return f"{text}\ncomplete -c reweigh -n _shtab_reweigh_using -F"
    return text.replace("': :_shtab_reweigh_commands'", "': :{_shtab_reweigh_commands; _files}'")
