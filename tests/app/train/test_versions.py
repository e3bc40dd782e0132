import io
import pickle

import pytest

from models.store.bundle import write_bundle
from tests.app.train.matchers import GULLIBLE, SOUND
from tests.support.models import save, toy_model

MODEL = "/v1/admin/models/shop"
PAIR = {"left": "kettle", "right": "socks", "model": "shop"}


@pytest.fixture(autouse=True)
def first_version(database):
    save(database, "shop", SOUND, activate=True)


def bundle_of(model):
    write_bundle(model, bundle := io.BytesIO())
    return bundle.getvalue()


@pytest.mark.both_databases
def test_rollback_retraces_the_activations(admin, database):
    before = admin.post("/v1/match", json=PAIR).json()
    for _ in range(3):
        save(database, "shop", GULLIBLE)
    for version in (2, 4):  # Version 3 is never live.
        assert admin.post(f"{MODEL}/activate", json={"version": version}).json()["active"]
    assert admin.post("/v1/match", json=PAIR).json()["model"]["version"] == 4
    assert admin.delete(f"{MODEL}/versions/4").json()["code"] == "version_active"

    assert admin.post(f"{MODEL}/rollback?version=2").json()["code"] == "version_not_active"
    assert [admin.post(f"{MODEL}/rollback").json()["version"] for _ in range(2)] == [2, 1]
    assert admin.post("/v1/match", json=PAIR).json() == before
    assert admin.post(f"{MODEL}/rollback").json()["code"] == "nothing_to_roll_back"

    assert admin.delete(f"{MODEL}/versions/4").status_code == 204
    listed = admin.get(f"{MODEL}/versions").json()["versions"]
    assert [(each["version"], each["active"]) for each in listed] == [
        (1, True),
        (2, False),
        (3, False),
    ]


def test_an_exported_version_answers_alike_once_imported(admin):
    bundle = admin.get(f"{MODEL}/versions/1/export")
    assert bundle.headers["content-disposition"] == 'attachment; filename="shop-1.samesku"'
    imported = admin.post("/v1/admin/models/copy/import", files={"file": bundle.content}).json()
    assert (imported["version"], imported["origin"], imported["active"]) == (1, "imported", True)
    original, copy = (
        admin.post("/v1/match", json={**PAIR, "model": name}) for name in ("shop", "copy")
    )
    assert original.json()["score"] == copy.json()["score"]


def test_a_truncated_or_foreign_bundle_is_refused_and_runs_no_code(admin, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    toy = bundle_of(toy_model())
    files = [toy[:-20], pickle.dumps(Trap()), b"", toy, bundle_of(toy_model(kind="equivalence"))]
    codes = [admin.post(f"{MODEL}/import", files={"file": file}).json()["code"] for file in files]
    assert codes == [*["invalid_bundle"] * 3, "unknown_kind", "invalid_model"]
    assert not (tmp_path / "ran").exists()
    assert len(admin.get(f"{MODEL}/versions").json()["versions"]) == 1
