"""A verdict's remedy, applied to a workspace. The engine writes x and y where the workspace has columns."""

from collections.abc import Mapping
from typing import Any

from engine import OPTIONS, as_text, brief, operand, parse, quoted
from tuiapp.tables.dataset import Dataset
from tuiapp.workspace.settings import with_options
from tuiapp.workspace.state import Workspace


def named(remedy: Mapping[str, Any], dataset: Dataset) -> dict[str, Any]:
    """The remedy as options: {"x": "log10(x)"} becomes {"x": ("log10(copies)",)}."""
    choice, options = dataset.choice, dict(remedy)

    def spelled(column: str) -> str:
        return quoted(column) if dataset.table.find(column) else parse(column, factors=True).text

    def rewritten(axis: str, column: str) -> str:
        formula: str = remedy[axis]
        return formula.replace(f"({axis})", f"({spelled(column)})")

    if pair := options.pop("product", None):
        parts = [spelled(dataset.sources[dataset.names.index(name)]) for name in pair]
        options["x"] = (*choice.x, "*".join(map(operand, parts)))
    if "x" in remedy:
        options["x"] = tuple(rewritten("x", column) for column in choice.x)
    if "y" in remedy:
        options["y"] = rewritten("y", choice.y or dataset.y_name)
        if choice.more_y:
            options["more_y"] = tuple(rewritten("y", column) for column in choice.more_y)
    return options


def applied(remedy: Mapping[str, Any], workspace: Workspace, dataset: Dataset) -> Workspace:
    """Weights from the noise replace a rule such as 1/x, and multiply a column of weights."""
    options: dict[str, Any] = {"x": dataset.choice.x, "y": dataset.choice.y} | named(remedy, dataset)
    if remedy.get("weights"):
        options["weights"] = dataset.choice.weights, remedy["weights"]
    return with_options(workspace, options)


def remedy_words(remedy: Mapping[str, Any], dataset: Dataset) -> str:
    """Such as "use tukey", "use log10(copies)" or "set δ to auto"."""
    options = named(remedy, dataset)
    if "by" in options:
        return f"group by {options['by']}"
    if "product" in remedy:
        return f"add {options['x'][-1]}"
    used = [*options.get("x", ()), *(options[name] for name in ("y", "model", "loss") if options.get(name))]
    if used:
        return "use " + " and ".join(used)
    name, value = next(iter(options.items()))
    return f"set {OPTIONS[name].label} to {brief(value) if isinstance(value, float) else as_text(value)}"
