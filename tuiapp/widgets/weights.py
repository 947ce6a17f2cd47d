"""Every point's weight at the iteration on show."""

import os
import re
from collections.abc import Sequence

from engine import brief
from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, scrolled
from tuiapp.plots.scene import MARKS, Scene
from tuiapp.reports.grid import Grid, cell_text
from tuiapp.widgets.pane import LinePane, PointChosen, PointOpened
from tuiapp.widgets.ranking import ORDERS, Ranking
from tuiapp.workspace.sample import Sample

_BAR, _MOST_PREDICTORS = 6, 20
#: From this width there is room for a bar beside each weight's mark, even with prior weights.
_ROOMY = 40
_SHORT_LABEL = 7


class WeightsPane(LinePane):
    NUMBER = 3
    _top = _order = 0
    #: What was last searched for.
    searched = ""

    def _ranking(self, scene: Scene) -> Ranking:
        return self.remember("ranking", (scene, self._order), lambda: Ranking.of(scene, self._order))

    def draw(self, width: int, height: int) -> list[Line]:
        scene, point, rows = self.state.scene, self.state.cursor, max(1, height - 1)
        if scene is None:
            self.entitle("Weights")
            return []
        ranking, count = self._ranking(scene), len(scene.sample)
        at = None if point is None else ranking.rank(point)
        self._top = top = 0 if at is None else scrolled(self._top, at, rows, count)
        shown = self.remember("window", (ranking, top, rows), lambda: ranking.window(top, rows).tolist())
        columns = self.remember("columns", (ranking, top, rows, width), lambda: _columns(scene, shown, width))
        roles = ["" if scene.sample.included[i] else "dim" for i in shown]
        title, order = _titles(scene, self._order)
        self.entitle(title, [(order, "dim")], [] if at is None else [(f"{at + 1:,}/{count:,}", "dim")])
        focused = self.screen.focused is self
        return table(self.pen, columns, width, roles, None if at is None else at - top, focused)[0]

    def move(self, across: int, down: int) -> None:
        if (scene := self.state.scene) is not None and down:
            ranking, point = self._ranking(scene), self.state.cursor
            at = 0 if point is None else ranking.rank(point) + down
            self.post_message(PointChosen(int(ranking.window(max(0, min(len(scene.sample) - 1, at)), 1)[0])))

    def enter(self) -> None:
        self.post_message(PointOpened())

    def sort(self) -> None:
        self._order = (self._order + 1) % len(ORDERS)


def _reweighs(scene: Scene) -> bool:
    return scene.step is not None and scene.step.loss.family != "l2"


def _titles(scene: Scene, order: int) -> tuple[str, str]:
    if not _reweighs(scene):
        return "Weights all 1" if scene.step else "Points", ORDERS[order] if order else "worst first"
    if scene.step and scene.step.loss.relative_weights:
        return "Weights/median", ORDERS[order] if order else "worst first"
    return "Weights", ORDERS[order]


def _lined_up(values: Sequence[float]) -> list[str]:
    return [cell_text(row[0]) for row in Grid.of([("", values)]).rows]


def _columns(scene: Scene, shown: list[int], width: int) -> list[Column]:
    sample, points, dataset, step = scene.sample, scene.points, scene.sample.dataset, scene.step
    columns = [Column("row", [sample.number(i) for i in shown], least=len(str(len(sample))))]
    if sample.x is None and sample.X.shape[1] > 1:
        columns.append(Column("fitted", _lined_up(points.fitted[shown].tolist()), 4, least=6))
        for j, name in enumerate(dataset.names[:_MOST_PREDICTORS]):
            columns.append(Column(name, _lined_up(sample.X[shown, j].tolist()), 6 + j))
    else:
        xs, own = [sample.position(i)[0][0] for i in shown], dataset.x_column
        cells = [own.show(x) for x in xs] if own and own.kind != "number" else _lined_up(xs)
        columns.append(Column("x", cells, 4, least=6))
    columns.append(Column("y", _lined_up(sample.y[shown].tolist()), 5, least=6))
    weighted = step is not None and step.weighted
    columns.append(Column("residual", _lined_up(points.residuals[shown].tolist()), 3 if weighted else 0))
    if step is not None and weighted:
        # The loss sees the weighted residual, so it is the one that must be on show.
        priors = [prior_weight(scene, i) for i in shown]
        columns.append(Column("prior", ["-" if p is None else brief(p, 2) for p in priors], 2))
        columns.append(Column("√p·r", _lined_up(points.scaled[shown].tolist())))
    labels = [_label(sample, i) for i in shown]
    longest = max(map(len, labels), default=0)
    if _reweighs(scene):
        weights = _weights(scene, shown, bars=width >= _ROOMY or not weighted)
        if longest and longest > _room([*columns, *weights], width):
            weights = _weights(scene, shown, bars=False)
        columns += weights
    if longest:
        room = max(_SHORT_LABEL, _room(columns, width))
        cut = [label if len(label) <= room else label[: room - 1] + "…" for label in labels]
        columns.insert(1, Column("label", cut, 1, True, names=True))
    return columns


def replicate_of(sample: Sample, i: int) -> str:
    """The point's y column, where several stand side by side."""
    choice, part = sample.dataset.choice, sample.part(i)
    names = (choice.y, *choice.more_y) if choice.y and choice.more_y else ()
    return max((name for name in names if part.endswith(name)), key=len, default="")


def _label(sample: Sample, i: int) -> str:
    """A replicate's begins with what tells its column from the others, since the end may be cut off."""
    label, choice = sample.label(i), sample.dataset.choice
    if not (name := replicate_of(sample, i)):
        return label
    shared = os.path.commonprefix([choice.y or "", *choice.more_y])  # noqa: RUF071  (these are not paths)
    whole_words = re.sub(r"[^\W_]+$", "", shared)
    own = name.removeprefix(whole_words if len(shared) - len(whole_words) < _SHORT_LABEL - 2 else shared)
    return f"{own or name} {'' if label == sample.group else label}".rstrip()


def _room(columns: list[Column], width: int) -> int:
    """What is left for a label beside the columns that are never dropped."""
    kept = [column for column in columns if column.rank == 0]
    return width - 1 - sum(1 + max(each.least, len(each.heading), *map(len, each.cells)) for each in kept)


def prior_weight(scene: Scene, i: int) -> float | None:
    """A point's prior weight over their mean, which is the square of what its residual is multiplied by."""
    residual = float(scene.points.residuals[i])
    if not (scene.sample.included[i] and residual):
        return None
    return (float(scene.points.scaled[i]) / residual) ** 2


def _weights(scene: Scene, shown: list[int], bars: bool) -> list[Column]:
    texts, pictures, roles = [], [], []
    for i in shown:
        weight, (mark, role) = float(scene.points.relative[i]), MARKS[scene.kinds[i]]
        if not scene.sample.included[i]:
            texts.append("excl.")
        else:
            texts.append(f"{weight:.3f}" if weight == 0 or 0.001 <= weight < 10 else brief(weight, 2))
        whole, half = divmod(round(2 * _BAR * min(1, weight)) if weight > 0 else 0, 2)
        pictures.append(f"{mark} {'━' * whole}{'╸' * half}" if bars else mark)
        roles.append(role)
    return [Column("weight", texts), Column("", pictures, 0, True, _BAR + 2 if bars else 1, roles)]
