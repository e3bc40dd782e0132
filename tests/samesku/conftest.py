import pytest

import samesku
from tests.support.processes import serving


@pytest.fixture(scope="session")
def package_home(make_home):
    yield make_home("package")
    samesku.close()


@pytest.fixture(autouse=True)
def home(package_home, monkeypatch):
    """One data folder for all, since another would start the package's process again."""
    monkeypatch.setenv("SAMESKU_HOME", str(package_home))
    return package_home


@pytest.fixture(scope="session")
def service(make_home):
    """The URL and the key of a service under a path prefix, which takes only small batches."""
    home, key = make_home("service"), "a-key-for-the-tests"
    settings = {"HOME": str(home), "API_KEYS": key, "PUBLIC_URL": "http://localhost/sku"}
    settings |= {f"MAX_BATCH_{items}": "2" for items in ("PAIRS", "PRODUCTS", "SEARCHES")}
    with serving(home, env={f"SAMESKU_{name}": each for name, each in settings.items()}) as server:
        yield f"{server.url}/sku", key
