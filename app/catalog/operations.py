"""The work on a catalogue that is done within a request, rather than by a job.

Each function owns its transaction, and whatever must follow the commit.
"""

from collections.abc import Mapping, Sequence
from shutil import copyfileobj
from typing import Any, BinaryIO

from app.catalog import cleanup, editing
from app.catalog.clustering import update_clusters_after_write
from app.catalog.editing import PutOutcome, SourceConflictError, SourceTakeover
from app.inference import choose_matcher
from app.jobs.files import safe_name
from app.services import Services
from app.storage.catalogs import (
    Catalog,
    find_catalog,
    lock_catalog,
    lock_or_create,
    update_catalog,
)
from models.files.options import ReadOptions
from models.files.products import Preview, preview_file
from models.files.scratch import scratch_folder
from models.product import Listing

_KEEP_BOTH = "give it another id, such as one that starts with its source"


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


def put_products(
    services: Services,
    catalog: str,
    listings: Sequence[Listing],
    positions: Mapping[str, int],
    *,
    allow_takeover: bool,
    all_or_nothing: bool,
) -> PutOutcome:
    """Add or replace products, creating the catalogue if need be, then update the clusters.

    A takeover that is not allowed is left out. With `all_or_nothing` it undoes the whole write,
    and the error gives the product's place in the request, which `positions` holds by id.
    """
    with services.database.write() as connection:
        locked = lock_or_create(connection, catalog)
        outcome = editing.put_products(connection, locked, listings, allow_takeover=allow_takeover)
        if outcome.takeovers and all_or_nothing:
            first = outcome.takeovers[0]
            error = takeover_error(first, len(outcome.takeovers))
            error.position = positions[first.id]
            raise error
    update_clusters_after_write(services, locked)
    return outcome


def takeover_error(takeover: SourceTakeover, count: int = 1) -> SourceConflictError:
    """Describe the first of `count` takeovers that `put_products` left out."""
    return takeover.refusal(count, _KEEP_BOTH)


def delete_products(services: Services, catalog: str, ids: Sequence[str]) -> set[str]:
    """Delete products, then update the clusters. Return the ids that were there."""
    with services.database.write() as connection:
        locked = lock_catalog(connection, find_catalog(connection, catalog))
        deleted = editing.delete_products(connection, locked, ids)
    update_clusters_after_write(services, locked)
    return deleted


def preview_upload(stream: BinaryIO, filename: str | None, options: ReadOptions) -> Preview:
    """Show how an import would read a file, and store nothing."""
    with scratch_folder() as folder:
        path = folder / safe_name(filename)
        with path.open("wb") as copy:
            copyfileobj(stream, copy)
        return preview_file(path, options)
