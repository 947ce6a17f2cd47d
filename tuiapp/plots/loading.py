"""plotext, without the parts that take most of its import time and that nothing here uses.

They cost about 65 ms, which is over a third of a bare Textual app's whole start. A later import is no help,
since the first frame has the fit on it.
"""

import sys
from importlib import import_module
from types import SimpleNamespace
from typing import Any


def _lean_plotext() -> Any:
    """Its own help, its tests and its image support stand aside while it is imported."""
    idle: dict[str, Any] = {
        "plotext._doc.doc": SimpleNamespace(docs=None),
        "plotext._tests.run": SimpleNamespace(test=None),
        "PIL": None,
    }
    idle = {name: stand_in for name, stand_in in idle.items() if name not in sys.modules}
    sys.modules.update(idle)
    try:
        return import_module("plotext")
    finally:
        for name in idle:
            del sys.modules[name]


plotext = _lean_plotext()
