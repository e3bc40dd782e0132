"""Fit written products into a catalogue's clusters, for `resolve`, plain writes and imports alike.

Scoring is slow, so it is done before the catalogue is locked. Under the lock, only what others have
changed meanwhile is scored again. So two callers who bring the same new product always meet.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial, wraps
from itertools import islice
from typing import ParamSpec, TypeVar

from sqlalchemy import Connection

from app.inference import catalog_resolver
from app.options import DedupeOptions
from app.services import Services
from app.storage.catalogs import Catalog
from app.storage.clusters import (
    StoredCluster,
    changed_clusters,
    memberships,
    memberships_of,
    named_cluster,
    save_clusters,
)
from app.storage.placements import StoredPlacement, delete_placements, save_placements
from app.storage.products import changes_since, find_members, find_products, listing_fingerprint
from models.errors import UnavailableError
from models.product import Listing
from models.resolution.intake import Neighbourhood, NewcomerScorer, place_newcomers
from models.retrieval.batch import BatchSnapshot
from models.retrieval.index import Retriever

# With more changes than this to catch up on, it is quicker to release the lock and start again.
MAX_CHANGES = 10_000
MAX_ATTEMPTS = 5

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class OvertakenError(UnavailableError):
    """Too much was written between `Intake.prepare` and `Intake.place`."""

    code = "catalog_busy"


def retrying(take_in: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Start an intake again, a few times, if it is overtaken."""

    @wraps(take_in)
    def retry(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for _ in range(MAX_ATTEMPTS - 1):
            with suppress(OvertakenError):
                return take_in(*args, **kwargs)
        return take_in(*args, **kwargs)

    return retry


class Intake:
    """One batch of products on its way into the clusters: first `prepare`, and then `place`."""

    def __init__(
        self,
        services: Services,
        catalog: Catalog,
        *,
        patient: bool = False,
        precision: float | None = None,
    ) -> None:
        self._services, self._catalog, self._patient = services, catalog, patient
        own = {"precision": precision} if precision else {}
        self._options = DedupeOptions.model_validate((catalog.dedupe or {}) | own)
        self._prepared: _Scoring | None = None

    def prepare(self, newcomers: Sequence[Listing], unsaved: Iterable[Listing] = ()) -> None:
        """Score the newcomers as if the `unsaved` listings had been written."""
        if newcomers:
            self._prepared = _Scoring(self._services, self._catalog, self._options, self._patient)
            changes = {each.id: _as_stored(each) for each in unsaved}
            self._prepared.score(list(map(_as_stored, newcomers)), changes)

    def place(self, connection: Connection, locked: Catalog, ids: Sequence[str]) -> None:
        """Bring the clusters up to date with these products, which were written or deleted.

        One that is still the item that it was keeps its cluster, which counts as changed.
        """
        present = find_products(connection, locked, ids, metadata=False)
        newcomers = [present[id] for id in ids if id in present and not present[id].cluster]
        deleted = [id for id in ids if id not in present]
        groups = self._group(connection, locked, newcomers) if newcomers else []
        touched = {int(each.cluster) for each in present.values() if each.cluster}
        save_clusters(connection, locked, _changes(connection, locked, groups, deleted, touched))
        delete_placements(connection, locked, deleted)

    def _group(
        self, connection: Connection, locked: Catalog, newcomers: Sequence[Listing]
    ) -> list[list[Listing]]:
        """Record each newcomer's placement, and return the groups that have one."""
        if self._prepared is None:
            raise OvertakenError("Others keep changing these products. Try again.")
        scored = self._prepared.catch_up(connection, locked, newcomers)
        by_id = {each.id: each for each in newcomers}
        near = find_products(connection, locked, scored.near(newcomers), metadata=False).values()
        ids = sorted({int(each.cluster) for each in near if each.cluster})
        around = list(find_members(connection, locked, ids, metadata=False).values())
        around += [[each] for each in near if not each.cluster]
        groups, placed = place_newcomers(newcomers, around, scored, self._options.one_per_source)
        save_placements(
            connection,
            locked,
            (StoredPlacement(id, listing_fingerprint(by_id[id]), *placed[id]) for id in placed),
        )
        return [group for group in groups if any(each.id in by_id for each in group)]


class _Scoring:
    """The scoring of newcomers against the catalogue as it was, with later changes on top."""

    def __init__(
        self, services: Services, catalog: Catalog, options: DedupeOptions, patient: bool
    ) -> None:
        self._corrections, self._revision = services.corrections, catalog.revision
        configured = catalog_resolver(services, catalog, options, "peers")
        self._labels = configured.configured_matcher.corrections
        for_searches = services.profiles.get(catalog, "offers", configured.fingerprint)
        self._scorer = NewcomerScorer(configured.resolver, for_searches)
        index = services.indexes.retriever(catalog, patient=patient)
        self._snapshot, self._read = BatchSnapshot(index.snapshot, {}), index.fetch
        self._listings: dict[str, Listing] = {}
        self._last: tuple[Sequence[Listing], Neighbourhood] | None = None

    def score(
        self, newcomers: Sequence[Listing], changes: Mapping[str, Listing | None]
    ) -> Neighbourhood:
        if changes != self._snapshot.changes:
            self._snapshot, self._last = self._snapshot.with_changes(changes), None
        if self._last is None or self._last[0] != newcomers:
            retriever = Retriever(self._snapshot, self._fetch)
            self._last = newcomers, self._scorer.score(newcomers, retriever)
        return self._last[1]

    def catch_up(
        self, connection: Connection, locked: Catalog, newcomers: Sequence[Listing]
    ) -> Neighbourhood:
        """Score with what has been written and decided since.

        It reads through the locked connection, as those who wait for the lock may hold all others.
        """
        with closing(changes_since(connection, locked, self._revision)) as written:
            changes = dict(islice(written, MAX_CHANGES + 1))
        if len(changes) > MAX_CHANGES:
            raise OvertakenError("Large writes keep changing the catalogue. Try again.")
        labels = self._corrections.current(connection, locked.name)
        if labels.revision != self._labels.revision:
            self._scorer, self._last = self._scorer.with_labels(labels), None
        self._read = partial(find_products, connection, locked, metadata=False)
        return self.score(newcomers, changes)

    def _fetch(self, ids: Collection[str]) -> dict[str, Listing]:
        changes = self._snapshot.changes
        if missing := {id for id in ids if id not in changes and id not in self._listings}:
            self._listings |= self._read(missing)
        found = ((id, changes.get(id, self._listings.get(id))) for id in ids)
        return {id: listing for id, listing in found if listing}


def _as_stored(listing: Listing) -> Listing:
    """Give a listing as a change to the index has it, so that the two compare equal."""
    return listing._replace(metadata=None, cluster=None, stored=True)


def _changes(
    connection: Connection,
    locked: Catalog,
    groups: Sequence[Sequence[Listing]],
    deleted: Sequence[str],
    touched: set[int],
) -> list[StoredCluster]:
    """Give ids to the new groups, and add the clusters that products left or changed in."""
    grouped = [each for group in groups for each in group]
    stale = memberships(connection, locked, [*deleted, *(e.id for e in grouped if not e.cluster)])
    others = touched.union(each.cluster for each in stale.values())
    others -= {int(each.cluster) for each in grouped if each.cluster}
    rest = find_members(connection, locked, sorted(others), metadata=False)
    previous = stale | memberships_of(grouped, *rest.values())
    everything = [*groups, *filter(None, rest.values())]
    changed = {
        each.id: each for each in changed_clusters(everything, previous, locked.last_cluster)
    }
    for id in sorted((touched & others) - changed.keys()):
        changed[id] = named_cluster(id, rest[id])
    return list(changed.values())
