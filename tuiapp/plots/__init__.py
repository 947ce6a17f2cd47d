"""Arrays to lines of styled text, through plotext."""

import sys
from types import SimpleNamespace

# Two thirds of plotext's import time goes on building docstrings for its own help, which nothing here shows.
sys.modules.setdefault("plotext._doc.doc", SimpleNamespace(docs=None))  # type: ignore[arg-type]
