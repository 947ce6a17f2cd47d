"""The one table of exports, behind the dashboard's menu and the command line's flags.

Listing them imports no numpy: each renderer is loaded when it is used.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from engine.errors import InputError

if TYPE_CHECKING:
    from tuiapp.reports.analysis import Analysis
    from tuiapp.reports.groups import GroupResult


@dataclass(frozen=True)
class Export:
    name: str
    title: str
    suffix: str
    #: The renderers of one fit and of all groups, as `module.function` in this package.
    one: str
    every: str | None = None
    binary: bool = False

    def render(self, analysis: Analysis) -> bytes:
        """Raises InputError, with the reason, where this export does not exist for this fit."""
        analysis.require_answer()
        return _call(self.one, analysis, *[self.name] * self.binary)

    def render_groups(self, results: Sequence[GroupResult]) -> bytes:
        if self.every is None:
            raise InputError(f"the {self.name} export is of one fit: choose a group with --group")
        fitted = [result.analysis for result in results if result.analysis]
        if not fitted:
            raise InputError(f"no group could be fitted; in {results[0].name}, {results[0].error}")
        return _call(self.every, results, fitted[0])


def _call(renderer: str, *arguments: Any) -> bytes:
    module, function = renderer.rsplit(".", 1)
    content: str | bytes = getattr(import_module(f"tuiapp.reports.{module}"), function)(*arguments)
    if isinstance(content, bytes):
        return content
    # A file name that is not UTF-8 keeps its own bytes.
    return (content.removesuffix("\n") + "\n").encode(errors="surrogateescape")


EXPORTS = (
    Export("csv", "Points with fitted values and weights", ".csv", "points.points_csv", "points.group_csv"),
    Export("json", "The fit as JSON", ".json", "json_output.fit_json", "json_output.group_json"),
    Export("png", "Figure as PNG", ".png", "figure.figure", binary=True),
    Export("svg", "Figure as SVG", ".svg", "figure.figure", binary=True),
    Export("pdf", "Figure as PDF", ".pdf", "figure.figure", binary=True),
    Export("report", "Markdown report", ".md", "markdown.report", "markdown.group_report"),
    Export("command", "The reweigh fit command", ".sh", "command.fit_command", "command.group_command"),
    Export("python", "Python, with Reweigh's engine", ".py", "codegen.python.with_engine"),
    Export("sklearn", "Python, with scikit-learn", ".py", "codegen.python.with_sklearn"),
    Export("statsmodels", "Python, with statsmodels", ".py", "codegen.python.with_statsmodels"),
    Export("r", "R", ".R", "codegen.r.linear_script"),
)
BY_NAME = {export.name: export for export in EXPORTS}
