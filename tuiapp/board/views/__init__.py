"""The views, in the order of their menu."""

from tuiapp.board.views import comparisons, fit, simulations
from tuiapp.board.views.sweeps import SWEEPS

VIEWS = {view.name: view for view in (*fit.VIEWS, *SWEEPS, *comparisons.VIEWS, *simulations.VIEWS)}
