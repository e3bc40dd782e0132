"""Things for requests to find: a catalogue, jobs, a label, a dataset and versions of a model."""

import re
from typing import Any

import httpx2

from app.jobs.kinds import JOB_KINDS
from app.jobs.queue import list_jobs
from app.jobs.worker import Worker
from app.services import Services
from benchmarks.crashes.activations import bundle_of_matcher

CATALOG = "/v1/catalogs/phones"
_NAMES = ["Apple iPhone 5 Black", "iPhone Five Blk", "Apple iPhone 5 White", "Apple iPhone 5"]
_ROWS = [f"p{row + 1},{name},{row // 2}" for row, name in enumerate(_NAMES)]
OFFERS = "\n".join(["id,name,cluster", *_ROWS]).encode()
PAIRS = "\n".join(["left,right,label", *(f"Mug {n},Mug {n} l,{n % 2}" for n in range(40))]).encode()
_DOUBTFUL_OFFER = b"id,name\no1,iPhone 5 16GB"
_NEEDS_HISTORY = re.compile(
    r"/(merge|split|import/preview|undo|review/answer)$|/(links|decisions)/"
)


class Stock:
    """The server's test data.

    `values` gives, for a parameter or a field, some values that name a thing that exists.
    """

    def __init__(self, http: httpx2.Client, services: Services) -> None:
        self._http = http
        self._services = services
        models = self._call("GET", "/v1/models")["models"]
        self.values: dict[str, list[Any]] = {
            "catalog": ["phones"],
            "id": ["p1", "p2"],
            "model": [model["name"] for model in models],
            "kind": [model["kind"] for model in models],
            "name": ["spare"],
            **{name: ["black", "white"] for name in ("word", "a", "b", "c")},
            "file": [OFFERS, OFFERS, PAIRS, bundle_of_matcher()],
        }
        self._add_jobs()
        self.replenish()

    def replenish(self) -> None:
        """Put back whatever a request may have deleted."""
        self._put_products()
        label = {"left": _NAMES[0], "right": _NAMES[2], "match": False}
        self.values["label_id"] = [self._call("POST", "/v1/feedback", json=label)["id"]]
        dataset = self._call("POST", "/v1/admin/datasets", files={"file": PAIRS})["id"]
        self.values |= {"dataset_id": [dataset], "datasets": [[dataset]]}
        upload = {"files": {"file": bundle_of_matcher()}, "data": {"activate": "true"}}
        added = [self._call("POST", "/v1/admin/models/spare/import", **upload) for _ in range(2)]
        self.values["version"] = [1, *(each["version"] for each in added)]

    def prepare(self, route: str) -> dict[str, list[Any]]:
        """Make what this route alone needs. Its values for those things replace the usual ones."""
        if not _NEEDS_HISTORY.search(route):
            return {}
        self._http.delete(CATALOG)
        self._put_products()
        imported = self._call("POST", f"{CATALOG}/import", files={"file": OFFERS})
        self._call("POST", f"{CATALOG}/dedupe")
        link = self._call("POST", f"{CATALOG}/link", files={"file": _DOUBTFUL_OFFER})
        self._run_jobs()
        [row] = self._call("GET", f"{CATALOG}/links/{link['id']}/rows")["rows"]
        cluster, *others = (
            self._call("GET", f"{CATALOG}/products/{id}")["cluster"] for id in ("p2", "p3", "p4")
        )
        if "/decisions/" in route:
            merged = self._call("POST", f"{CATALOG}/clusters/merge", json={"clusters": others})
            return {"catalog": ["phones"], "id": [merged["decision"]["id"]]}
        return {
            "catalog": ["phones"],
            "file": [OFFERS],
            "import_id": [imported["id"]],
            "link_id": [link["id"]],
            "number": [row["number"]],
            "id": [cluster],
            "clusters": [others],
        }

    def job_faults(self) -> list[str]:
        """Run the queued data jobs, and describe those that failed with `internal_error`."""
        self._run_jobs()
        with self._services.database.read() as connection:
            failed = list_jobs(connection, 10_000, state="failed")
        return [
            f"A job of {job.kind} failed unexpectedly: {job.parameters}"
            for job in failed
            if job.error and job.error["code"] == "internal_error"
        ]

    def _add_jobs(self) -> None:
        """Add three jobs that have succeeded, and one that can still be cancelled."""
        self._put_products()
        jobs = [self._call("POST", f"{CATALOG}/import", files={"file": OFFERS})]
        jobs += [self._call("POST", f"{CATALOG}/dedupe")]
        jobs += [self._call("POST", f"{CATALOG}/link", files={"file": OFFERS})]
        self._run_jobs()
        jobs += [self._call("POST", f"{CATALOG}/import", files={"file": OFFERS})]
        self.values |= {"job_id": [job["id"] for job in jobs], "import_id": [jobs[0]["id"]]}

    def _put_products(self) -> None:
        products = [{"id": f"p{id}", "name": name} for id, name in enumerate(_NAMES, 1)]
        self._call("PUT", CATALOG, json={})
        body = {"products": products, "allow_takeover": True}
        self._call("PUT", f"{CATALOG}/products", json=body)

    def _run_jobs(self) -> None:
        while Worker(self._services, JOB_KINDS).run_next("data"):
            pass

    def _call(self, method: str, path: str, **content: Any) -> Any:
        return self._http.request(method, path, **content).raise_for_status().json()
