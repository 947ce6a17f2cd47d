"""The containers that hold the panes. They say which are on show; the stylesheet says where."""

from collections.abc import Mapping, Sequence

from textual.containers import Horizontal, Vertical
from textual.geometry import Size

from tuiapp.widgets.pane import Pane

#: Below this the panes cannot share the screen, and the focused one has it all.
_LEAST_WIDTH, _LEAST_HEIGHT = 64, 18
#: From this height there is room for a second plot, every loss's name, and the verdict beside a lesson.
TALL = 34
_WIDE, _VAST = 110, 150


def _breakpoints(size: Size) -> dict[str, bool]:
    """Textual's own apply only after a first layout, so that everything would be drawn twice."""
    return {"-wide": size.width >= _WIDE, "-vast": size.width >= _VAST, "-tall": size.height >= TALL}


class Layout(Vertical):
    def __init__(self, panes: Mapping[str, Pane], size: Size) -> None:
        side = Vertical(panes["loss"], panes["settings"], panes["weights"], id="side")
        main = Vertical(panes["plot"], panes["log"], id="main")
        upper = Horizontal(side, main, panes["preview"], panes["aside"], id="upper")
        classes = " ".join(name for name, holds in _breakpoints(size).items() if holds)
        super().__init__(upper, panes["text"], panes["table"], classes=classes)
        #: Each after those that it holds.
        self._containers = side, main, upper, self
        self._panes = panes
        self._shown: object = None

    @property
    def crowded(self) -> bool:
        width, height = self.app.size
        return width < _LEAST_WIDTH or height < _LEAST_HEIGHT

    def show(self, names: Sequence[str], rows: Mapping[str, int], lesson: bool) -> bool:
        """`rows` is what each pane under the plot asks for. True if the arrangement has changed."""
        classes = _breakpoints(self.app.size)
        classes |= {"-lesson": lesson and not classes["-tall"], "-alone": len(names) == 1}
        classes["-no-weights"] = "weights" not in names
        if self._shown == (names, rows, classes):
            return False
        self._shown = names, rows, classes
        self.update_classes(classes)
        for name, pane in self._panes.items():
            pane.display = name in names
        for name in ("table", "text"):
            self._panes[name].styles.height = rows[name] + 1 if name in rows else None
            self._panes[name].set_class(name in rows, "-under")
        for container in self._containers:
            container.display = any(child.display for child in container.children)
        return True
