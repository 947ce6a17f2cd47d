"""Page: one step of a lesson, and the fits that its text quotes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from engine.fitting import Job
from engine.results.fit import Fit
from engine.spec import Spec
from tuiapp.tables.dataset import Dataset, select
from tuiapp.tables.options import Choice
from tuiapp.workspace.loading import load_table, test_data
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Pin, Source, Workspace


@dataclass(frozen=True)
class Setup:
    """Rows, and the columns to fit."""

    source: Source
    choice: Choice = field(default_factory=Choice)

    def workspace(self, *pins: Spec, **options: Any) -> Workspace:
        return Workspace(self.source, self.choice, Spec(**options), pins=tuple(map(Pin, pins)))

    def fit(self, **options: Any) -> Fit:
        return _fit(self, Spec(**options))

    def slope(self, **options: Any) -> str:
        return f"{self.fit(**options).coef[0]:.3f}"

    def test_mse(self, **options: Any) -> float:
        test = test_data(self.workspace(), _dataset(self))
        assert test is not None
        return float(((test.y - self.fit(**options).predict(test.X)) ** 2).mean())


@cache
def _dataset(setup: Setup) -> Dataset:
    return select(load_table(setup.source), setup.choice)


@cache
def _fit(setup: Setup, spec: Spec) -> Fit:
    return Job(Sample.of(_dataset(setup)).data, spec).fit()


def built_in(name: str, test: str | None = None, y: str | None = None) -> Setup:
    folder = Path(__file__).parent / "data"
    return Setup(Source(str(folder / name), test=test and str(folder / test)), Choice(y))


def simulated(**settings: Any) -> Setup:
    from engine.analysis.simulation import Scenario

    return Setup(Source("simulated", scenario=Scenario(**settings)))


@dataclass(frozen=True)
class Page:
    workspace: Workspace
    #: Makes the text, which must fit three lines of an 80-column terminal.
    say: Callable[[], str]
    view: str = "fit"
    plot: int = 0
    #: The iteration to open on; None is the end.
    at: int | None = None
    #: For the view's `open`.
    options: Mapping[str, Any] = field(default_factory=dict)
