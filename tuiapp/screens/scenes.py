"""The scene on show: the session's sample and step, with what the user has asked to see around them."""

from collections.abc import Hashable
from dataclasses import replace

from engine import FittedFunction
from tuiapp.plots.scene import Scene
from tuiapp.session.session import Session

_MOST_GHOSTS = 12


class Scenes:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.bands = False
        #: Fits to earlier simulated samples, after the settings that they are comparable under.
        self._ghosts: tuple[Hashable, tuple[FittedFunction, ...]] = (None, ())
        self._last: tuple[Hashable, Scene] | None = None

    @property
    def _experiment(self) -> Hashable:
        workspace = self.session.workspace
        return workspace.source.scenario and (replace(workspace.source.scenario, seed=0), workspace.spec)

    @property
    def ghosts(self) -> tuple[FittedFunction, ...]:
        return self._ghosts[1] if self._ghosts[0] == self._experiment else ()

    def keep_as_ghost(self) -> None:
        if (run := self.session.current) and run.analysis:
            self._ghosts = self._experiment, (*self.ghosts, run.analysis.fit.function)[-_MOST_GHOSTS:]

    def current(self) -> Scene | None:
        """The same object for as long as nothing in it changes, since what is drawn is kept with it."""
        run, step = self.session.run, self.session.shown
        if run is None:
            return None
        ends = (run.steps[0], run.analysis.fit) if run.analysis else run.steps[:1]
        pins = tuple((pin.name, pin.fit) for pin in run.pinned if pin.drawable)
        ghosts, log = self.ghosts, self.session.workspace.log_axes
        key = run.sample, step, ends, pins, ghosts, self.bands, log
        if self._last is None or self._last[0] != key:
            scenario = run.asked.source.scenario
            truth = scenario.truth if scenario else None
            self._last = (
                key,
                Scene(run.sample, step, ends, run.least_squares, pins, ghosts, truth, self.bands, log),
            )
        return self._last[1]
