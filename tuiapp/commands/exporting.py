"""Files out: the exports, and the workspace."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from engine import InputError, Progress
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.exports import EXPORTS, Export
from tuiapp.reports.groups import fit_groups, without_a_fit
from tuiapp.screens.advice import with_full_stop
from tuiapp.screens.dashboard import Dashboard
from tuiapp.screens.dialogs import Item, Menu, Prompt
from tuiapp.workspace import storage

#: Terminals drop longer OSC 52 messages.
MOST_COPIED = 70_000


def _ask_path(
    dashboard: Dashboard,
    title: str,
    ending: str,
    check: Callable[[str], None],
    write: Callable[[str, bool], None],
) -> None:
    """`write` gets a path that is free, or that the user has agreed to replace."""
    source = dashboard.session.workspace.source
    stem = "reweigh" if source.path == "-" else os.path.splitext(os.path.basename(source.path))[0]

    def accept(path: str) -> None:
        if not path:
            raise InputError("Type a file name")
        path = os.path.expanduser(path)
        try:
            check(path)
        except storage.Exists:
            again = Item("Choose another name", partial(_ask_path, dashboard, title, ending, check, write))
            replace = Item("Replace it", partial(write, path, True))
            dashboard.ask(Menu(dashboard.pen, f"{path} already exists", [again, replace]))
        else:
            write(path, False)

    dashboard.ask(
        Prompt(dashboard.pen, title, f"A relative name is in {os.getcwd()}", accept, f"{stem}-{ending}")
    )


def save_workspace(dashboard: Dashboard) -> None:
    session = dashboard.session

    def write(path: str, overwrite: bool) -> None:
        session.save(path, overwrite)
        session.say(f"Saved {path}. Open it with Ctrl+O, or with reweigh --workspace.")

    _ask_path(dashboard, "Save the workspace as", "fit-workspace.json", session.check_save, write)


def _answer(dashboard: Dashboard) -> Analysis:
    analysis = dashboard.session.answer()
    for view in dashboard.views.values():
        analysis = view.exported(analysis)
    return analysis


def export_items(dashboard: Dashboard, prefix: str = "") -> list[Item]:
    """Those that apply. While the fit is running that is not known, and all are listed."""
    every, run = dashboard.view.exports_all_groups(), dashboard.session.current
    analysis = _answer(dashboard) if run and run.analysis else None
    return [
        Item(
            prefix + each.title,
            partial(_deliver, dashboard, each, every),
            each.suffix,
            f"{each.name} {each.words} write save",
        )
        for each in EXPORTS
        if (each.every or not every) and (analysis is None or each.applies(analysis))
    ]


def export(dashboard: Dashboard) -> None:
    if dashboard.session.refusal:
        raise dashboard.session.refusal
    title = "Export all groups" if dashboard.view.exports_all_groups() else "Export this fit"
    dashboard.ask(Menu(dashboard.pen, title, export_items(dashboard)))


def _deliver(dashboard: Dashboard, kind: Export, every: bool) -> None:
    session, analysis = dashboard.session, _answer(dashboard)
    inputs = session.inputs
    missing: list[str] = []

    def render(progress: Progress) -> bytes:
        if every:
            results = list(
                fit_groups(analysis.workspace, analysis.dataset, progress, readings=analysis.readings)
            )
            missing[:] = without_a_fit(results)
            return kind.render_groups(results)
        return kind.render(analysis)

    def report(outcome: str) -> None:
        say = session.warn if missing else session.say
        say(" ".join([outcome, *missing]))

    def run(lane: str, work: Callable[[Progress], Iterator[str]], done: Callable[[str], None]) -> None:
        session.say("Exporting…")
        session.tasks.start(
            f"export {lane}",
            work,
            done,
            lambda error: session.warn(f"Not exported: {with_full_stop(str(error))}"),
        )

    def write(path: str, overwrite: bool) -> None:
        def work(progress: Progress) -> Iterator[str]:
            storage.write_file(path, render(progress), overwrite, inputs)
            yield f"Wrote {path}."

        run(path, work, report)

    def text(progress: Progress) -> Iterator[str]:
        if len(content := render(progress)) > MOST_COPIED:
            raise InputError("it is too long for a terminal's clipboard, so write a file")
        yield content.decode(errors="replace")

    def copied(content: str) -> None:
        session.host.copy(content)
        report(
            "Copied, if your terminal allows it (in tmux: set -g set-clipboard on). Otherwise write a file."
        )

    def check(path: str) -> None:
        storage.check_target(path, False, inputs)

    to_file = partial(_ask_path, dashboard, "Write to", kind.stem + kind.suffix, check, write)
    if kind.binary:
        to_file()
    else:
        copy = Item("Copy to the clipboard", partial(run, "", text, copied))
        dashboard.ask(Menu(dashboard.pen, kind.title, [Item("Write a file", to_file), copy]))
