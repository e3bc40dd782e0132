"""A caller who uploads versions of a matcher and switches between them."""

from functools import cache
from io import BytesIO
from random import Random
from typing import NamedTuple

import httpx2
import numpy as np
from sqlalchemy import Connection

from benchmarks.crashes.promises import Ledger, require
from benchmarks.crashes.weights import WeightCheck
from models.store.bundle import write_bundle
from models.store.versions import list_versions
from models.version import EmbeddingTable, TrainedModel

NAME = "switched"
URL = f"/v1/admin/models/{NAME}"
UPLOADED_SHARE = 0.2
_TABLE = EmbeddingTable(tuple(f"w{row}" for row in range(1000)), np.ones((1000, 8), np.float16))
_THRESHOLDS = {"reject": 0.2, "match": 0.5, "accept": 0.8}
MATCHER = TrainedModel("averaged", {"thresholds": _THRESHOLDS}, _TABLE, {"last": np.arange(3)})


@cache
def bundle_of_matcher() -> bytes:
    write_bundle(MATCHER, bundle := BytesIO())
    return bundle.getvalue()


class Versions(NamedTuple):
    stored: int
    active: int


class Activations:
    def __init__(self, http: httpx2.Client, random: Random) -> None:
        self._http = http
        self._random = random
        self._weights = WeightCheck(MATCHER)
        self.ledger = Ledger("versions", Versions(0, 0))
        self.upload()

    def step(self) -> None:
        if self._random.random() < UPLOADED_SHARE:
            self.upload()
        self.activate(self._random.randint(1, self.ledger.acknowledged.stored))

    def upload(self) -> None:
        version = self.ledger.acknowledged.stored + 1
        with self.ledger.changing_to(Versions(version, version)):
            files, data = {"file": bundle_of_matcher()}, {"activate": "true"}
            self._http.post(f"{URL}/import", files=files, data=data).raise_for_status()

    def activate(self, version: int) -> None:
        with self.ledger.changing_to(self.ledger.acknowledged._replace(active=version)):
            self._http.post(f"{URL}/activate", json={"version": version}).raise_for_status()

    def audit(self, connection: Connection) -> None:
        versions = list_versions(connection, NAME)
        active = next((stored.version for stored in versions if stored.active), 0)
        self.ledger.reconcile(Versions(len(versions), active))
        self._weights.check(connection, versions)
        pair = {"left": "w1", "right": "w2", "model": NAME}
        served = self._http.post("/v1/match", json=pair).raise_for_status().json()["model"]
        require(served["version"] == active, "The version that answers is not the active one.")
