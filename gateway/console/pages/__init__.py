"""Every page, one module to a subject. Each module here lists its own in `pages`."""

from importlib import import_module
from pkgutil import iter_modules

from gateway.console.visit import Page

PAGES: list[Page] = [
    page for module in iter_modules(__path__) for page in import_module(f"{__name__}.{module.name}").pages
]
