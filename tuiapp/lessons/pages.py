"""Page: one step of a lesson. Setup: its rows, and the fits that its text quotes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine import Fit, Job, Scenario, Spec, Step, lazy
from tuiapp.tables.dataset import Dataset, select
from tuiapp.tables.options import Choice
from tuiapp.workspace.loading import load_table, test_data
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Pin, Source, Workspace


class Setup:
    """Rows, and the columns to fit. It keeps its fits for as long as the lesson is open."""

    def __init__(self, source: Source, y: str | None = None) -> None:
        self.source, self.choice = source, Choice(y)
        self._fits: dict[Spec, Fit] = {}

    def workspace(self, *pins: Spec, **options: Any) -> Workspace:
        return Workspace(self.source, self.choice, Spec(**options), pins=tuple(map(Pin, pins)))

    @lazy
    def dataset(self) -> Dataset:
        return select(load_table(self.source), self.choice)

    def _job(self, spec: Spec) -> Job:
        return Job(Sample.of(self.dataset).data, spec)

    def fit(self, **options: Any) -> Fit:
        spec = Spec(**options)
        if spec not in self._fits:
            self._fits[spec] = self._job(spec).fit()
        return self._fits[spec]

    def steps(self, **options: Any) -> list[Step]:
        return list(self._job(Spec(**options)).steps())

    def slope(self, **options: Any) -> str:
        return f"{self.fit(**options).coef[0]:.3f}"

    def test_mse(self, **options: Any) -> float:
        test = test_data(self.workspace(), self.dataset)
        assert test is not None
        return float(((test.y - self.fit(**options).predict(test.X)) ** 2).mean())


def built_in(name: str, test: str | None = None, y: str | None = None) -> Setup:
    folder = Path(__file__).parent / "data"
    return Setup(Source(str(folder / name), test=test and str(folder / test)), y)


def simulated(**settings: Any) -> Setup:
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
