"""Switching and importing model versions, and managing a catalogue's own matcher.

A version goes live only once this release has loaded it. A model belongs to the catalogue that is
named in the metrics of its trained versions, and is kept apart from shared models.
"""

import re
from pathlib import Path
from typing import IO
from zlib import crc32

from sqlalchemy import Connection, select

from app.services import Services
from app.storage.catalogs import find_catalog, lock_catalog, update_catalog
from app.storage.tables import catalogs
from app.train.family import MATCHER_KINDS, TrainingSpec
from models.errors import ConflictError, NotFoundError
from models.kinds import MODEL_KINDS, load_model
from models.store.bundle import read_bundle
from models.store.changes import (
    activate_version,
    activations,
    lock_model,
    previous_version,
    save_version,
    undo_activation,
)
from models.store.checks import is_model_name
from models.store.tables import active_versions
from models.store.versions import StoredVersion, find_version, list_active, list_versions


def load_and_activate(services: Services, name: str, version: int) -> StoredVersion:
    """Activate a version after checking that it loads. A catalogue that owns it switches to it."""
    services.models.get(name, version)
    with services.database.write() as connection:
        activated = activate_version(connection, name, version)
        assign_model_to_catalog(connection, activated)
        return activated


def roll_back_version(services: Services, name: str, expected: int | None = None) -> StoredVersion:
    """Undo a model's last activation, after checking that the earlier version loads.

    With `expected`, only that version is rolled back, so a request that comes twice acts once.
    """
    if restored := _roll_back_catalog_model(services, name, expected):
        return restored
    with services.database.read() as connection:
        active = _find_active(connection, name, expected)
        earlier = previous_version(connection, name)
    services.models.get(name, earlier)
    with services.database.write() as connection:
        lock_model(connection, name)
        if find_version(connection, name).id != active.id:
            raise ConflictError(f"Someone else has just switched {name!r}. Look at its versions.")
        undo_activation(connection, active.id, find_version(connection, name, earlier).id)
        return activate_version(connection, name, earlier)


def _find_active(connection: Connection, name: str, expected: int | None) -> StoredVersion:
    if expected is not None and not find_version(connection, name, expected).active:
        raise ConflictError(
            f"Version {expected} of {name!r} is no longer active, so nothing was rolled back.",
            code="version_not_active",
        )
    return find_version(connection, name)


def import_bundle(
    services: Services,
    bundle: Path | IO[bytes],
    name: str | None = None,
    *,
    activate: bool | None = None,
) -> StoredVersion:
    """Store a bundle as the next version of `name`, which defaults to its kind.

    If `activate` is None, it goes live only if the model has no active version.
    """
    model = read_bundle(bundle, services.settings.max_bundle_bytes)
    load_model(model)
    name = model.kind if name is None else name
    with services.database.write() as connection:
        lock_model(connection, name)
        if activate is None:
            activate = all(stored.name != name for stored in list_active(connection))
        return save_version(connection, name, model, origin="imported", activate=activate)


def default_model_name(kind: str, catalog: str | None) -> str:
    """Name a model after its kind, or a catalogue's matcher as in `equivalence.phones`."""
    if catalog is None or kind not in MATCHER_KINDS:
        return kind
    if is_model_name(name := f"{kind}.{catalog}"):
        return name
    slug = re.sub(r"[^A-Za-z0-9]+", "-", catalog)[:40]
    return f"{kind}.{slug}-{crc32(catalog.encode()):08x}"


def check_ownership(connection: Connection, spec: TrainingSpec, default_model: str) -> None:
    """Refuse to train a shared model on a catalogue's labels, or its model on any others."""
    versions = [each for each in list_versions(connection) if each.name == spec.name]
    owner = next(filter(None, map(_owner_of, versions)), None)
    if spec.owner is None:
        if owner is not None and _catalog_exists(connection, owner):
            raise ConflictError(
                f"The model {spec.name!r} belongs to the catalogue {owner!r}. Give that as "
                "`catalog`, or choose another `name`.",
                code="catalog_model",
            )
        return
    is_ours = owner == spec.owner if versions else spec.name not in MODEL_KINDS
    if not is_ours or _is_shared(connection, spec.name, spec.owner, default_model):
        raise ConflictError(
            f"Others can be answered by the model {spec.name!r}, so the labels of the catalogue "
            f"{spec.owner!r} must not train it. Give a `name` that no model has.",
            code="shared_model",
        )


def assign_model_to_catalog(connection: Connection, activated: StoredVersion) -> None:
    """Switch the catalogue that a version was trained for, if any, to that version's model."""
    if (owner := _owner_of(activated)) is not None and _catalog_exists(connection, owner):
        catalog = lock_catalog(connection, find_catalog(connection, owner))
        update_catalog(connection, catalog, model=activated.name)


def _roll_back_catalog_model(
    services: Services, name: str, expected: int | None
) -> StoredVersion | None:
    """Undo the first activation of a catalogue's model, giving it back the model that it had.

    Return that model's active version, or None if this is not such a case.
    """
    default_model = services.settings.default_model
    with services.database.write() as connection:
        lock_model(connection, name)
        active = _find_active(connection, name, expected)
        owner = _owner_of(active)
        if (
            owner is None
            or not _catalog_exists(connection, owner)
            or _has_history(connection, name)
        ):
            return None
        catalog = lock_catalog(connection, find_catalog(connection, owner))
        if catalog.model != name or _is_shared(connection, name, owner, default_model):
            return None
        earlier = active.metrics["earlier_model"]
        update_catalog(connection, catalog, model=earlier)
        connection.execute(active_versions.delete().filter_by(name=name))
        connection.execute(activations.delete().filter_by(version_id=active.id))
        return find_version(connection, earlier or default_model)


def earlier_model(connection: Connection, name: str, in_use: str | None) -> str | None:
    """Find the `model` setting that a catalogue had before it took the model `name` as its own."""
    if in_use != name:
        return in_use
    known = (each.metrics for each in reversed(list_versions(connection, name)) if _owner_of(each))
    earlier: str | None = next(known, {}).get("earlier_model")
    return earlier


def _owner_of(stored: StoredVersion) -> str | None:
    """Name the catalogue that a version was trained for, if any.

    An imported bundle names a catalogue of another installation, so it has no owner here.
    """
    is_own = stored.kind in MATCHER_KINDS and stored.origin == "trained"
    return stored.metrics.get("catalog") if is_own else None


def _is_shared(connection: Connection, name: str, owner: str, default_model: str) -> bool:
    others = select(catalogs.c.id).where(catalogs.c.model == name, catalogs.c.name != owner)
    return name == default_model or connection.scalar(others.limit(1)) is not None


def _has_history(connection: Connection, name: str) -> bool:
    try:
        previous_version(connection, name)
    except ConflictError:
        return False
    return True


def _catalog_exists(connection: Connection, catalog: str) -> bool:
    try:
        find_catalog(connection, catalog)
    except NotFoundError:
        return False
    return True
