"""OpenRefine itself reconciles a column, driven by the commands that its own pages send."""

import json
import os
from pathlib import Path

import httpx2
import pytest

from tests.support.processes import PATIENCE_SECONDS, wait_for
from tests.support.programs import free_port, running

# Debian's folder. Its `openrefine` command is a shell that would not pass a signal on to Java.
INSTALLED = Path("/usr/share/openrefine")
KEY = "k3y+/="

PRODUCTS = [
    {"id": "black#1", "name": "Apple iPhone 5 16GB Black"},
    {"id": "white", "name": "Apple iPhone 5 16GB White"},
    {"id": "żółw", "name": "Żywiec Zdrój woda niegazowana 1,5 l"},
    {"id": "pen", "name": "Bic Cristal ballpoint pen", "gtins": ["4006381333931"]},
    *({"id": f"kettle{n}", "name": f"Fenwold KT-{n} Kettle"} for n in range(100, 130)),
]
# Name, colour, barcode, and the id that the cell should be matched to.
ROWS = [
    ("Apple iPhone 5 16 GB", "black", "", "black~231"),
    ("Apple iPhone 5 16 GB", "white", "", "white"),
    ("ŻYWIEC ZDRÓJ woda niegazowana 1500 ml", "", "", "żółw"),
    ("Kugelschreiber", "", "4006381333931", "pen"),
    ("Oak table & 4 chairs, 50% off", "", "", None),
    *((f"FENWOLD kettle KT{n}", "", "", f"kettle{n}") for n in range(100, 120)),
]


class OpenRefine:
    def __init__(self, http):
        self._http = http

    def get(self, command, **params):
        return self._http.get(command, params=params).raise_for_status().json()

    def post(self, command, params, **body):
        token = self.get("get-csrf-token")["token"]
        return self._http.post(command, params={**params, "csrf_token": token}, **body)

    def create_project(self, rows):
        table = "".join("\t".join(row) + "\n" for row in rows)
        form = {"format": "text/line-based/*sv", "options": json.dumps({"encoding": "UTF-8"})}
        files = {"project-file": ("offers.tsv", table)}
        created = self.post("create-project-from-upload", {}, data=form, files=files)
        return httpx2.URL(created.headers["Location"]).params["project"]


@pytest.fixture
def openrefine(tmp_path):
    """Without its extensions and pages, which are what call Wikidata and check for updates."""
    (webapp := tmp_path / "webapp").mkdir()
    (webapp / "extensions").mkdir()
    for part in ("WEB-INF", "modules"):
        (webapp / part).symlink_to(INSTALLED / "webapp" / part)
    port = free_port()
    command = [INSTALLED / "refine", "-i", "127.0.0.1", "-p", str(port), "-m", "256M"]
    command += ["-w", webapp, "-d", tmp_path / "projects", "-x", "refine.headless=true"]
    # The quick compiler alone starts Java in half the time.
    env = os.environ | {"HOME": str(tmp_path), "JAVA_OPTIONS": "-XX:TieredStopAtLevel=1"}
    address = f"http://127.0.0.1:{port}/command/core/"
    with (
        running(command, port, env=env),
        httpx2.Client(base_url=address, timeout=PATIENCE_SECONDS, trust_env=False) as http,
    ):
        yield OpenRefine(http)


@pytest.fixture
def service_url(start_server):
    server = start_server("--no-worker", env={"SAMESKU_API_KEYS": f"{KEY}:ro,writer"})
    stocked = server.http.put(
        "/v1/catalogs/shop/products",
        json={"products": PRODUCTS},
        headers={"Authorization": "Bearer writer"},
    )
    stocked.raise_for_status()
    return f"{server.url}/reconcile/shop?api_key={KEY}"


def test_a_column_is_reconciled_with_the_help_of_two_others(openrefine, service_url):
    id = openrefine.create_project([("Name", "Colour", "EAN"), *(row[:3] for row in ROWS)])
    column = {"project": id, "columnName": "Name"}

    guessed = openrefine.post("guess-types-of-column", column | {"service": service_url}).json()
    assert [each["id"] for each in guessed["types"]] == ["product"]

    config = {
        "mode": "standard-service",
        "service": service_url,
        "type": {"id": "product", "name": "Product"},
        "autoMatch": True,
        "columnDetails": [
            {"column": "Colour", "propertyName": "Colour", "propertyID": "colour"},
            {"column": "EAN", "propertyName": "Barcode", "propertyID": "gtin"},
        ],
    }
    form = {"config": json.dumps(config), "engine": json.dumps({"facets": []})}
    assert openrefine.post("reconcile", column, data=form).json()["code"] == "pending"
    wait_for(lambda: not openrefine.get("get-processes", project=id)["processes"])

    page = openrefine.get("get-rows", project=id, limit=len(ROWS))
    cells = [page["pool"]["recons"][str(row["cells"][0]["r"])] for row in page["rows"]]
    assert [cell.get("m") and cell["m"]["id"] for cell in cells] == [row[3] for row in ROWS]
