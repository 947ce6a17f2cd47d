"""The one table of exports, behind the dashboard's menu and the command line's flags.

Listing them imports no numpy: each renderer is loaded when it is used.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from engine import InputError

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
    #: A figure. Its renderer is also given the name.
    binary: bool = False
    #: What else people call it.
    words: str = ""
    #: Whether a menu should offer it.
    applies: Callable[[Analysis], bool] = lambda _: True
    #: What follows the data file's name in the name that is offered for it.
    stem: str = "fit"

    def render(self, analysis: Analysis) -> bytes:
        """Raises InputError, with the reason, where this export does not exist for this fit."""
        analysis.require_answer()
        return self._call(self.one, analysis)

    def render_groups(self, results: Sequence[GroupResult]) -> bytes:
        if self.every is None:
            raise InputError(f"the {self.name} export is of one fit, not of all the groups", "one_fit_only")
        fitted = [result.analysis for result in results if result.analysis]
        if not fitted:
            raise InputError(f"no group could be fitted; in {results[0].name}, {results[0].error}", "no_fit")
        return self._call(self.every, results, fitted[0])

    def _call(self, renderer: str, *arguments: Any) -> bytes:
        module, name = renderer.rsplit(".", 1)
        function = getattr(import_module(f"tuiapp.reports.{module}"), name)
        content: str | bytes = function(*arguments, self.name) if self.binary else function(*arguments)
        if isinstance(content, bytes):
            return content
        # A file name that is not UTF-8 keeps its own bytes.
        return (content.removesuffix("\n") + "\n").encode(errors="surrogateescape")


def _is_linear(analysis: Analysis) -> bool:
    return analysis.fit.spec.linear


def _figure(name: str, words: str) -> Export:
    renderers = "figure.figure", "figure.group_figure"
    return Export(
        name, f"Figure as {name.upper()}", f".{name}", *renderers, True, f"picture plot graph {words}"
    )


#: Where several have one suffix, the first is the one that the suffix means.
EXPORTS = (
    Export(
        "csv",
        "Points with fitted values and weights",
        ".csv",
        "points.points_csv",
        "points.group_csv",
        words="excel spreadsheet table residuals",
    ),
    Export(
        "samples",
        "Samples and their results",
        ".csv",
        "samples.samples_csv",
        "samples.group_csv",
        words="excel spreadsheet table unknowns concentrations",
        applies=lambda analysis: analysis.reads_back,
        stem="samples",
    ),
    Export("json", "The fit as JSON", ".json", "json_output.fit_json", "json_output.group_json"),
    _figure("png", "image"),
    _figure("svg", "vector"),
    _figure("pdf", "print"),
    Export("report", "Markdown report", ".md", "markdown.report", "markdown.group_report", words="text"),
    Export(
        "html", "Web page to print and sign", ".html", "html.report", "html.group_report", words="browser"
    ),
    Export(
        "command",
        "The reweigh fit command",
        ".sh",
        "command.fit_command",
        "command.group_command",
        words="shell repeat",
    ),
    Export(
        "python", "Python, with Reweigh's engine", ".py", "codegen.python.with_engine", words="code script"
    ),
    Export(
        "sklearn",
        "Python, with scikit-learn",
        ".py",
        "codegen.python.with_sklearn",
        words="code script",
        applies=_is_linear,
    ),
    Export(
        "statsmodels",
        "Python, with statsmodels",
        ".py",
        "codegen.python.with_statsmodels",
        words="code script",
        applies=_is_linear,
    ),
    Export(
        "scipy",
        "Python, with scipy",
        ".py",
        "codegen.curves.with_scipy",
        words="code script",
        applies=lambda analysis: not _is_linear(analysis),
    ),
    Export("r", "R", ".R", "codegen.curves.with_r", words="code script"),
)
BY_NAME = {export.name: export for export in EXPORTS}
