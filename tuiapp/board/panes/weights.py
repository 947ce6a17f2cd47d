"""Every point's weight at the iteration on show."""

from collections.abc import Sequence

from engine.digits import brief
from tuiapp.board.actions.looking import reveal
from tuiapp.board.board import Board, Pane
from tuiapp.board.ranking import ORDERS, Ranking
from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, scrolled
from tuiapp.plots.scene import MARKS, Scene
from tuiapp.reports.grid import Grid, cell_text

_BAR, _MOST_PREDICTORS = 6, 20


class WeightsPane(Pane):
    def __init__(self) -> None:
        self.top = self.order = 0

    def ranking(self, board: Board, scene: Scene) -> Ranking:
        return board.memo("ranking", (scene, self.order), lambda: Ranking.of(scene, self.order))

    def draw(self, board: Board, width: int, height: int) -> list[Line]:
        scene, focused, rows = board.scene(), board.focus == "weights", max(1, height - 3)
        body: list[Line] = []
        foot: Line = []
        if scene is not None:
            ranking, count = self.ranking(board, scene), len(scene.sample)
            at = None if board.cursor is None else ranking.rank(board.cursor)
            self.top = top = 0 if at is None else scrolled(self.top, at, rows, count)
            columns = board.memo(
                "weights", (ranking, top, rows), lambda: _columns(scene, ranking.window(top, rows).tolist())
            )
            roles = ["dim" if cell == "excl." else "" for cell in columns[-2].cells]
            body, _ = table(board.pen, columns, width - 2, roles, None if at is None else at - top, focused)
            foot = [] if at is None else [(f"{at + 1:,} of {count:,}", "dim")]
        relative = scene and scene.step and scene.step.loss.relative_weights
        title = board.title("weights", "Weights/median" if relative else "Weights")
        order = "worst first" if relative and not self.order else ORDERS[self.order]
        return board.pen.frame(body, width, height, title, focused, [(order, "dim")], foot)

    def move(self, board: Board, across: int, down: int) -> None:
        if (scene := board.scene()) is not None and down:
            ranking = self.ranking(board, scene)
            at = 0 if board.cursor is None else ranking.rank(board.cursor) + down
            board.cursor = int(ranking.window(max(0, min(len(scene.sample) - 1, at)), 1)[0])
            reveal(board)

    def sort(self, board: Board) -> None:
        self.order = (self.order + 1) % len(ORDERS)


def _lined_up(values: Sequence[float]) -> list[str]:
    return [cell_text(row[0]) for row in Grid.of([("", values)]).rows]


def _columns(scene: Scene, shown: list[int]) -> list[Column]:
    sample, points, dataset = scene.sample, scene.points, scene.sample.dataset
    weights, kinds = points.relative[shown].tolist(), scene.kinds[shown].tolist()
    texts = [
        "excl." if not sample.included[i] else f"{w:.3f}" if w == 0 or 0.001 <= w < 10 else brief(w, 2)
        for i, w in zip(shown, weights, strict=True)
    ]
    halves = [round(2 * _BAR * min(1, w)) if w > 0 else 0 for w in weights]
    bars = [
        MARKS[kind][0] + " " + "━" * (h // 2) + "╸" * (h % 2) for kind, h in zip(kinds, halves, strict=True)
    ]
    dated = dataset.x_column and dataset.x_column.kind != "number"
    xs = (sample.X[shown, 0] if sample.X.shape[1] == 1 else points.fitted[shown]).tolist()
    labels = [sample.label(i) for i in shown]
    return [
        Column("row", [sample.number(i) for i in shown], least=len(str(len(sample)))),
        *[Column("label", labels, 1, True)] * bool(dataset.table.text_columns),
        Column(
            "x" if sample.X.shape[1] == 1 else "fitted",
            [dataset.x_column.show(x) for x in xs] if dated and dataset.x_column else _lined_up(xs),
            2,
            least=6,
        ),
        *(
            Column(name, _lined_up(sample.X[shown, j].tolist()), 4 + j)
            for j, name in enumerate(dataset.names[:_MOST_PREDICTORS])
            if len(dataset.names) > 1
        ),
        Column("y", _lined_up(sample.y[shown].tolist()), 3, least=6),
        Column("residual", _lined_up(points.residuals[shown].tolist())),
        Column("weight", texts),
        Column("", bars, 0, True, _BAR + 2, [MARKS[kind][1] for kind in kinds]),
    ]
