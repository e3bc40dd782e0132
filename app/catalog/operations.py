"""The work on a catalogue that is done within a request, rather than by a job.

Each function owns its transaction, and whatever must follow the commit.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from app.catalog import cleanup, editing
from app.catalog.clustering import start_clustering, update_clusters_after_write
from app.catalog.editing import ProductWrite, PutPlan, SourceTakeover, plan_put
from app.catalog.holding import PlacedOffer, describe_placements
from app.catalog.intake import Intake, retrying
from app.inference import choose_matcher
from app.services import Services
from app.storage.catalogs import (
    Catalog,
    find_catalog,
    lock_catalog,
    lock_or_create,
    read_catalog,
    update_catalog,
)
from models.errors import NotFoundError


def put_catalog(services: Services, name: str, settings: Mapping[str, Any]) -> Catalog:
    """Set all of a catalogue's settings, and create it if need be."""
    _check_model(services, settings)
    with services.database.write() as connection:
        locked = editing.write_and_publish(connection, lock_or_create(connection, name), [])
        return update_catalog(connection, locked, **settings)


def patch_catalog(services: Services, name: str, changes: Mapping[str, Any]) -> Catalog:
    """Change some of an existing catalogue's settings."""
    _check_model(services, changes)
    with services.database.write() as connection:
        locked = lock_catalog(connection, find_catalog(connection, name))
        return update_catalog(connection, locked, **{"model": locked.model, **changes})


def _check_model(services: Services, settings: Mapping[str, Any]) -> None:
    if settings.get("model") is not None:
        choose_matcher(services, settings["model"])


def delete_catalog(services: Services, name: str) -> None:
    """Delete a catalogue's rows, then this host's index of it."""
    cleanup.delete_catalog(services.database, name)
    services.indexes.remove(name)


def put_products(services: Services, name: str, write: ProductWrite) -> PutPlan:
    """Add or replace products, creating the catalogue if need be, then update the clusters."""
    with services.database.write() as connection:
        locked = lock_or_create(connection, name)
        plan = plan_put(connection, locked, write)
        plan.publish(connection, locked)
    update_clusters_after_write(services, locked)
    return plan


@retrying
def resolve_products(
    services: Services,
    name: str,
    write: ProductWrite,
    *,
    dry_run: bool,
    precision: float | None = None,
) -> tuple[list[PlacedOffer], list[SourceTakeover]]:
    """Store products and place them in clusters, in one transaction. A dry run rolls it back."""
    catalog = read_catalog(services.database, name) if dry_run else _clustered(services, name)
    with services.database.read() as connection:
        expected = plan_put(connection, catalog, write)
    intake = Intake(services, catalog, precision=precision)
    intake.prepare(expected.unclustered(), expected.changed)
    with services.database.write() as connection:
        before = start_clustering(connection, lock_catalog(connection, catalog))
        plan = plan_put(connection, before, write)
        locked = plan.publish(connection, before)
        ids = dict.fromkeys(each.id for each in (*plan.unclustered(), *plan.changed))
        intake.place(connection, locked, list(ids))
        placed = describe_placements(connection, locked, [each.id for each in plan.accepted])
        if dry_run:
            connection.rollback()
            return [each.before_cluster(before.last_cluster + 1) for each in placed], plan.takeovers
        if is_up_to_date := before.clustered_to == before.revision:
            update_catalog(connection, locked, clustered_to=locked.revision)
    if not is_up_to_date:
        update_clusters_after_write(services, locked)
    return placed, plan.takeovers


def _clustered(services: Services, name: str) -> Catalog:
    """Read a catalogue that keeps clusters. Create it, or start to keep them, if need be."""
    with suppress(NotFoundError):
        if (catalog := read_catalog(services.database, name)).dedupe is not None:
            return catalog
    with services.database.write() as connection:
        locked = editing.write_and_publish(connection, lock_or_create(connection, name), [])
        locked = start_clustering(connection, locked)
    update_clusters_after_write(services, locked)
    return read_catalog(services.database, name)


def delete_products(services: Services, catalog: str, ids: Sequence[str]) -> set[str]:
    """Delete products, then update the clusters. Return the ids that were there."""
    with services.database.write() as connection:
        locked = lock_catalog(connection, find_catalog(connection, catalog))
        deleted = editing.delete_products(connection, locked, ids)
    update_clusters_after_write(services, locked)
    return deleted
