"""`reweigh fit`, `steps` and `sweep`. Each returns the exit code."""

import os
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from threading import Thread

from engine.digits import counted
from engine.errors import NOT_CONVERGED, InputError
from engine.fitting import Job
from engine.selection.sweep import sweeping
from tuiapp.cli import writing
from tuiapp.cli.arguments import workspace_of
from tuiapp.cli.console import Console
from tuiapp.reports import json_output, readback, text
from tuiapp.reports.analysis import Analysis, analyse, dropped_from, origin_of
from tuiapp.reports.exports import Export
from tuiapp.reports.grid import Grid, grid_text
from tuiapp.reports.groups import GroupResult, fit_groups, group_grid
from tuiapp.reports.sweeps import step_grid, sweep_grid
from tuiapp.tables.dataset import Dataset, select
from tuiapp.tables.phrases import listed, quoted
from tuiapp.workspace.loading import load_table, test_data
from tuiapp.workspace.row_identity import anchor, rebase
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Changes, Workspace

NO_ANSWER = 1
LARGE = 20_000_000


def fit(options: Namespace, console: Console) -> int:
    plan = writing.Plan.of(options)
    if options.file and os.path.isfile(options.file) and os.path.getsize(options.file) > LARGE:
        # The intervals will need it, and the reader leaves the interpreter free meanwhile.
        Thread(target=import_module, args=["scipy.special"]).start()
    workspace, dataset = _open(options, console)
    readings, invert = tuple(options.invert or ()), options.invert is not None
    if invert:
        readback.check(dataset, workspace.spec)
        if not readings and not dataset.unknowns:
            raise InputError(f"--invert needs a reading Y, as no row has a blank {dataset.names[0]}")
    as_json: Callable[[], object]
    if dataset.choice.by and workspace.group is None:
        results = [
            each._replace(analysis=each.analysis and replace(each.analysis, readings=readings))
            for each in fit_groups(workspace, dataset)
        ]
        failed = any(each.error for each in results)
        render = partial(Export.render_groups, results=results)
        as_json = partial(json_output.group_records, results, dataset, invert)
        as_text = partial(_groups_text, results, workspace, dataset, invert, console)
    else:
        analysis = replace(analyse(workspace, dataset), readings=readings)
        failed = analysis.fit.status == "not_converged"
        if failed and plan.exports:
            console.warn(f"{NOT_CONVERGED}, so nothing was exported")
            return NO_ANSWER
        render = partial(Export.render, analysis=analysis)
        as_json = partial(json_output.fit_record, analysis, invert)
        as_text = partial(_fit_text, analysis, invert and not failed, console)
    if not plan.carry_out(render, workspace, dataset, console):
        console.say(json_output.to_json(as_json()) if options.json else as_text())
    return NO_ANSWER if failed else 0


def _fit_text(analysis: Analysis, invert: bool, console: Console) -> str:
    parts = [text.fit_text(analysis)]
    if invert:
        parts += ["Standards:\n" + grid_text(readback.standards(analysis, 50), console.spell)]
        parts += ["Read back:\n" + grid_text(readback.unknowns(analysis), console.spell)]
    elif analysis.unknowns and readback.can_read_back(analysis):
        blank = f"{counted(len(analysis.unknowns), 'row')} with a blank {analysis.dataset.names[0]}"
        parts.append(f"Add --invert to read back the {blank}.")
    return "\n\n".join(parts)


def _groups_text(
    results: Sequence[GroupResult], workspace: Workspace, dataset: Dataset, invert: bool, console: Console
) -> str:
    failures = sum(each.error is not None for each in results)
    count = counted(len(results), "group") + f", {failures:,} failed" * bool(failures)
    heading = f"{dataset.table.name} by {dataset.choice.by}: {text.columns_used(dataset)}"
    parts = [
        f"{heading}\n{text.options_used(workspace.spec)}; {count}",
        grid_text(group_grid(results), console.spell),
        "\n".join([*dataset.notes, *text.left_out(dataset.dropped)]),
    ]
    if invert:
        parts.append("Read back:\n" + grid_text(readback.group_unknowns(results), console.spell))
    return "\n\n".join(filter(None, parts))


def steps(options: Namespace, console: Console) -> int:
    workspace, sample = _one_sample(options, console)
    job = Job(sample.data, workspace.spec)
    log = list(job.steps(options.accelerated))
    failed = log[-1].status == "not_converged"
    if options.json:
        _say_json(json_output.step_records(log), sample, console)
    else:
        ending = f"{str(log[-1].status).replace('_', ' ')} after {counted(log[-1].iteration, 'iteration')}"
        ending += ", so the last row is not an answer" * failed
        console.say(_table_text(sample, f"{text.options_used(job.spec)}; {ending}", step_grid(log), console))
    return NO_ANSWER if failed else 0


def sweep(options: Namespace, console: Console) -> int:
    workspace, sample = _one_sample(options, console)
    test, scenario = test_data(workspace, sample.dataset), workspace.source.scenario
    truth = scenario.coefficients if scenario else None
    found = deque(sweeping(sample.data, workspace.spec, options.over, options.values, test, truth), 1).pop()
    if options.json:
        _say_json(json_output.sweep_records(found), sample, console)
        for value, reason in found.skipped:
            console.warn(f"at {options.over} {value:g}: {reason}")
    else:
        settings = f"{text.options_used(found.spec, but=options.over)}; {counted(found[0].fit.n, 'row')}"
        settings += f", and {len(test.y):,} to test" if test else ""
        console.say(_table_text(sample, settings, sweep_grid(found), console))
    return NO_ANSWER if any(reason == NOT_CONVERGED for _, reason in found.skipped) else 0


def _open(options: Namespace, console: Console) -> tuple[Workspace, Dataset]:
    workspace, saved = workspace_of(options)
    if options.file is None and saved is None:
        raise InputError("name a FILE, or - for standard input")
    dataset = select(load_table(workspace.source), workspace.choice)
    for group in (workspace.group, *(edit.group for edit in Changes.of(*options.changes or ()).edits)):
        if group is not None and group not in dataset.group_names:
            names = listed(dataset.group_names)
            raise InputError(f"{dataset.choice.by} has no group {quoted(group)}; it has {names}")
    if saved:
        workspace, news = rebase(workspace, dataset)
        if news or saved.sha256 != dataset.table.sha256:
            console.warn(
                " ".join([f"{dataset.table.name} has changed since the workspace was saved.", *news])
            )
    return anchor(workspace, dataset), dataset


def _one_sample(options: Namespace, console: Console) -> tuple[Workspace, Sample]:
    workspace, dataset = _open(options, console)
    if dataset.choice.by and workspace.group is None:
        raise InputError(
            f"choose one group with --group; {dataset.choice.by} has {listed(dataset.group_names)}"
        )
    return workspace, Sample.of(dataset, workspace.changes, workspace.group)


def _table_text(sample: Sample, settings: str, grid: Grid, console: Console) -> str:
    heading = [
        f"{origin_of(sample)}: {text.columns_used(sample.dataset)}",
        *text.edited_warning(sample),
        settings,
    ]
    parts = ["\n".join(heading), grid_text(grid, console.spell), "\n".join(text.data_notes(sample))]
    return "\n\n".join(filter(None, parts))


def _say_json(found: list[json_output.Record], sample: Sample, console: Console) -> None:
    """A list has no place for what was done to the data, so that goes to standard error."""
    console.say(json_output.to_json(found))
    if dropped := dropped_from(sample.dataset, sample.group):
        console.warn(
            f"{counted(len(dropped), 'row')} left out; on line {dropped[0].line}, {dropped[0].reason}"
        )
    for warning in text.edited_warning(sample):
        console.warn(warning)
