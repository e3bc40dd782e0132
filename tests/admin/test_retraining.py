"""From an upload to a live model, with the real trainer."""

import random

from app.jobs.kinds import installed_kinds
from app.jobs.worker import Worker
from tests.support.admin import upload

BRANDS = ["Acme", "Zenith", "Orbit", "Nimbus", "Vertex", "Lumen", "Pico", "Quill"]
THINGS = ["kettle", "toaster", "blender", "mixer", "heater", "iron", "grill", "juicer"]


def labels():
    chance = random.Random(0)
    for brand in BRANDS:
        for thing in THINGS:
            other = chance.choice([each for each in THINGS if each != thing])
            yield f"{brand} {thing}", f"{brand} {thing} deluxe", 1
            yield f"{brand} {thing}", f"{brand} {other} deluxe", 0


def test_uploaded_labels_become_the_active_version(admin, services):
    rows = list(labels())
    dataset = upload(admin, [*rows, (*rows[0][:2], 0)]).json()["id"]
    request = {"kind": "equivalence", "settings": {"epochs": 2}, "activate": "always"}
    address = admin.post("/v1/admin/training-jobs", json=request).headers["location"]
    assert Worker(services, installed_kinds()).run_next()

    job = admin.get(address).json()
    assert job["state"] == "succeeded", job["error"]
    assert {"epoch", "loss", "valid_score"} <= job["progress"].keys()
    result, counts = job["result"], job["result"]["labels"]
    assert counts["train"] + counts["held_out"] + counts["crossing"] == len(rows) - 1
    assert [problem["code"] for problem in result["problems"]] == ["contradictory_labels"]
    assert result["conventions"].keys() == {"aliases", "ignored", "tolerated"}
    assert result["gate"]["new"]["pairs"] == result["gate"]["active"]["pairs"] == counts["held_out"]

    pair = {"left": "a kettle", "right": "a grill", "model": "equivalence"}
    verdict = admin.post("/v1/match", json=pair).json()
    assert verdict["model"] == result["model"] == {"name": "equivalence", "version": 2}
    newest = admin.get("/v1/admin/models/equivalence/versions").json()["versions"][-1]
    assert (newest["thresholds"], newest["metrics"]["datasets"]) == (
        result["thresholds"],
        [dataset],
    )
