"""The order in which versions went live, so that a rollback knows where to go."""

from sqlalchemy import Column, Connection, ForeignKey, Integer, Table, func, select

from models.errors import ConflictError
from models.store.schema import metadata
from models.store.tables import model_versions
from models.store.versions import find_version

activations = Table(
    "activations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("version_id", ForeignKey(model_versions.c.id, ondelete="CASCADE"), nullable=False),
)


def record_activation(connection: Connection, version_id: int) -> None:
    connection.execute(activations.insert().values(version_id=version_id))


def previous_version(connection: Connection, name: str) -> int:
    """The version that was live before the active one, of those that still exist."""
    active = find_version(connection, name)
    earlier = select(model_versions.c.version).join(activations).order_by(activations.c.id.desc())
    query = earlier.where(model_versions.c.name == name, model_versions.c.id != active.id)
    if version := connection.scalar(query.limit(1)):
        return int(version)
    raise ConflictError(
        f"No version of {name!r} was active before version {active.version}. "
        "Activate one by its number.",
        code="nothing_to_roll_back",
    )


def undo_activation(connection: Connection, undone_id: int, restored_id: int) -> None:
    """So that a second rollback goes further back, and not to the version that was just left."""
    since = connection.scalar(select(func.max(activations.c.id)).filter_by(version_id=restored_id))
    later = activations.delete().where(activations.c.id > since)
    connection.execute(later.filter_by(version_id=undone_id))
