"""Groups fitted as one, with one scale and some parameters in common, and the test of whether they may be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Data, Floats
from engine.caching import lazy
from engine.errors import InputError, Notice
from engine.irls.curve_starts import own_starts
from engine.irls.problem import State
from engine.irls.scale import ScaleRule
from engine.irls.strategy import answer, pose, textbook_run
from engine.models.curve_formula import unknown_parameter
from engine.models.design import Design
from engine.models.grouped import GroupedCurve, GroupedFormula, GroupedFunction, GroupedLinear, Member
from engine.models.observations import Observations
from engine.progress import Progress, each_watched
from engine.results.fit import Fit, Weighting
from engine.results.inference import Inference
from engine.results.noise import Noise
from engine.results.step import Step
from engine.results.undetermined import Undetermined, undetermined, with_unbounded
from engine.selection.nested_test import nested_test
from engine.selection.weighting import settle_weights
from engine.spec import TUNABLE, Spec

#: The joint fit's Jacobian is dense, so it is limited in its columns and in all.
MAX_PARAMETERS, MAX_CELLS = 400, 50_000_000


@dataclass(frozen=True)
class Sharing:
    """The test against the fit that shares nothing. A small p says that the groups differ in `names`."""

    names: tuple[str, ...]
    #: None where the noise cannot be measured, or a fit did not converge.
    f: float | None
    p: float | None
    #: The degrees of freedom of F.
    dof: tuple[float, float]


class JointFit(Fit):
    """The fit to all groups' rows. Users see it only through each group's SharedFit."""

    function: GroupedFunction

    @lazy
    def undetermined(self) -> Undetermined:
        return Undetermined()


class SharedFit(Fit):
    """One group's part of a joint fit. Its scale, δ, noise and covariance are the joint fit's."""

    def __init__(self, joint: JointFit, group: int, test: "_Test", weighting: Weighting | None) -> None:
        self.joint, self._test, self.member = joint, test, joint.function.members[group]
        start = sum(member.design.observations.n for member in joint.function.members[:group])
        self._rows = slice(start, start + self.member.design.observations.n)

        def weights_at(X: Floats, given: Floats | None) -> Floats:
            assert weighting is not None
            return weighting(np.column_stack([X, np.full(len(X), group)]), given)

        state = joint.state()
        state.kind, state.iteration, state.change, state.status = (
            joint.kind,
            joint.iteration,
            joint.change,
            joint.status,
        )
        super().__init__(
            joint.spec, _part(state, self.member, joint.spec), joint.spec, weights_at if weighting else None
        )
        self.status = joint.status

    @property
    def sharing(self) -> Sharing:
        return self._test.sharing

    def steps(self, progress: Progress | None = None) -> Iterator[Step]:
        """This group's part of each iteration of the joint run."""
        for state in each_watched(progress, textbook_run(self.joint.problem, self.spec)):
            part = _part(state, self.member, self.spec)
            yield Step(self.spec, part).summarised(part)

    @lazy
    def noise_estimate(self) -> Noise:
        noise, rows = self.joint.noise_estimate, self._rows
        law = noise.law
        if law.shift is not None:
            law = replace(law, shift=self.member.matrix @ law.shift)
        by_row = {name: getattr(noise, name)[rows] for name in ("sigma", "z", "ordinary", "outliers")}
        return replace(noise, law=law, **by_row)

    @lazy
    def _unchecked(self) -> Inference | Notice:
        found, matrix = self.joint._inferred, self.member.matrix
        if isinstance(found, Notice):
            return found
        return replace(
            found,
            function=self.function,
            root=matrix @ found.root,
            offset=None if found.offset is None else matrix @ found.offset,
        )

    @lazy
    def undetermined(self) -> Undetermined:
        """A shared parameter counts as known here if some group determines it alone."""
        if self.spec.linear or self.status == "not_converged":
            return Undetermined()
        state = self.state()
        found = undetermined(state, self.noise_estimate.sigma, self._test.determined)
        return with_unbounded(found, state, lambda: self._unchecked)


def _part(joint: State, member: Member, spec: Spec) -> State:
    scale = joint.scale
    rule = ScaleRule(lambda _: scale, delta=joint.delta, floor=joint.rule.floor, raised=joint.rule.raised)
    part = State(pose(member.design, spec), rule, member.theta(joint.theta), joint.kind)
    part.scale, part.delta = scale, joint.delta
    part.iteration, part.change, part.status = joint.iteration, joint.change, joint.status
    return part


class _Test:
    """What needs the groups fitted apart. It is worked out once for them all, when first asked for."""

    def __init__(self, data: Data, shared: JointFit) -> None:
        self.data, self.shared = data, shared

    @lazy
    def apart(self) -> JointFit:
        return _joint_fit(self.data, self.shared.spec.replace(share=None))

    @lazy
    def sharing(self) -> Sharing:
        return Sharing(self.shared.spec.share, *nested_test(self.shared, self.apart))

    @lazy
    def determined(self) -> set[str]:
        found: set[str] = set()
        names = set(self.shared.spec.share)
        for group in range(len(self.apart.function.members)):
            if found != names:
                part = SharedFit(self.apart, group, self, None)
                found |= names - set(undetermined(part.state(), part.noise_estimate.sigma).names)
        return found


def fit_shared(groups: dict[Any, Data], spec: Spec) -> dict[Any, Fit | InputError]:
    """Each group's part of the joint fit. A group that could not be fitted alone is refused and left out."""
    _refuse_options(spec)
    found: dict[Any, Fit | InputError] = {}
    for label, data in groups.items():
        try:
            _refuse_names(design := Design(data, spec), spec)
        except InputError as error:
            if error.data.get("option"):
                raise
            found[label] = error
    labels = [label for label in groups if label not in found]
    if len(labels) < 2:
        message = f"share needs two groups or more that can be fitted, not {len(labels)}"
        cause = "".join(f"; {label}: {error}" for label, error in list(found.items())[:1])
        raise InputError(message + cause, "too_few_groups", option="share")
    pooled = _pooled([groups[label] for label in labels])
    size = len(labels) * design.model.size
    if size > MAX_PARAMETERS or size * len(pooled.y) > MAX_CELLS:
        message = (
            f"{len(labels):,} groups have {size:,} parameters and {len(pooled.y):,} rows, past share's limit"
        )
        raise InputError(
            f"{message} of {MAX_PARAMETERS} parameters and {MAX_CELLS:,} numbers", "too_large", option="share"
        )
    pooled, weighting = settle_weights(pooled, spec, _joint_fit)
    joint = _joint_fit(pooled, spec)
    test = _Test(pooled, joint)
    found |= {label: SharedFit(joint, group, test, weighting) for group, label in enumerate(labels)}
    return {label: found[label] for label in groups}


def _refuse_options(spec: Spec) -> None:
    if spec.make_loss().classifies:
        raise InputError(
            f"share needs a regression loss, not {spec.loss}", "conflict", option="share", other="loss"
        )
    if spec.penalty != "none":
        raise InputError("share takes no penalty", "conflict", option="share", other="penalty")
    for name in TUNABLE:
        if spec.value(name) == "cv":
            raise InputError(
                f"share needs a value for {name}, not cv", "conflict", option="share", other=name
            )


def _refuse_names(design: Design, spec: Spec) -> None:
    model = design.model
    known = (
        list(model.function(np.zeros(model.size)).places) if spec.linear else design.curve_model.formula.free
    )
    for name in spec.share:
        if name in dict(spec.fix):
            raise InputError(
                f"{name} is fixed, so there is no need to share it", "conflict", option="share", other="fix"
            )
        if name not in known:
            raise unknown_parameter("share", name, known)


def _pooled(parts: Sequence[Data]) -> Data:
    """All rows, with the group as a last column."""
    X = np.vstack([np.column_stack([part.X, np.full(len(part.y), g)]) for g, part in enumerate(parts)])
    weights = None
    if any(part.weights is not None for part in parts):
        weights = np.concatenate([np.ones(len(p.y)) if p.weights is None else p.weights for p in parts])
    y = np.concatenate([part.y for part in parts])
    return replace(parts[0], X=X, y=y, weights=weights, names=(*parts[0].names, "group"))


def _joint_fit(pooled: Data, spec: Spec) -> JointFit:
    counted = pooled.counted()
    observations = Observations(pooled, counted, spec.loss, centred=False)
    designs = []
    for group in range(int(pooled.X[-1, -1]) + 1):
        rows = pooled.take(pooled.X[:, -1] == group)
        designs.append(
            Design(replace(rows, X=rows.X[:, :-1], names=rows.names[:-1]), spec, observations.weight_unit)
        )
    model: GroupedLinear | GroupedCurve
    if spec.linear:
        model = GroupedLinear(designs, spec.share, counted)
    else:
        formula = GroupedFormula(designs[0].curve_model.formula, len(designs), spec.share)
        starts = own_starts([pose(design, spec) for design in designs], spec)
        formula.starts = np.array([formula.joined(each) for each in starts])
        model = GroupedCurve(designs, formula, counted, observations)
    return JointFit(spec, answer(pose(Design.of(spec, observations, model), spec), spec), spec)
