"""Verdicts on the model's form: too stiff for the data, or too free."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.analysis.adequacy import SIMPLE, Unexplained, beats, bend_chance, bends, chance, simplest, sound
from engine.analysis.candidates import candidates
from engine.analysis.verdict.opinion import Review, Rivals, fit_or_none
from engine.analysis.verdict.outliers import moved
from engine.analysis.verdict.record import Verdict
from engine.arrays import Data, thinned
from engine.digits import brief
from engine.models.curve_formula import Redundancy
from engine.results.fit import Fit
from engine.results.likelihood import LEAST_DOF
from engine.results.residuals import MOST_TERMS
from engine.spec import LINEAR, MAX_DEGREE, Spec

#: Other forms are fitted to at most this many rows, or thirty for each of their parameters.
_ROWS = 400
#: A lower degree explains the data as well if no higher one improves on it at this level.
_AS_WELL = 0.02
#: With this many rows for each parameter, needless ones do no harm.
_PLENTY = 40
_MORE_DEGREES = 3
#: A term whose p is below this is not there by chance.
_NEEDED = 0.01
#: Curves that are not simple are tried only for a bend of so small a chance.
_PLAIN_BEND = 0.002


def too_many(fit: Fit) -> Verdict:
    remedy = {"degree": "cv"} if fit.degree > 1 and not fit.lam else {"lam": "cv"}
    text = f"The model overfits: {brief(fit.dof)} parameters for {fit.n} rows."
    return Verdict("overfit", text, remedy=remedy, data={"reason": "parameters", "parameters": fit.dof})


def wild(review: Review) -> Verdict | None:
    fit = review.fit
    if not fit.wild:
        return None
    rivals = _rivals(review)[1]
    best = simplest(list(rivals))
    remedy = rivals[best] if best else {}
    if (best is None or best.degree > 1) and fit.degree > 1 and fit.asked.degree != "cv":
        remedy = {"degree": "cv"}
    text = "The model overfits: between the points, the curve swings far outside the data."
    return Verdict("overfit", text, remedy=_changes(fit, remedy), data={"reason": "wild"})


def underfit(review: Review) -> Verdict | None:
    fit = review.fit
    if not review.refitted:
        return None
    if bends(review.source) and not _within_a_step(review):
        own, rivals = _rivals(review)
        if fit.asked.degree == "cv":  # the degree has been chosen on better grounds
            rivals = {rival: remedy for rival, remedy in rivals.items() if rival.degree == 1}
        if better := [rival for rival in rivals if own and beats(rival, own)]:
            best = simplest(better)
            if best and _same_outliers(review, best) and moved(review):
                return None  # they are the greater fault, and no form accounts for them
            remedy = _changes(fit, rivals[best]) if best else {}
            text = "The model underfits: the residuals follow a curve."
            if form := remedy.get("x") or remedy.get("model"):
                text = f"The model underfits: the residuals follow a curve, and {form} fits better."
            return Verdict("underfit", text, remedy=remedy, data={"reason": "curve"})
    if fit.lam and fit.asked.lam != "cv":
        k = fit.problem.model.size
        if review.gap(fit) ** 2 > max(0.5, 4 * k / review.noise.dof) and not moved(review):
            text = "The model underfits: λ holds it well off the data."
            return Verdict("underfit", text, remedy={"lam": "cv"}, data={"reason": "penalty"})
    return None


def _within_a_step(review: Review) -> bool:
    """Whether rounding explains the residuals: a slow drift is then read as a staircase."""
    noise = review.noise
    return bool(noise.step and np.abs(noise.z * review.sigma)[noise.ordinary].max() <= noise.step)


def _same_outliers(review: Review, other: Fit) -> bool:
    share = review.noise.outliers.mean()
    return bool(share and other.outliers.mean() > share / 2)


def _changes(fit: Fit, remedy: dict[str, Any]) -> dict[str, Any]:
    """A remedy without the options that the fit has already."""
    return {name: value for name, value in remedy.items() if name == "x" or fit.asked.value(name) != value}


def _rivals(review: Review) -> tuple[Fit | None, Rivals]:
    """The same form and the others, fitted to the same rows, with the options that choose each."""
    opinion = review.opinion
    if opinion.rivals is None:
        data = opinion.data.take(thinned(len(opinion.data.y), max(_ROWS, 30 * review.fit.problem.model.size)))
        # The noise estimate sets outliers aside, so the loss need only land near the answer.
        spec = opinion.spec.replace(loss="huber" if review.noise.outliers.any() else "l2")
        own = opinion.fit if len(data.y) == len(opinion.data.y) else None
        own = own or fit_or_none(data, opinion.spec)
        found = [
            *_curves(data, spec, None if review.fit.wild else own),
            *_polynomials(data, spec, review.fit.degree),
        ]
        spare = {fit: remedy for fit, remedy in found if fit.n - fit.dof >= LEAST_DOF}
        opinion.rivals = own, spare
    return opinion.rivals


def _curves(data: Data, spec: Spec, own: Fit | None) -> Iterator[tuple[Fit, dict[str, Any]]]:
    """The logarithm and the named curves, up to the size at which one beats `own` and leaves no bend.

    After a plain bend, the first that is not simple is always tried. A simple curve that misses the baseline
    of a dose–response can pass for one with even noise.
    """
    enough = np.inf if own is None or bend_chance(own) < _PLAIN_BEND else SIMPLE
    plain_bend = enough > SIMPLE
    for found in candidates(data, spec) if data.X.shape[1] == 1 else ():
        if found.size > enough and (not plain_bend or found.size > SIMPLE + 1):
            return
        yield found.fit, found.remedy
        if found.size > max(enough, SIMPLE):
            return
        if own and beats(found.fit, own) and not bends(found.fit) and sound(found.fit):
            enough = min(enough, found.size)


def _polynomials(data: Data, spec: Spec, own: int) -> Iterator[tuple[Fit, dict[str, Any]]]:
    for degree in range(own + 1, min(own + _MORE_DEGREES, MAX_DEGREE, MOST_TERMS // data.X.shape[1]) + 1):
        remedy = {"model": LINEAR, "degree": degree}
        if (fit := fit_or_none(data, spec.replace(**remedy))) is None:
            return
        yield fit, remedy
        if not bends(fit):
            return


def overfit(review: Review) -> Verdict | None:
    fit = review.fit
    if not fit.spec.linear or "cv" in (fit.asked.degree, fit.asked.lam):
        return None
    if fit.degree > 2 and fit.dof > fit.n / _PLENTY and review.refitted:
        refits = [review.refit(degree=degree) for degree in range(1, fit.degree + 1)]
        left = [Unexplained(_squares(each), each.n - each.dof) for each in refits if each]
        for lower, own in enumerate(left[:-2], 1):
            saves = fit.dof - (np.count_nonzero(review.noise.ordinary) - own.dof)
            if saves > 1.5 and all(chance(own, higher) > _AS_WELL for higher in left[lower:]):
                text = f"The model overfits: degree {lower} explains the data as well as degree {fit.degree}."
                remedy = {"lam": "cv"} if fit.lam else {"degree": "cv"}
                return Verdict("overfit", text, remedy=remedy, data={"reason": "degree", "degree": lower})
    return too_many(fit) if fit.dof > max(4, fit.n / 2) and not _are_needed(fit) else None


def _are_needed(fit: Fit) -> bool:
    """Whether most terms plainly differ from zero, as in a small factorial design with little noise."""
    if fit.degree > 1 or fit.inference is None:
        return False
    return bool(np.median(fit.inference.p[1:]) < _NEEDED)


def _squares(fit: Fit) -> float:
    return fit.objective * fit.n * fit.mean_weight + 1e-300


def undetermined(fit: Fit) -> Verdict | None:
    found = fit.undetermined
    if not found.names:
        return None
    names = _listed(found.names, "or")
    text = f"The data do not determine {names}."
    if found.redundancies:
        text = " ".join(map(_redundant, found.redundancies))
    elif found.flat:
        text = f"The response is flat, so the data do not determine {names}."
    elif found.fix:
        text += f" Fix {found.fix} at a known value, or measure over a wider range."
    data: dict[str, Any] = {"parameters": list(found.names), "fix": found.fix, "flat": found.flat}
    data["redundant"] = [list(each.names) for each in found.redundancies]
    return Verdict("undetermined", text, data=data)


def _redundant(found: Redundancy) -> str:
    names = _listed(found.names, "and")
    what = f"a combination of {names} is"
    if len(found.names) - found.surplus > 1:
        what = f"combinations of {names} are"
    if found.surplus == 1:
        return f"Only {what} determined, whatever the data: fix one of them at a known value."
    return f"Only {what} determined, whatever the data: fix {found.surplus} of them at known values."


def _listed(names: tuple[str, ...], word: str) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {word} {names[-1]}"
