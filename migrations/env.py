"""Alembic's entry point, for start-up and for the `alembic` command alike."""

from contextlib import closing
from importlib import import_module

from alembic import context
from sqlalchemy import Connection

from app.settings import load_settings
from app.storage.database import connect
from models.store.tables import metadata

# Importing a module adds its tables to `metadata`, which `alembic check` compares.
TABLE_MODULES = [
    "app.catalog.known_files",
    "app.catalog.settling",
    "app.jobs.tables",
    "app.storage.labels",
    "app.storage.tables",
    "app.train.datasets",
    "models.store.changes",
    "models.store.tables",
]


def run(connection: Connection) -> None:
    for module in TABLE_MODULES:
        import_module(module)
    _share_index_conditions()
    context.configure(connection, target_metadata=metadata, transactional_ddl=True)
    context.run_migrations()


def _share_index_conditions() -> None:
    """Give partial indexes their condition on PostgreSQL too.

    The tables state only SQLite's, since naming a dialect imports it, which slows every command.
    """
    for index in (index for table in metadata.tables.values() for index in table.indexes):
        index.dialect_options["postgresql"]["where"] = index.dialect_options["sqlite"]["where"]


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with closing(connect(load_settings())) as database, database.write() as opened:
        run(opened)
