"""Turns each kind of block into what its template shows.

A view is registered for its model with `@view.register`. Every module here is loaded, so a new
block needs no list edited.
"""

import importlib
import pkgutil

from cmcore.report.blocks.base import view

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["view"]
