"""Finding the views. Their modules are imported when the first is asked for that is not the fit."""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

from tuiapp import views
from tuiapp.views.fit import FitView
from tuiapp.views.view import View

HOME = FitView.name


def _descendants(parent: type[View]) -> Iterator[type[View]]:
    for child in parent.__subclasses__():
        yield from (child, *_descendants(child))


def all_views() -> list[type[View]]:
    """Every subclass that has a name of its own, in the order of the menu."""
    for module in iter_modules(views.__path__, f"{views.__name__}."):
        import_module(module.name)
    named = {view.name: view for view in _descendants(View) if "name" in vars(view)}
    return sorted(named.values(), key=lambda view: view.place)


def view_class(name: str) -> type[View]:
    return FitView if name == HOME else next(view for view in all_views() if view.name == name)
