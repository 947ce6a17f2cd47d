"""`reweigh fit`, `steps` and `sweep`. Each returns the exit code."""

from argparse import Namespace
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from engine import NOT_CONVERGED, InputError, Notice, counted, sweeping
from tuiapp.cli import advice, opening, writing
from tuiapp.cli.console import Console
from tuiapp.reports import assay, json_output, text
from tuiapp.reports.analysis import analyse, dropped_from, origin_of
from tuiapp.reports.exports import Export
from tuiapp.reports.grid import Grid, grid_text
from tuiapp.reports.groups import fit_groups, without_a_fit
from tuiapp.reports.sweeps import step_grid, sweep_grid
from tuiapp.session.jobs import job_of
from tuiapp.workspace.loading import test_data
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.settings import with_columns_named

#: The exit code of a fit that did not converge, a group that failed, or a run that failed under --accept.
FAILED = 1


def fit(options: Namespace, console: Console) -> int:
    asked, saved = opening.asked_for(options)
    plan = writing.Plan.of(options, writing.inputs_of(asked, saved))
    workspace, dataset, placement = opening.open_data(asked, saved, options, console)
    readings, invert = tuple(options.invert or ()), options.invert is not None
    if invert or workspace.accept:
        assay.check(dataset, workspace.spec)
        if invert and not readings and not dataset.unknowns:
            assert dataset.x_units is not None
            raise InputError(f"--invert needs a reading Y, as no row has a blank {dataset.x_units.name}")
    as_json: Callable[[], object]
    missing: list[str] = []
    if dataset.choice.by and workspace.group is None:
        results = list(fit_groups(workspace, dataset, console.progress, readings=readings))
        analyses = [each.analysis for each in results if each.analysis]
        failed = len(analyses) < len(results)
        if plan.exports and analyses:  # with no fit at all, the export's refusal says why
            missing = without_a_fit(results)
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
    if plan.exports and not options.dilution:  # an export may have no place for notes
        for note in dataset.notes:
            if isinstance(note, Notice) and note.kind == "dilution":
                console.warn(" ".join([note, *advice.hints([note])]))
    to_save = with_columns_named(replace(workspace, changes=placement.whole), dataset.choice)
    printed = plan.carry_out(render, to_save, dataset.table.sha256 if plan.save else "", console)
    for line in missing:
        console.warn(line)
    if not printed:
        if options.json:
            console.say(json_output.to_json(as_json()))
        else:
            notes = [*dataset.notes, *(each.fit.inference_note for each in analyses[:1])]
            console.say("\n\n".join([as_text(), "\n".join(advice.hints(notes))]))
    return FAILED if failed or (workspace.accept and failed_runs) else 0


def steps(options: Namespace, console: Console) -> int:
    workspace, sample = opening.one_sample(options, console)
    job = job_of(workspace, sample, console.progress)
    log = list(job.steps(options.accelerated))
    failed = log[-1].status == "not_converged"
    if options.json:
        _say_json(json_output.step_records(log), sample, console)
    else:
        ending = f"{str(log[-1].status).replace('_', ' ')} after {counted(log[-1].iteration, 'iteration')}"
        if failed:
            ending += ", so the last row is not an answer"
        settings = f"{text.options_used(job.spec)}; {ending}"
        console.say(_table_text(sample, settings, step_grid(log, sample.dataset), console))
    return FAILED if failed else 0


def sweep(options: Namespace, console: Console) -> int:
    workspace, sample = opening.one_sample(options, console)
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
        if test:
            settings += f", and {len(test.y):,} to test"
        console.say(_table_text(sample, settings, sweep_grid(found, sample.dataset), console))
    return FAILED if any(reason.kind == "not_converged" for _, reason in found.skipped) else 0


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
