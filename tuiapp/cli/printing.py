"""`reweigh fit`, `steps` and `sweep`. Each returns the exit code."""

import os
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from threading import Thread

from engine.digits import counted
from engine.errors import NOT_CONVERGED, InputError
from engine.selection.sweep import sweeping
from tuiapp.cli import advice, writing
from tuiapp.cli.arguments import workspace_of
from tuiapp.cli.console import Console
from tuiapp.reports import assay, json_output, text
from tuiapp.reports.analysis import analyse, dropped_from, origin_of
from tuiapp.reports.exports import Export
from tuiapp.reports.grid import Grid, grid_text
from tuiapp.reports.groups import fit_groups
from tuiapp.reports.sweeps import step_grid, sweep_grid
from tuiapp.session.jobs import job_of
from tuiapp.tables.phrases import listed, quoted
from tuiapp.workspace.formats import Saved
from tuiapp.workspace.loading import Loaded, load, test_data
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.settings import with_columns_named
from tuiapp.workspace.state import Changes, Workspace

#: The exit code of a fit that did not converge, a group that failed, or a run that failed under --accept.
FAILED = 1
#: Reading a file of this many bytes takes longer than importing what the intervals need.
LARGE = 20_000_000


def fit(options: Namespace, console: Console) -> int:
    asked, saved = _asked(options)
    plan = writing.Plan.of(options, asked.source)
    workspace, dataset, placement = _open(asked, saved, options, console)
    readings, invert = tuple(options.invert or ()), options.invert is not None
    if invert or workspace.accept:
        assay.check(dataset, workspace.spec)
        if invert and not readings and not dataset.unknowns:
            assert dataset.x_units is not None
            raise InputError(f"--invert needs a reading Y, as no row has a blank {dataset.x_units.name}")
    as_json: Callable[[], object]
    if dataset.choice.by and workspace.group is None:
        results = list(fit_groups(workspace, dataset, console.progress, readings=readings))
        analyses = [each.analysis for each in results if each.analysis]
        failed = len(analyses) < len(results)
        render = partial(Export.render_groups, results=results)
        as_json = partial(json_output.group_records, results, dataset, invert)
        as_text = partial(text.groups_text, results, workspace, dataset, invert, console.spell)
    else:
        analysis = replace(analyse(workspace, dataset, console.progress), readings=readings)
        analyses, failed = [analysis], analysis.fit.status == "not_converged"
        if failed and plan.exports:
            console.warn(f"{NOT_CONVERGED}, so nothing was exported")
            return FAILED
        render = partial(Export.render, analysis=analysis)
        as_json = partial(json_output.fit_record, analysis, invert)
        as_text = partial(text.fit_text, analysis, invert, console.spell)
    console.progress.stage("Reporting")
    failed_runs = [each for each in analyses if each.run_failed]
    if failed_runs and (options.json or writing.STDOUT in plan.exports):  # the text says so itself
        console.warn(f"{failed_runs[0].origin}: {failed_runs[0].run_text}")
    to_save = with_columns_named(replace(workspace, changes=placement.whole), dataset.choice)
    if not plan.carry_out(render, to_save, dataset.table.sha256 if plan.save else "", console):
        if options.json:
            console.say(json_output.to_json(as_json()))
        else:
            notes = [*dataset.notes, *(each.fit.inference_note for each in analyses[:1])]
            console.say("\n\n".join([as_text(), "\n".join(advice.hints(notes))]))
    return FAILED if failed or (workspace.accept and failed_runs) else 0


def steps(options: Namespace, console: Console) -> int:
    workspace, sample = _one_sample(options, console)
    job = job_of(workspace, sample, console.progress)
    log = list(job.steps(options.accelerated))
    failed = log[-1].status == "not_converged"
    if options.json:
        _say_json(json_output.step_records(log), sample, console)
    else:
        ending = f"{str(log[-1].status).replace('_', ' ')} after {counted(log[-1].iteration, 'iteration')}"
        if failed:
            ending += ", so the last row is not an answer"
        console.say(
            _table_text(
                sample, f"{text.options_used(job.spec)}; {ending}", step_grid(log, sample.dataset), console
            )
        )
    return FAILED if failed else 0


def sweep(options: Namespace, console: Console) -> int:
    workspace, sample = _one_sample(options, console)
    if workspace.spec.share:
        raise InputError("a sweep is of one group alone, so it takes no --share", "conflict")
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
        console.say(_table_text(sample, settings, sweep_grid(found, sample.dataset), console))
    return FAILED if any(reason == NOT_CONVERGED for _, reason in found.skipped) else 0


def _asked(options: Namespace) -> tuple[Workspace, Saved | None]:
    workspace, saved = workspace_of(options)
    if options.file is None and saved is None:
        raise InputError("name a FILE, or - for standard input")
    writing.refuse_printing_to((*workspace.source.files, *filter(None, [options.workspace])))
    return workspace, saved


def _open(asked: Workspace, saved: Saved | None, options: Namespace, console: Console) -> Loaded:
    if asked.source.piped and os.isatty(0):
        console.progress.stop()  # the user is typing the data
    console.progress.stage("Reading")
    with _importing_meanwhile(asked.source.path):
        loaded = load(asked, console.progress)
    dataset, placement = loaded.dataset, loaded.placement
    for group in (asked.group, *(edit.group for edit in Changes.of(*options.changes or ()).edits)):
        if group is not None and group not in dataset.group_names:
            names = listed(dataset.group_names)
            raise InputError(f"{dataset.choice.by} has no group {quoted(group)}; it has {names}")
    if saved:
        news: list[str] = [notice for notice in (placement.absent_notice, placement.moved_notice) if notice]
        if saved.sha256 != dataset.table.sha256:
            news.insert(0, f"{dataset.table.name} has changed since the workspace was saved.")
        if news:
            console.warn(" ".join(news))
    console.progress.stage("Fitting")
    return loaded


@contextmanager
def _importing_meanwhile(path: str) -> Iterator[None]:
    """The reader leaves the interpreter free. An import must not outlive a refusal, so it is waited for."""
    if not (os.path.isfile(path) and os.path.getsize(path) > LARGE):
        yield
        return
    thread = Thread(target=import_module, args=["scipy.special"])
    thread.start()
    try:
        yield
    finally:
        thread.join()


def _one_sample(options: Namespace, console: Console) -> tuple[Workspace, Sample]:
    workspace, dataset, _ = _open(*_asked(options), options, console)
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
