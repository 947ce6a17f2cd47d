"""The views, in the order of their menu."""

from tuiapp.views import comparisons, fit, simulations
from tuiapp.views.sweeps import SWEEPS

VIEWS = {view.name: view for view in (*fit.VIEWS, *SWEEPS, *comparisons.VIEWS, *simulations.VIEWS)}
