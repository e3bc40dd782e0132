"""Read the starter models that ship in the package, and install them in a database."""

import hashlib
from pathlib import Path
from zipfile import ZipFile

from sqlalchemy import Connection, select

from models.store.bundle import read_bundle
from models.store.changes import lock_model, save_version
from models.store.database import Database
from models.store.tables import active_versions, installed_starters, model_names
from models.version import TrainedModel

STARTER_FOLDER = Path(__file__).parents[1] / "starter"


def read_starter(name: str) -> TrainedModel | None:
    """Read one of this release's starters, whatever has become of its copy in the database."""
    paths = {path.stem: path for path in STARTER_FOLDER.glob("*.samesku")}
    return read_bundle(paths[name]) if name in paths else None


def install_starters(database: Database, folder: Path = STARTER_FOLDER) -> None:
    """Add each starter that is new to this database. It goes live unless a user chose a version."""
    with database.read() as connection:
        installed = _installed(connection)
    for path in sorted(folder.glob("*.samesku")):
        if (fingerprint := _fingerprint(path)) not in installed:
            model = read_bundle(path)
            with database.write() as connection:
                _install(connection, path.stem, model, fingerprint)


def _install(connection: Connection, name: str, model: TrainedModel, fingerprint: str) -> None:
    lock_model(connection, name)
    if fingerprint in _installed(connection):
        return  # Another process got here first.
    connection.execute(installed_starters.insert().values(fingerprint=fingerprint))
    kind = connection.scalar(select(model_names.c.kind).where(model_names.c.name == name))
    if kind in (None, model.kind):  # Or else a user took the name before a release did.
        pointer = select(active_versions.c.chosen_by_user).where(active_versions.c.name == name)
        chosen_by_user = connection.scalar(pointer)
        save_version(connection, name, model, origin="starter", activate=not chosen_by_user)


def _installed(connection: Connection) -> set[str]:
    return set(connection.scalars(select(installed_starters.c.fingerprint)))


def _fingerprint(path: Path) -> str:
    """Identify a starter by its archive's checksums, so that start-up reads no weights."""
    with ZipFile(path) as archive:
        members = [(member.filename, member.file_size, member.CRC) for member in archive.infolist()]
    return f"{path.stem}:{hashlib.sha256(repr(members).encode()).hexdigest()}"
