"""People's decisions to merge or split clusters: their rows, and an index of them by product.

A decision names products, not clusters, so it holds through new titles, models and runs. Clusters
follow from it. Every change works inside the caller's transaction, under the catalogue's lock.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from app.storage.labels import raise_feedback_revision
from app.storage.tables import decisions
from models.errors import NotFoundError
from models.store.tables import now

DecisionKind = Literal["merge", "split"]

_DECISIONS = select(*decisions.c["id", "kind", "groups", "author", "note", "created_at"])


class DecidedGroup(NamedTuple):
    """Some products, and the id that their cluster had before a merge, or got in a split."""

    cluster: int
    products: Sequence[str]


class Signature(NamedTuple):
    """Who decided, and why."""

    author: str | None = None
    note: str | None = None


@dataclass(frozen=True, slots=True)
class ClusterDecision:
    """A statement about each two products of different groups. The first group kept its cluster."""

    id: int
    kind: DecisionKind
    groups: Sequence[DecidedGroup]
    author: str | None
    note: str | None
    created_at: datetime

    @property
    def match(self) -> bool:
        return self.kind == "merge"


class DecisionIndex:
    """A catalogue's decisions, newest first, and those that name each product. It is immutable."""

    def __init__(self, listed: Iterable[ClusterDecision] = ()) -> None:
        self.by_id = {each.id: each for each in sorted(listed, key=lambda each: -each.id)}
        # By product, the position of its group in each decision.
        self._places: dict[str | None, dict[int, int]] = {}
        for decision in self.by_id.values():
            for place, group in enumerate(decision.groups):
                for id in group.products:
                    self._places.setdefault(id, {})[decision.id] = place

    def binds(self, id: str | None) -> bool:
        return id in self._places

    def between(self, one: str | None, other: str | None) -> ClusterDecision | None:
        """Find the latest decision on a pair of products."""
        ours, theirs = self._places.get(one, {}), self._places.get(other, {})
        return next((self.by_id[id] for id, at in ours.items() if theirs.get(id, at) != at), None)

    def naming(self, ids: Iterable[str]) -> list[ClusterDecision]:
        """List the decisions that name any of these products, newest first."""
        found = {decision for id in ids for decision in self._places.get(id, ())}
        return [self.by_id[id] for id in sorted(found, reverse=True)]

    def merged_with(self, id: str | None) -> Iterator[tuple[str, ClusterDecision]]:
        """Yield each product that a merge has joined this one to, with that merge."""
        for decision_id, own in self._places.get(id, {}).items():
            if (decision := self.by_id[decision_id]).match:
                others = (group for at, group in enumerate(decision.groups) if at != own)
                yield from ((other, decision) for group in others for other in group.products)

    def updated(self, connection: Connection, catalog: str, revision: int) -> "DecisionIndex":
        """Return an index with the changes since this one was read, at that feedback revision."""
        ours = decisions.c.catalog == catalog
        changed = _find(connection, ours & (decisions.c.revision > revision))
        known = self.by_id | {each.id: each for each in changed}
        if known and connection.scalar(select(func.count()).where(ours)) != len(known):
            stored = set(connection.scalars(select(decisions.c.id).where(ours)))
            return DecisionIndex(each for each in known.values() if each.id in stored)
        return DecisionIndex(known.values()) if changed else self


def record_decision(
    connection: Connection,
    catalog: str,
    kind: DecisionKind,
    groups: Sequence[DecidedGroup],
    signature: Signature,
) -> ClusterDecision:
    id, when = raise_feedback_revision(connection), now()
    row = {"id": id, "revision": id, "catalog": catalog, "kind": kind, "groups": groups}
    connection.execute(decisions.insert(), row | signature._asdict() | {"created_at": when})
    return ClusterDecision(id, kind, groups, *signature, when)


def delete_decision(connection: Connection, catalog: str, id: int) -> ClusterDecision:
    """Delete a decision, and return it."""
    it = (decisions.c.catalog == catalog) & (decisions.c.id == id)
    if not (found := _find(connection, it)):
        raise NotFoundError(
            f"The catalogue {catalog!r} has no decision {id}. It may have been undone already.",
            code="unknown_decision",
        )
    raise_feedback_revision(connection)
    connection.execute(decisions.delete().where(it))
    return found[0]


def delete_catalog_decisions(connection: Connection, catalog: str) -> None:
    raise_feedback_revision(connection)
    connection.execute(decisions.delete().filter_by(catalog=catalog))


def later_merges(connection: Connection, catalog: str, id: int) -> list[ClusterDecision]:
    """List the merges that came after the decision or label with this id."""
    later = (decisions.c.catalog == catalog) & (decisions.c.id > id)
    return _find(connection, later & (decisions.c.kind == "merge"))


def drop_products(connection: Connection, decision: ClusterDecision, ids: Collection[str]) -> None:
    """Take products out of a decision, except from a group that has no others."""
    groups = [
        DecidedGroup(cluster, [id for id in products if id not in ids] or products)
        for cluster, products in decision.groups
    ]
    if groups != decision.groups:
        changes = {"groups": groups, "revision": raise_feedback_revision(connection)}
        connection.execute(decisions.update().filter_by(id=decision.id), changes)


def _find(connection: Connection, condition: ColumnElement[bool]) -> list[ClusterDecision]:
    return [
        ClusterDecision(id, kind, list(map(DecidedGroup._make, groups)), *rest)
        for id, kind, groups, *rest in connection.execute(_DECISIONS.where(condition))
    ]
