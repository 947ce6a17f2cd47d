"""Robust and regularised regression: arrays in, records out.

The public names are listed in `__init__.pyi`. Each loads on first use, so that a `--help` costs no numpy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
