"""The service among other real programs. Nothing here skips: a missing one fails its tests."""

from tests.app.console.conftest import browser, complaints, page, window

__all__ = ["browser", "complaints", "page", "window"]
