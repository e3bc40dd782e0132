"""Adding, activating and deleting versions. Each works inside the caller's write transaction."""

from sqlalchemy import Connection, select

from models.errors import ConflictError
from models.store.checks import check_model, check_model_name
from models.store.database import take_lock, upsert
from models.store.history import record_activation
from models.store.schema import now
from models.store.tables import active_versions, model_names, model_versions
from models.store.versions import Origin, StoredVersion, find_version
from models.store.weights import write_weights
from models.version import TrainedModel


def save_version(
    connection: Connection,
    name: str,
    model: TrainedModel,
    *,
    origin: Origin = "trained",
    activate: bool = False,
) -> StoredVersion:
    """Store `model` under the next number of `name`."""
    check_model(model)
    lock_model(connection, name)
    check_destination(connection, name, model.kind)
    version = _next_number(connection, name, model.kind)
    write_weights(connection, _insert_version(connection, name, version, model, origin), model)
    if activate:
        return activate_version(connection, name, version, by_user=origin != "starter")
    return find_version(connection, name, version)


def check_destination(connection: Connection, name: str, kind: str) -> None:
    """A name keeps its kind, so that no activation can change what its routes answer."""
    check_model_name(name)
    held = connection.scalar(select(model_names.c.kind).where(model_names.c.name == name))
    if held not in (None, kind):
        raise ConflictError(
            f"The name {name!r} belongs to a model of kind {held}, not {kind}. Choose another.",
            code="kind_mismatch",
        )


def activate_version(
    connection: Connection, name: str, version: int, *, by_user: bool = True
) -> StoredVersion:
    """A pointer set `by_user` stays put when a later release brings a new starter."""
    lock_model(connection, name)
    pointer = {"version_id": find_version(connection, name, version).id, "chosen_by_user": by_user}
    statement = upsert(connection, active_versions).values(name=name, **pointer)
    connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_=pointer))
    record_activation(connection, pointer["version_id"])
    return find_version(connection, name, version)


def delete_version(connection: Connection, name: str, version: int) -> None:
    lock_model(connection, name)
    stored = find_version(connection, name, version)
    if stored.active:
        raise ConflictError(
            f"Version {version} of {name!r} is active. Activate another before deleting it.",
            code="version_active",
        )
    connection.execute(model_versions.delete().where(model_versions.c.id == stored.id))


def lock_model(connection: Connection, name: str) -> None:
    """Keep others from changing this model until the transaction ends."""
    take_lock(connection, f"model {name!a}")


def _next_number(connection: Connection, name: str, kind: str) -> int:
    first = upsert(connection, model_names).values(name=name, kind=kind, last_version=1)
    counted = first.on_conflict_do_update(
        index_elements=["name"], set_={"last_version": model_names.c.last_version + 1}
    )
    return int(connection.execute(counted.returning(model_names.c.last_version)).scalar_one())


def _insert_version(
    connection: Connection, name: str, version: int, model: TrainedModel, origin: Origin
) -> int:
    words, dimensions = model.table.vectors.shape
    row = model_versions.insert().values(
        name=name,
        version=version,
        origin=origin,
        created_at=now(),
        settings=model.settings,
        metrics=model.metrics,
        words=words,
        dimensions=dimensions,
        dtype=model.table.vectors.dtype.name,
    )
    return int(connection.execute(row.returning(model_versions.c.id)).scalar_one())
