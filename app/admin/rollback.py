"""Going back to the version that was live before."""

from app.services import Services
from models.errors import ConflictError
from models.store.changes import activate_version, lock_model
from models.store.history import previous_version, undo_activation
from models.store.versions import StoredVersion, find_version


def roll_back(services: Services, name: str) -> StoredVersion:
    with services.database.read() as connection:
        active, earlier = find_version(connection, name), previous_version(connection, name)
    services.models.get(name, earlier)  # A version goes live only once this release has loaded it.
    with services.database.write() as connection:
        lock_model(connection, name)
        if find_version(connection, name).id != active.id:
            raise ConflictError(f"Someone else has just switched {name!r}. Look at its versions.")
        undo_activation(connection, active.id, find_version(connection, name, earlier).id)
        return activate_version(connection, name, earlier)
