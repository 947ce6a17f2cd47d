"""The files that `reweigh fit` is asked to write."""

import os
import stat
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass

from engine import InputError
from tuiapp.cli.console import Console
from tuiapp.reports.exports import BY_NAME, EXPORTS, Export
from tuiapp.tables.phrases import clean
from tuiapp.workspace import storage
from tuiapp.workspace.formats import Saved
from tuiapp.workspace.state import Workspace

STDOUT = "-"


@dataclass(frozen=True)
class Plan:
    #: Each export by its path.
    exports: dict[str, Export]
    save: str | None
    force: bool
    inputs: tuple[str, ...]

    @classmethod
    def of(cls, options: Namespace, inputs: tuple[str, ...]) -> "Plan":
        """Faults in the flags are found here, before any time is spent on a fit.

        No output may be one of the `inputs`, but that `--save` may bring the workspace file up to date.
        """
        outputs = _outputs(options.outputs or [])
        paths = [path for path, _ in outputs]
        if paths.count(STDOUT) > 1:
            raise InputError("only one export can be printed; send the others to files with -o")
        if options.save == STDOUT:
            raise InputError("--save needs the name of a file")
        data = tuple(path for path in inputs if path != options.workspace)
        files = [path for path in paths if path != STDOUT]
        for path in files:
            storage.check_target(path, True, inputs)
        exports = {path: BY_NAME[kind] if kind else _by_suffix(path) for path, kind in outputs}
        if STDOUT in exports and options.json:
            raise InputError("--json and --export both print; send the export to a file with -o")
        if STDOUT in exports and exports[STDOUT].binary and sys.stdout and sys.stdout.isatty():
            raise InputError(f"a figure cannot be shown here; write it with -o fit{exports[STDOUT].suffix}")
        if options.save is not None:
            files.append(options.save)
        _refuse_clashes(files, data)
        for path in files:
            storage.check_target(path, options.force, data)
        return cls(exports, options.save, options.force, inputs)

    def carry_out(
        self, render: Callable[[Export], bytes], workspace: Workspace, sha256: str, console: Console
    ) -> bool:
        """Write everything, or if anything is refused nothing. True if standard output was taken."""
        contents = {path: render(export) for path, export in self.exports.items()}
        if self.save is not None:
            storage.save(self.save, workspace, sha256, self.force)
        for path, content in contents.items():
            if path == STDOUT:
                console.send(content)
            else:
                storage.write_file(path, content, self.force, self.inputs)
        return STDOUT in contents


def _outputs(flags: list[tuple[str, str]]) -> list[tuple[str, str | None]]:
    """Each path, with the kind that the `--export` before it names. With one of each, any order will do."""
    kinds = [value for flag, value in flags if flag == "--export"]
    paths = [value for flag, value in flags if flag != "--export"]
    if len(kinds) == 1 and len(paths) <= 1:
        return [(paths[0] if paths else STDOUT, kinds[0])]
    outputs: list[tuple[str, str | None]] = []
    kind = None
    for flag, value in flags:
        if flag != "--export":
            outputs.append((value, kind))
            kind = None
        elif kind is None:
            kind = value
        else:
            break
    if kind is not None:
        raise InputError(f"--export {kind} needs its own -o FILE after it, as there are several outputs")
    return outputs


def _refuse_clashes(paths: list[str], inputs: tuple[str, ...]) -> None:
    """Two outputs under any names, standard output among them, must not be one file."""
    printed = _redirected_output()
    taken: dict[str, str] = {}
    for path in paths:
        target = storage.check_target(path, True, inputs)
        if target in taken or storage.is_among(target, taken):
            raise InputError(f"{clean(path)} is named for two outputs; give each its own file", "clash")
        if printed and storage.is_among(target, [printed]):
            raise InputError(
                f"{clean(path)} is also where standard output goes; choose another name", "clash"
            )
        taken[target] = path


def inputs_of(workspace: Workspace, saved: Saved | None) -> tuple[str, ...]:
    """The files that are read; and the saved workspace's own data, even where a flag replaces it."""
    if saved is None or saved.path is None:
        return workspace.source.files
    return (*workspace.source.files, *saved.workspace.source.files, saved.path)


def refuse_printing_to(inputs: tuple[str, ...]) -> None:
    """As `>> data.csv` would."""
    if (printed := _redirected_output()) and storage.is_among(printed, inputs):
        raise InputError("standard output goes to an input, which is never changed", "input_file")


def _redirected_output() -> os.stat_result | None:
    """The ordinary file that standard output goes to, if it goes to one."""
    try:
        status = os.fstat(1)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _by_suffix(path: str) -> Export:
    suffix = os.path.splitext(path)[1].lower()
    for export in EXPORTS:
        if export.suffix.lower() == suffix:
            return export
    known = " ".join(dict.fromkeys(export.suffix for export in EXPORTS))
    raise InputError(
        f"cannot tell what to write to {path}: name it with --export, or end it in one of {known}"
    )
