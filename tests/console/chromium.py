"""The browser that drives the console. One that is named must work, so CI cannot skip unawares."""

import os
import shutil

import pytest

_INSTALLED = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
_ABSENT = "The console's browser tests need Chromium. Install it, or set SAMESKU_TEST_CHROMIUM."

PROGRAM = os.environ.get("SAMESKU_TEST_CHROMIUM") or next(filter(None, _INSTALLED), None)
NEEDS_BROWSER = [] if PROGRAM else [pytest.mark.skip(reason=_ABSENT)]
