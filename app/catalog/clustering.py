"""Keep a catalogue's clusters up to date between full dedupe runs.

The products of plain writes and imports go through intake after they are stored: at once after a
small write, and otherwise by the `cluster` job. Products that an undo restores return to their
former cluster unscored, as long as nothing new is known about it. If not, they are treated as new.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import combinations

from sqlalchemy import Connection

from app.catalog.intake import Intake, retrying
from app.catalog.journal import FormerCluster, UndoJournal, next_cluster_restore, update_import
from app.jobs.queue import JobRequest, Json, enqueue_job, list_jobs
from app.jobs.running import RunningJob
from app.options import DedupeOptions
from app.services import Services
from app.storage.catalogs import (
    Catalog,
    find_catalog,
    job_subject,
    lock_catalog,
    read_catalog,
    refresh_catalog,
    update_catalog,
)
from app.storage.clusters import StoredCluster, memberships, named_cluster, save_clusters
from app.storage.corrections import Corrections
from app.storage.placements import save_placements
from app.storage.products import (
    IDS_AT_ONCE,
    changes_by,
    find_members,
    find_products,
    ids_changed_since,
    listing_fingerprint,
)
from app.storage.writes import CatalogWrite
from models.batches import batched, track_progress
from models.errors import SameskuError
from models.product import Listing
from models.resolution.policy import DEFAULT_PRECISION
from models.retrieval.terms import fingerprint

# Products placed before a write is answered. A larger backlog is left to the job.
PRODUCTS_AT_ONCE = 100
JOB_BATCH = 500
# Clusters restored in one transaction after an undo.
CLUSTERS_AT_ONCE = 1000

Transaction = Callable[[], AbstractContextManager[Connection]]


def clustering_columns(catalog: Catalog, options: DedupeOptions) -> Json:
    """Give the columns that record the options of a catalogue's clusters."""
    stored = options.model_dump(exclude={"version", "fresh"})  # A version may be deleted one day.
    ignored = catalog.ignore if options.ignore is None else options.ignore
    in_force = [
        options.model or catalog.model,
        options.precision or catalog.precision or DEFAULT_PRECISION,
        sorted(set(ignored)),
        options.given_thresholds(),
        options.one_per_source,
    ]
    return {"dedupe": stored, "clustered_with": fingerprint(in_force)}


def start_clustering(connection: Connection, locked: Catalog) -> Catalog:
    """Keep clusters from now on, under the default options. Many products get a full run first."""
    if locked.dedupe is not None:
        return locked
    options = DedupeOptions()
    is_large = ids_changed_since(connection, locked, 0, PRODUCTS_AT_ONCE + 1)[PRODUCTS_AT_ONCE:]
    if is_large and not list_jobs(connection, 1, kind="dedupe", subject=job_subject(locked.name)):
        parameters = {"catalog": locked.name, "options": options.model_dump()}
        enqueue_job(connection, JobRequest("dedupe", parameters, job_subject(locked.name)))
    return update_catalog(connection, locked, **clustering_columns(locked, options))


def update_clusters_after_write(services: Services, catalog: Catalog) -> None:
    """Cluster the changed products now if they are few, or else queue the job.

    The write stands whatever happens here: a later one picks up what this leaves.
    """
    with suppress(SameskuError):
        if catalog.dedupe is None or _cluster_inline(services, catalog):
            return
    with suppress(SameskuError), services.database.write() as connection:
        queue_cluster_job(connection, lock_catalog(connection, catalog))


def queue_cluster_job(connection: Connection, locked: Catalog) -> None:
    """Queue the job if the clusters lag behind the writes, and none is waiting already."""
    is_behind = locked.dedupe is not None and locked.clustered_to < locked.revision
    subject = job_subject(locked.name)
    if is_behind and not list_jobs(connection, 1, kind="cluster", state="queued", subject=subject):
        enqueue_job(connection, JobRequest("cluster", {"catalog": locked.name}, subject))


def run_cluster_job(job: RunningJob) -> Json:
    """Finish restoring clusters after any undo, then cluster every product that has changed."""
    _restore_remaining_clusters(job)
    catalog, ids = _backlog(job.services, job.parameters["catalog"])
    for batch in batched(track_progress(ids, "joining", job.report), JOB_BATCH):
        _place(job.services, catalog, batch, job.transaction, patient=True)
    with job.transaction() as connection:
        _mark_clustered(connection, catalog)
    return {"products": len(ids)}


def _restore_remaining_clusters(job: RunningJob) -> None:
    catalog = read_catalog(job.services.database, job.parameters["catalog"])
    labels, has_more = job.services.corrections.get(catalog.name), True
    while has_more:
        with job.transaction() as connection:
            has_more = restore_cluster_batch(connection, lock_catalog(connection, catalog), labels)


def _cluster_inline(services: Services, written: Catalog) -> bool:
    """Cluster a small backlog in this request. False if it is too large."""
    catalog, ids = _backlog(services, written.name, PRODUCTS_AT_ONCE + 1)
    if is_small := len(ids) <= PRODUCTS_AT_ONCE:
        _place(services, catalog, ids, services.database.write, completes=True)
    return is_small


def _backlog(services: Services, name: str, limit: int | None = None) -> tuple[Catalog, list[str]]:
    """Return the catalogue, and the ids written since its clusters were last up to date."""
    with services.database.read() as connection:
        catalog = find_catalog(connection, name)
        if catalog.dedupe is None:  # It has been deleted and made again.
            return catalog, []
        return catalog, sorted(ids_changed_since(connection, catalog, catalog.clustered_to, limit))


@retrying
def _place(
    services: Services,
    catalog: Catalog,
    ids: Sequence[str],
    transaction: Transaction,
    *,
    patient: bool = False,
    completes: bool = False,
) -> None:
    """Take in these products of the backlog. `completes` says that they are the last."""
    with services.database.read() as connection:
        current = refresh_catalog(connection, catalog)
        present = find_products(connection, current, ids, metadata=False)
    intake = Intake(services, current, patient=patient)
    intake.prepare([present[id] for id in ids if id in present and not present[id].cluster])
    with transaction() as connection:
        intake.place(connection, lock_catalog(connection, catalog), ids)
        if completes:
            _mark_clustered(connection, catalog)


def _mark_clustered(connection: Connection, catalog: Catalog) -> None:
    """Record that the clusters account for every write that `catalog` had when it was read."""
    locked = lock_catalog(connection, catalog)
    update_catalog(connection, locked, clustered_to=max(locked.clustered_to, catalog.revision))


def restore_cluster_batch(connection: Connection, locked: Catalog, labels: Corrections) -> bool:
    """Restore one transaction's worth of clusters after an undo. False if none were waiting.

    The `cluster` job does the rest. None are restored if the dedupe options have changed.
    """
    if not (record := next_cluster_restore(connection, locked)):
        return False
    journal = UndoJournal(CatalogWrite(locked.id, record.write_id))
    has_same_rules = record.dedupe == locked.dedupe
    limit = CLUSTERS_AT_ONCE if has_same_rules else 0
    journalled = journal.clusters(connection, record.regrouped_to or 0, limit)
    returns = _find_returning(connection, locked, journalled, labels)
    ids = {listing.id for listings in returns.values() for listing in listings}
    held = (each for own in journalled.values() for each in own.held if each.product_id in ids)
    save_placements(connection, locked, held)
    _save_with_returning(connection, locked, returns)
    reached = max(journalled) if len(journalled) == CLUSTERS_AT_ONCE else None
    update_import(connection, record, regrouped_to=reached)
    return True


def end_emptied_clusters(connection: Connection, locked: Catalog, undo: CatalogWrite) -> None:
    """Take the first batch of products that an undo removed out of their clusters."""
    changes = changes_by(connection, [undo.id], IDS_AT_ONCE)
    removed = [id for id, listing in changes if listing is None]
    vacated = {each.cluster for each in memberships(connection, locked, removed).values()}
    _save_with_returning(connection, locked, dict.fromkeys(vacated, ()))


def _find_returning(
    connection: Connection,
    catalog: Catalog,
    journalled: Mapping[int, FormerCluster],
    labels: Corrections,
) -> dict[int, list[Listing]]:
    """Find the products that can return to each cluster without being scored."""
    ids = [id for own in journalled.values() for id in own.members]
    present = find_products(connection, catalog, ids)
    current = {int(listing.cluster) for listing in present.values() if listing.cluster}
    members = find_members(connection, catalog, current | journalled.keys())
    returns: dict[int, list[Listing]] = {}
    for former, (fingerprints, _) in journalled.items():
        same = [
            present[id]
            for id, fingerprint in fingerprints.items()
            if id in present and listing_fingerprint(present[id]) == fingerprint
        ]
        returning = [listing for listing in same if not listing.cluster]
        target, *others = {int(listing.cluster) for listing in same if listing.cluster} or {former}
        new_members = {listing.id for listing in members[target]} - {listing.id for listing in same}
        has_changed = others or new_members or target in returns
        if returning and not has_changed and not are_labelled_apart(same, labels):
            partners = {id for e in returning for id in labels.partner_ids(e.product, e.id)}
            # Intake finds those that people have joined it to meanwhile.
            if not find_products(connection, catalog, partners - {each.id for each in same}):
                returns[target] = returning
    return returns


def are_labelled_apart(listings: Sequence[Listing], labels: Corrections) -> bool:
    """Say whether a label or a decision parts any two of these."""
    labelled = [each for each in listings if labels.mentions(each.product, each.id)]
    return any(
        labels.says(one.product, other.product, (one.id, other.id)) is False
        for one, other in combinations(labelled, 2)
    )


def _save_with_returning(
    connection: Connection, catalog: Catalog, returns: Mapping[int, Sequence[Listing]]
) -> None:
    """Save the clusters that products return to, and those that they had joined meanwhile."""
    targets = {listing.id: target for target, listings in returns.items() for listing in listings}
    successors = {
        membership.cluster: targets[id]
        for batch in batched(targets, IDS_AT_ONCE)
        for id, membership in memberships(connection, catalog, batch).items()
    }
    changed = []
    for id, staying in find_members(connection, catalog, returns.keys() | successors).items():
        if listings := sorted([*staying, *returns.get(id, ())], key=lambda each: each.id):
            changed.append(named_cluster(id, listings))
        else:
            changed.append(StoredCluster(id, None, (), successors.get(id)))
    save_clusters(connection, refresh_catalog(connection, catalog), changed)
