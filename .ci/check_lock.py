"""The lock pins every package in this environment, and no lock names a place to download from."""

import re
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

lock = Path("requirements.lock").read_text()
pinned = set(re.findall(r"^([\w.-]+)==", lock, re.MULTILINE))
installed = {canonicalize_name(package.name) for package in distributions()}
unpinned = sorted(installed - pinned - {"pip", "samesku", "setuptools"})

assert not unpinned, f"requirements.lock lacks {unpinned}. Run `make lock`."
for path in ("requirements.lock", "tests/deployments/tools.lock"):
    assert "://" not in Path(path).read_text(), f"{path} holds an address."
