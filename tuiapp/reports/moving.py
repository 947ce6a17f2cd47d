"""The earlier names, until their callers have moved."""

from typing import Any

from engine.analysis.comparison import held_out_miss
from engine.results.fit import Fit
from tuiapp.reports import assay, group_tables, readback, run_page

check, standards, unknowns_grid = assay.check, run_page.standards, run_page.samples
group_grid, group_unknowns = group_tables.group_grid, group_tables.sample_grid


def can_read_back(analysis: Any) -> Any:
    return analysis.calibration


def unknowns(analysis: Any) -> Any:
    return run_page.samples(analysis, readback.read_back(analysis))


def all_losses(analysis: Any, progress: Any) -> Any:
    return [(k, v if isinstance(v, Fit) else str(v)) for k, v in analysis.losses(progress).items()]


def held_out_misses(analysis: Any, named: Any) -> Any:
    return [held_out_miss(fit, analysis.sample.data) if isinstance(fit, Fit) else None for _, fit in named]
