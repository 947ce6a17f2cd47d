"""The files that `reweigh fit` is asked to write."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass

from engine.errors import InputError
from tuiapp.cli.console import Console
from tuiapp.reports.exports import BY_NAME, EXPORTS, Export
from tuiapp.tables.dataset import Dataset
from tuiapp.workspace.state import Workspace

STDOUT = "-"


@dataclass(frozen=True)
class Plan:
    #: Each export by its path.
    exports: dict[str, Export]
    save: str | None
    force: bool

    @classmethod
    def of(cls, options: Namespace) -> "Plan":
        """Faults in the flags are found here, before any time is spent on a fit."""
        paths = options.output or [STDOUT] * bool(options.export)
        if options.export and len(paths) > 1:
            raise InputError("--export takes one --output; without it, each file's suffix gives its kind")
        exports = {path: BY_NAME[options.export] if options.export else _by_suffix(path) for path in paths}
        if STDOUT in exports and options.json:
            raise InputError("--json and --export both print; send the export to a file with -o")
        if STDOUT in exports and exports[STDOUT].binary and sys.stdout and sys.stdout.isatty():
            raise InputError(f"a figure cannot be shown here; write it with -o fit{exports[STDOUT].suffix}")
        return cls(exports, options.save, options.force)

    def carry_out(
        self, render: Callable[[Export], bytes], workspace: Workspace, dataset: Dataset, console: Console
    ) -> bool:
        """Write everything, or if anything is refused nothing. True if standard output was taken."""
        if not self.exports and self.save is None:
            return False
        from tuiapp.workspace import storage

        files = [path for path in (*self.exports, self.save) if path is not None and path != STDOUT]
        try:
            for path in files:
                storage.check_target(path, self.force, workspace.source.files)
        except storage.Exists as error:
            raise InputError(f"{error}; pass --force to replace it") from error
        contents = {path: render(export) for path, export in self.exports.items()}
        for path, content in contents.items():
            if path == STDOUT:
                console.send(content)
            else:
                storage.write_file(path, content, self.force, workspace.source.files)
        if self.save is not None:
            storage.save(self.save, workspace, dataset.table.sha256, self.force)
        return STDOUT in contents


def _by_suffix(path: str) -> Export:
    suffix = os.path.splitext(path)[1].lower()
    for export in EXPORTS:
        if export.suffix.lower() == suffix:
            return export
    known = " ".join(dict.fromkeys(export.suffix for export in EXPORTS))
    raise InputError(
        f"cannot tell what to write to {path}: name it with --export, or end it in one of {known}"
    )
