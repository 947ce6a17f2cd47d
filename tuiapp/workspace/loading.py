"""From a Source to its rows."""

from collections.abc import Callable
from dataclasses import replace

from engine.arrays import Data
from tuiapp.tables.dataset import Dataset, select
from tuiapp.tables.options import Choice
from tuiapp.tables.reading import read_table
from tuiapp.tables.table import Table
from tuiapp.workspace.sample import Sample, shown_group
from tuiapp.workspace.state import Changes, Source, Workspace


def load_table(
    source: Source, data: bytes | None = None, progress: Callable[[float], None] | None = None
) -> Table:
    """The source's file, or `data` if its bytes are already at hand, or its simulated sample."""
    if source.scenario is None:
        return read_table(source.path, source.options, data=data, progress=progress)
    x, y = source.scenario.sample()
    text = "x,y\n" + "".join(f"{a!r},{b!r}\n" for a, b in zip(x.tolist(), y.tolist(), strict=True))
    return read_table("simulated", data=text.encode(), progress=progress)


def test_data(workspace: Workspace, dataset: Dataset) -> Data | None:
    """Held-out rows with the dataset's columns: the test file's, or a clean simulated sample."""
    source = workspace.source
    if source.test is not None:
        table = read_table(source.test, source.options)
    elif source.scenario is not None:
        table = load_table(replace(source, scenario=source.scenario.clean()))
    else:
        return None
    # Test errors are unweighted, so a row needs no weight to count.
    held_out = select(table, Choice(by=dataset.choice.by), like=dataset)
    return Sample.of(
        held_out, Changes(), shown_group(workspace, dataset) if held_out.choice.by else None
    ).data
