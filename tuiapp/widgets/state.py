"""What the panes are given to draw. They read it and never change it."""

from collections.abc import Hashable
from dataclasses import dataclass

from engine import lazy
from tuiapp.drawing.text import Span
from tuiapp.plots.chart import Chart
from tuiapp.plots.scene import Scene
from tuiapp.session.session import Session
from tuiapp.views.view import Table, View


@dataclass(frozen=True, eq=False)
class Content:
    """What a view makes of a scene, each part worked out when a pane first asks for it."""

    view: View
    scene: Scene | None
    #: Everything else that the parts depend on.
    version: Hashable

    @lazy
    def chart(self) -> Chart | None:
        return None if self.scene is None else self.view.chart(self.scene)

    @lazy
    def lower(self) -> Chart | None:
        return self.view.lower(self.scene) if self.scene and self.view.roomy else None

    @lazy
    def preview(self) -> Chart | None:
        return None if self.scene is None else self.view.preview(self.scene)

    @lazy
    def table(self) -> Table | None:
        return None if self.scene is None else self.view.table(self.scene)


@dataclass(frozen=True, eq=False)
class State:
    session: Session
    content: Content
    cursor: int | None
    #: What a pane says while it has nothing to show.
    waiting: Span

    @property
    def view(self) -> View:
        return self.content.view

    @property
    def scene(self) -> Scene | None:
        return self.content.scene
