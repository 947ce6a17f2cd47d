"""The same options fitted to each of many groups, such as each plate."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Data, as_labels, refuse_misaligned
from engine.errors import InputError
from engine.fitting import Job
from engine.irls import refits
from engine.irls.strategy import answer, pose
from engine.models.design import Design
from engine.progress import Progress, report_progress, watched, without_shares
from engine.results.fit import Fit
from engine.selection.refitter import Refitter, prepared
from engine.selection.sharing import fit_shared
from engine.selection.stacked_curves import stacked_curves
from engine.selection.stacked_lines import stacked_lines
from engine.selection.tuning import degrees
from engine.spec import TUNABLE, Spec

#: So many groups choose their degrees at one time. More would gain little, and leave progress unreported.
_TUNED_TOGETHER = 32


def fit_groups(
    X: Any, y: Any, groups: Any, *, weights: Any = None, **options: Any
) -> dict[Hashable, Fit | InputError]:
    """Each label of `groups`, in order of appearance, with the Fit to its rows or else their refusal."""
    refuse_misaligned(X=X, y=y, groups=groups)
    data, spec = prepared(X, y, weights, options)
    labels = as_labels(groups, "groups")
    if labels.shape != data.y.shape:
        raise InputError(f"X has {len(data.y)} rows, but groups has shape {labels.shape}", "shape")
    codes: dict[Hashable, int] = {}
    names = list(labels) if labels.dtype.kind in "mM" else labels.tolist()
    places = np.array([codes.setdefault(name, len(codes)) for name in names], dtype=np.intp)
    data, ends = data.take(np.argsort(places, kind="stable")), np.bincount(places).cumsum().tolist()
    parts = [data.take(slice(start, end)) for start, end in zip([0, *ends], ends, strict=False)]
    return fit_each(dict(zip(codes, parts, strict=True)), spec)


def fit_each(
    groups: dict[Any, Data], spec: Spec, progress: Progress | None = None
) -> dict[Any, Fit | InputError]:
    """What a Job gives for each data set. One that is refused stops no other.

    With `share` they are one fit, and options that it cannot take are raised.
    """
    if spec.share:
        return watched(without_shares(progress), lambda: fit_shared(groups, spec))
    parts = list(groups.values())
    found: dict[int, Fit | InputError] = {}
    tuned = [name for name in TUNABLE if spec.value(name) == "cv"]
    if not spec.weights and not tuned and refits.starts_from_least_squares(spec):
        found = watched(without_shares(progress), lambda: _together(parts, spec))
    elif not spec.weights and tuned == ["degree"]:
        found = watched(progress, lambda: _with_degrees(parts, spec))
    for i, data in enumerate(parts):
        if i not in found:
            watched(progress, lambda: report_progress(len(found) / len(parts)))
            try:
                found[i] = Job(data, spec, without_shares(progress)).fit()
            except InputError as error:
                found[i] = error
    return {label: found[i] for i, label in enumerate(groups)}


def _with_degrees(parts: Sequence[Data], spec: Spec) -> dict[int, Fit | InputError]:
    """The fits, each at its own degree, of the groups whose folds can be stacked."""
    trying = spec.replace(degree=1)
    places = [i for i, data in enumerate(parts) if refits.can_stack(trying, len(data.y))]
    found: dict[int, Fit | InputError] = {}
    for start in range(0, len(places), _TUNED_TOGETHER):
        report_progress(start / len(parts))
        batch = places[start : start + _TUNED_TOGETHER]
        wholes = [Refitter(partial(parts.__getitem__, i)) for i in batch]
        for j, degree in degrees(wholes, spec).items():
            settled = spec.replace(degree=degree)
            with suppress(InputError):  # its own Job will say why
                found[batch[j]] = Fit(settled, answer(wholes[j].problem(settled), settled), spec)
    return found


def _together(parts: Sequence[Data], spec: Spec) -> dict[int, Fit | InputError]:
    """The fits of the groups that are small enough to be stacked."""
    sizes: dict[int, list[int]] = defaultdict(list)
    for i, data in enumerate(parts):
        sizes[len(data.y)].append(i)
    found: dict[int, Fit | InputError] = {}
    for n, places in sizes.items():
        if not n or len(places) < refits.FEWEST:
            continue
        if not spec.linear:
            found |= {places[j]: fit for j, fit in stacked_curves([parts[i] for i in places], spec).items()}
        if not refits.can_stack(spec, n):
            continue
        for batch in refits.batches(len(places), n * (parts[0].X.shape[1] + 1)):
            problems = {}
            for i, fit in zip(
                places[batch], stacked_lines([parts[i] for i in places[batch]], spec), strict=True
            ):
                if fit is not None:
                    found[i] = fit
                    continue
                with suppress(InputError):  # its own Job will say why
                    problems[i] = pose(Design(parts[i], spec), spec)
            for i, end in zip(problems, refits.answers(list(problems.values()), spec), strict=True):
                found[i] = end if isinstance(end, InputError) else Fit(spec, end, spec)
    return found
