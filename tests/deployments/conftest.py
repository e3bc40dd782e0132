"""The service among other real programs. Nothing here skips: a missing one fails its tests."""

import os
from pathlib import Path

import pytest

from tests.app.console.conftest import browser, complaints, page, window

__all__ = ["browser", "complaints", "page", "window"]


@pytest.fixture
def tools():
    """The folder of the programs in tools.lock, which cannot share the project's environment."""
    folder = os.environ.get("SAMESKU_TEST_TOOLS")
    assert folder, "Run `make test-deployments`, which installs the tools that this test needs."
    return Path(folder).absolute()
