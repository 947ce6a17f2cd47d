"""Pinned fits: each stays the fit that was pinned, whatever is on show afterwards."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from engine import Fit, InputError
from tuiapp.reports.analysis import Analysis
from tuiapp.tables.dataset import Dataset
from tuiapp.workspace.descriptions import pin_name
from tuiapp.workspace.state import Pin, Workspace

MOST_PINS = 8


@dataclass(frozen=True, eq=False)
class Pinned:
    name: str
    #: The fit, or the reason that there is none.
    fit: Fit | str
    #: Whether it has the terms of the fit on show, so that the same plot can draw it.
    drawable: bool


def pin_of(workspace: Workspace, sha256: str) -> Pin:
    source = workspace.source
    return Pin(
        workspace.spec,
        workspace.changes,
        workspace.choice,
        workspace.group,
        source.options,
        source.scenario,
        sha256,
    )


def completed(pin: Pin, shown: Pin) -> Pin:
    """A lesson's pin names no rows, and takes those on show."""
    return pin if pin.choice else replace(shown, spec=pin.spec, changes=pin.changes)


def workspace_of(pin: Pin, workspace: Workspace) -> Workspace:
    """The workspace as it was when the pin was made, with the pins that it has now."""
    pin = completed(pin, pin_of(workspace, ""))
    assert pin.choice is not None
    source = replace(workspace.source, options=pin.options, scenario=pin.scenario)
    return replace(
        workspace, source=source, choice=pin.choice, spec=pin.spec, changes=pin.changes, group=pin.group
    )


class PinnedFits:
    """The fits behind the pins. They are held, since after the file changes they cannot be made again."""

    def __init__(self) -> None:
        self._held: dict[Pin, Analysis] = {}

    def of(self, shown: Analysis, analyse: Callable[[Workspace], Analysis]) -> tuple[Pinned, ...]:
        here = pin_of(shown.workspace, shown.dataset.table.sha256)
        pins = [completed(pin, here) for pin in shown.workspace.pins]
        # The fit on show is held too: it may be pinned just as the file changes.
        self._hold(here, shown, pins)
        found = []
        for pin in pins:
            name = pin_name(pin, here)
            try:
                analysis = self._held.get(pin) or analyse(workspace_of(pin, shown.workspace))
            except InputError as error:
                found.append(Pinned(name, str(error), drawable=False))
                continue
            self._hold(pin, analysis, pins)
            analysis.fit.undetermined  # noqa: B018  (found here, so that painting the table never waits for it)
            if pin.scenario is None and pin.sha256 != here.sha256:
                as_pinned = analysis.dataset.table.sha256 == pin.sha256
                name += ", before the file changed" if as_pinned else ", refitted to the changed file"
            found.append(Pinned(name, analysis.fit, _axes(analysis.dataset) == _axes(shown.dataset)))
        return tuple(found)

    def _hold(self, pin: Pin, analysis: Analysis, pins: list[Pin]) -> None:
        """Of those that are not pinned, only the newest is held besides: a fit keeps its rows in memory."""
        self._held[pin] = analysis
        if pin not in pins:
            self._held = {each: held for each, held in self._held.items() if each in (pin, *pins)}


def _axes(dataset: Dataset) -> object:
    return dataset.names, dataset.y_name, dataset.x_units and dataset.x_units.origin
