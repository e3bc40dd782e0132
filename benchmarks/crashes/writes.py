"""Callers whose changes the API process commits before it answers."""

from collections import defaultdict
from random import Random
from typing import Any, NamedTuple

import httpx2
from sqlalchemy import Connection

from app.storage.catalogs import find_catalog
from app.storage.decisions import DecisionIndex
from app.storage.labels import list_labels
from app.storage.products import list_products
from benchmarks.crashes.promises import CATALOG, CATALOG_URL, Ledger, require

IDS = [f"own-{number}" for number in range(100)]
MASTER = "master"
MOST_OFFERS = 40

Group = frozenset[str]


def names_from(connection: Connection, source: str) -> dict[str, str]:
    found = list_products(connection, find_catalog(connection, CATALOG), source=source)
    return {listing.id: listing.product.name for listing in found}


class ProductWrites:
    """Puts and deletes in the catalogue that is being imported to, and searches it in between."""

    def __init__(self, http: httpx2.Client, random: Random) -> None:
        self._http = http
        self._random = random
        self.ledger = Ledger[dict[str, str]]("products", {})
        http.put(CATALOG_URL, json={}).raise_for_status()

    def step(self) -> None:
        self.put(self._random.sample(IDS, 30))
        self.delete(self._random.sample(IDS, 10))
        search = {"product": "Acme kettle", "k": 1}  # This is what writes to the index.
        self._http.post(f"{CATALOG_URL}/search", json=search).raise_for_status()

    def put(self, ids: list[str]) -> None:
        names = {id: f"Acme kettle K{self._random.getrandbits(32)}" for id in ids}
        products = [{"id": id, "name": name, "source": "own"} for id, name in names.items()]
        with self.ledger.changing_to(self.ledger.acknowledged | names):
            answer = self._http.put(f"{CATALOG_URL}/products", json={"products": products})
            answer.raise_for_status()

    def delete(self, ids: list[str]) -> None:
        rest = {id: name for id, name in self.ledger.acknowledged.items() if id not in ids}
        with self.ledger.changing_to(rest):
            self._http.post(f"{CATALOG_URL}/products/delete", json={"ids": ids}).raise_for_status()

    def audit(self, connection: Connection) -> None:
        self.ledger.reconcile(names_from(connection, "own"))


class LabelWrites:
    """Gives feedback on a few pairs, and keeps changing its mind."""

    def __init__(self, http: httpx2.Client, random: Random) -> None:
        self._http = http
        self._random = random
        self.ledger = Ledger[dict[str, bool]]("labels", {})

    def step(self) -> None:
        name = f"Mug M{self._random.randrange(50)}"
        match = not self.ledger.acknowledged.get(name)
        with self.ledger.changing_to(self.ledger.acknowledged | {name: match}):
            label = {"left": name, "right": "Cup", "match": match}
            self._http.post("/v1/feedback", json=label).raise_for_status()

    def audit(self, connection: Connection) -> None:
        pairs = (label.pair for label in list_labels(connection, None))
        self.ledger.reconcile({pair.left.name: pair.match for pair in pairs})


class Master(NamedTuple):
    """A master catalogue's clusters, and how many decisions it has."""

    groups: frozenset[Group] = frozenset()
    decisions: int = 0


class Decisions:
    """Resolves offers that are all different items, merges and splits them, and undoes that."""

    def __init__(self, http: httpx2.Client, random: Random) -> None:
        self._http = http
        self._random = random
        self.ledger = Ledger("decisions", Master())
        self._send("PUT", "", {})

    def step(self) -> None:
        before = self.ledger.acknowledged
        offers = sum(map(len, before.groups))
        if offers < 2 or (offers < MOST_OFFERS and self._random.random() < 0.3):
            self._resolve(before, f"offer-{offers}")
            return
        decision = self._decide(before)
        if self._random.random() < 0.3:
            with self.ledger.changing_to(before):
                self._send("DELETE", f"/decisions/{decision}")

    def _resolve(self, before: Master, id: str) -> None:
        offer = {"id": id, "name": f"Acme lamp L{self._random.getrandbits(32)}"}
        with self.ledger.changing_to(before._replace(groups=before.groups | {frozenset([id])})):
            self._send("POST", "/resolve", {"products": [offer]})

    def _decide(self, before: Master) -> int:
        """Split a product off a cluster of three, or else merge two. Return the decision's id."""
        listed = self._send("GET", "/clusters").json()["clusters"]
        ids = {frozenset(each["id"] for each in own["products"]): own["id"] for own in listed}
        first = self._random.choice(list(ids))
        if len(first) > 2 or len(ids) == 1:
            leaving = frozenset([min(first)])
            old, new = {first}, {first - leaving, leaving}
            path, body = f"/clusters/{ids[first]}/split", {"products": list(leaving)}
        else:
            second = self._random.choice([group for group in ids if group != first])
            old, new = {first, second}, {first | second}
            path, body = "/clusters/merge", {"clusters": [ids[first], ids[second]]}
        with self.ledger.changing_to(Master(before.groups - old | new, before.decisions + 1)):
            return int(
                self._send("POST", path, {**body, "override": True}).json()["decision"]["id"]
            )

    def _send(self, method: str, path: str, body: Any = None) -> httpx2.Response:
        url = f"/v1/catalogs/{MASTER}{path}"
        return self._http.request(method, url, json=body).raise_for_status()

    def audit(self, connection: Connection) -> None:
        members = defaultdict(set)
        for listing in list_products(connection, find_catalog(connection, MASTER)):
            members[listing.cluster].add(listing.id)
        require(None not in members, "A resolved offer has no cluster.")
        decisions = DecisionIndex().updated(connection, MASTER, revision=-1).by_id
        self.ledger.reconcile(Master(frozenset(map(frozenset, members.values())), len(decisions)))
