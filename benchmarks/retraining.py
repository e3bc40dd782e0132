"""Retraining over HTTP on shops that the starter never saw, under steady match traffic.

    python -m benchmarks.retraining DATA_FOLDER

Each set gets a new server: upload, retrain with default settings, roll back, activate, roll back.
The time runs from the upload to the end of the job, and includes compiling.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

import httpx2
import numpy as np
import typer

from app.access.token import admin_token
from app.settings import Settings
from benchmarks.retraining_traffic import Traffic, steady_traffic
from benchmarks.speed_server import serving
from models.files.pairs import read_pairs
from models.matching.evaluation import f1_score
from models.product import LabelledPair

MODEL = "/v1/admin/models/equivalence"
DWELL_SECONDS = 2


class Shop(NamedTuple):
    name: str
    test_file: str
    target: str


SHOPS = [
    Shop("polish-grocery", "test", "F1 76 in under 180 s"),
    Shop("ember-fashion-zh", "test-unseen", "F1 62"),
]


def main(
    data_folder: Annotated[Path, typer.Argument(help="Holds polish-grocery and ember-fashion-zh.")],
    valid: Annotated[bool, typer.Option(help="Score the validation files, for tuning.")] = False,
) -> None:
    for shop in SHOPS:
        scored = "valid" if valid else shop.test_file
        print(f"{shop.name}/{scored} (target on {shop.test_file}: {shop.target})")
        pairs = list(read_pairs(data_folder / shop.name / f"{scored}.csv.gz"))
        with TemporaryDirectory() as home, serving(Path(home)) as server:
            token = admin_token(Settings(home=Path(home), admin_token=None, admin_token_file=None))
            server.http.headers["Authorization"] = f"Bearer {token}"
            with steady_traffic(server.http.base_url, pairs) as traffic:
                _measure(server.http, data_folder / shop.name / "train.csv.gz", pairs)
            _report_traffic(traffic)


def _measure(http: httpx2.Client, labels: Path, pairs: list[LabelledPair]) -> None:
    before = _verdicts(http, pairs)
    start = time.perf_counter()
    result = _retrain(http, labels)
    seconds = time.perf_counter() - start
    print(f"  Retrained on {result['labels']['train']:,} labels in {seconds:.0f} s")
    print(f"  {result['gate']['reason']}")
    print(f"  F1: {_f1(before, pairs):.1f} before, {_f1(_verdicts(http, pairs), pairs):.1f} after")
    if result["activated"]:
        _switch(http, "rollback")
    _switch(http, "activate", {"version": result["model"]["version"]})
    _switch(http, "rollback")
    changed = sum(old != new for old, new in zip(before, _verdicts(http, pairs), strict=True))
    print(f"  Verdicts that differ after the rollback: {changed} of {len(pairs):,}")


def _retrain(http: httpx2.Client, labels: Path) -> Any:
    files = {"file": (labels.name, labels.read_bytes())}
    http.post("/v1/admin/datasets", files=files).raise_for_status()
    job = (
        http.post("/v1/admin/training-jobs", json={"kind": "equivalence"}).raise_for_status().json()
    )
    while job["state"] in ("queued", "running"):
        time.sleep(0.5)
        job = http.get(f"/v1/jobs/{job['id']}").raise_for_status().json()
    if job["state"] != "succeeded":
        raise SystemExit(f"Training did not succeed: {job['error']}")
    return job["result"]


def _switch(http: httpx2.Client, action: str, body: Any = None) -> None:
    http.post(f"{MODEL}/{action}", json=body).raise_for_status()
    time.sleep(DWELL_SECONDS)


def _verdicts(http: httpx2.Client, pairs: list[LabelledPair]) -> Any:
    body = {"pairs": [{"left": pair.left.name, "right": pair.right.name} for pair in pairs]}
    return http.post("/v1/match/batch", json=body).raise_for_status().json()["results"]


def _f1(verdicts: Any, pairs: list[LabelledPair]) -> float:
    answers = np.array([verdict["match"] for verdict in verdicts])
    return 100 * f1_score(answers, np.array([pair.match for pair in pairs]))


def _report_traffic(traffic: Traffic) -> None:
    median, slowest = 1000 * np.percentile(traffic.seconds, [50, 100])
    print(f"  Traffic: {traffic.failed} of {len(traffic.seconds):,} requests failed", end="; ")
    print(f"median {median:.0f} ms, slowest {slowest:.0f} ms; versions seen: {traffic.versions}")


if __name__ == "__main__":
    typer.run(main)
