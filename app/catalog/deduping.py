"""The job that clusters a whole catalogue, while writes and decisions go on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from sqlalchemy import Connection

from app.catalog.clustering import are_labelled_apart, clustering_columns, queue_cluster_job
from app.catalog.job_files import csv_result, report_summary
from app.catalog.learning import mark_learnt
from app.inference import catalog_resolver
from app.jobs.queue import Json, save_report
from app.jobs.running import RunningJob
from app.options import DedupeOptions
from app.storage.catalogs import Catalog, find_catalog, lock_catalog, update_catalog
from app.storage.clusters import (
    Membership,
    changed_clusters,
    is_stored_as,
    member_ids,
    memberships,
    save_clusters,
)
from app.storage.corrections import Corrections
from app.storage.products import find_products, list_without_metadata, listing_fingerprint
from app.storage.profiles import StoredProfile, save_profile
from models.batches import track_progress
from models.errors import InvalidInputError
from models.product import Listing
from models.resolution.clusters import COLUMNS, cluster_listings
from models.resolution.intake import cluster_numbers, revise_clusters
from models.resolution.report import report_clusters
from models.retrieval.offers import DisjointSets

CLUSTERS_AT_ONCE = 2000


class _Regrouping(NamedTuple):
    """Some `groups`, and the memberships of all the stored clusters that they take the place of."""

    groups: list[Sequence[Listing]]
    previous: dict[str, Membership]


def run_dedupe_job(job: RunningJob) -> Json:
    """Cluster every product, and store the clusters, a CSV of them, the report and the profile."""
    options, database = (
        DedupeOptions.model_validate(job.parameters["options"]),
        job.services.database,
    )
    with database.read() as connection:
        start = find_catalog(connection, job.parameters["catalog"])
        listings = list_without_metadata(connection, start)
        previous = memberships(connection, start)
    if options.one_per_source and listings and not any(each.source for each in listings):
        raise InvalidInputError(
            "one_per_source needs each product's source, and none has one. Import them with "
            "`source`, or leave the option out."
        )
    configured = catalog_resolver(job.services, start, options)
    clustering = cluster_listings(
        listings, configured.resolver, one_per_source=options.one_per_source, report=job.report
    )
    columns = clustering_columns(start, options)
    is_fresh = options.fresh or columns["clustered_with"] != start.clustered_with
    stored = cluster_numbers(clustering.clusters) if is_fresh else _kept(listings, previous)
    clustering = revise_clusters(clustering, stored, job.report)
    changed = _save(job, start, _regroupings(clustering.clusters, previous))
    _attach_csv(job, start, listings)
    report = report_clusters(clustering)
    result: Json = {"products": len(listings), "clusters": len(clustering.groups)}
    result |= {"changed": changed, "review": report["counts"]["doubts"], "revision": start.revision}
    with job.transaction() as connection:
        locked = lock_catalog(connection, start)
        # A later run leaves the backlog as it is, since a new price there has yet to be announced.
        reached = max(locked.clustered_to, 0 if previous else start.revision)
        locked = update_catalog(connection, locked, **columns, clustered_to=reached)
        mark_learnt(connection, locked, start, len(listings))
        profile = StoredProfile(clustering.run.resolver.profile, configured.fingerprint)
        save_profile(connection, locked, "peers", profile)
        save_report(connection, job.id, report)
        queue_cluster_job(connection, locked)
        return job.succeed(connection, result | report_summary(report))


def _kept(listings: Iterable[Listing], previous: Mapping[str, Membership]) -> dict[str, int]:
    """Give the cluster of each listing that is still the item that it was."""
    return {
        each.id: membership.cluster
        for each in listings
        if (membership := previous.get(each.id))
        if membership.fingerprint == listing_fingerprint(each)
    }


def _regroupings(
    groups: Sequence[Sequence[Listing]], previous: Mapping[str, Membership]
) -> Iterator[_Regrouping]:
    """Divide the changes into the smallest parts that can each be saved, or left, as a whole."""
    linked = DisjointSets[int]()  # A stored cluster is its id, and a group its negated position.
    for at, group in enumerate(groups):
        for listing in group:
            if listing.id in previous:
                linked.join(-at, previous[listing.id].cluster)
    parts: dict[int, _Regrouping] = defaultdict(lambda: _Regrouping([], {}))
    for at, group in enumerate(groups):
        parts[linked.find(-at)].groups.append(group)
    for id, membership in previous.items():
        parts[linked.find(membership.cluster)].previous[id] = membership
    return (part for part in parts.values() if not is_stored_as(*part))


def _save(job: RunningJob, start: Catalog, regroupings: Iterable[_Regrouping]) -> int:
    """Save the changes, a batch in each transaction. Return how many clusters have changed."""
    parts, changed = list(regroupings), 0
    totals = accumulate(len(part.groups) or 1 for part in parts)
    batches = groupby(parts, lambda _: (next(totals) - 1) // CLUSTERS_AT_ONCE)
    for batch in track_progress([list(own) for _, own in batches], "saving", job.report):
        with job.transaction() as connection:
            locked = lock_catalog(connection, start)
            labels = job.services.corrections.current(connection, locked.name)
            groups, previous = _still_valid(connection, locked, batch, labels)
            clusters = list(changed_clusters(groups, previous, locked.last_cluster))
            save_clusters(connection, locked, clusters)
        changed += len(clusters)
    return changed


def _still_valid(
    connection: Connection, locked: Catalog, parts: Sequence[_Regrouping], labels: Corrections
) -> _Regrouping:
    """Gather the changes that nothing has overtaken since the run read the catalogue.

    A cluster that intake or a person has changed meanwhile stays as they left it, and so does a
    product that has been edited or placed.
    """
    scored = {each.id: each for part in parts for group in part.groups for each in group}
    present = find_products(connection, locked, scored, metadata=False)
    clusters = {each.cluster for part in parts for each in part.previous.values()}
    now = memberships(connection, locked, {*scored, *member_ids(connection, locked, clusters)})
    members: dict[int, dict[str, Membership]] = defaultdict(dict)
    for id, membership in now.items():
        members[membership.cluster][id] = membership

    def is_as_scored(id: str, part: _Regrouping) -> bool:
        is_same = id in present and _identity(present[id]) == _identity(scored[id])
        return is_same and now.get(id) == part.previous.get(id)

    valid = _Regrouping([], {})
    for part in parts:
        clusters = {each.cluster for each in part.previous.values()}
        stored = {id: each for cluster in clusters for id, each in members[cluster].items()}
        groups = [[present[e.id] for e in own if is_as_scored(e.id, part)] for own in part.groups]
        is_refuted = stored and any(are_labelled_apart(own, labels) for own in groups)
        if stored == part.previous and not is_refuted:
            valid.groups.extend(filter(None, groups))
            valid.previous.update(stored)
    return valid


def _identity(listing: Listing) -> object:
    return listing.product.identity(), listing.source


def _attach_csv(job: RunningJob, catalog: Catalog, listings: Iterable[Listing]) -> None:
    with job.services.database.read() as connection:
        ids = {id: each.cluster for id, each in memberships(connection, catalog).items()}
    with csv_result(job, "clusters.csv", COLUMNS) as writer:
        writer.write_all([each.id, each.product.name, ids.get(each.id)] for each in listings)
