"""Uploaded training data. The stored file is the dataset, and is read anew for each training."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from sqlalchemy import Connection, select

from app.admin.contents import Contents, survey
from app.admin.tables import datasets
from app.jobs.files import discard_file, keep_file, local_copy, received_file
from app.jobs.records import Json
from app.jobs.tables import stored_files
from app.services import Services
from models.errors import NotFoundError
from models.store.schema import MAX_INTEGER, now

_DATASETS = select(datasets, stored_files.c.name).join(stored_files).order_by(datasets.c.number)


@dataclass(frozen=True, slots=True)
class Dataset:
    number: int
    id: str
    contents: Contents
    reading: Json
    rows: int
    summary: Json
    created_at: datetime
    name: str


def add_dataset(services: Services, stream: IO[bytes], name: str | None, reading: Json) -> Dataset:
    database = services.database
    with received_file(database, stream, name) as file, local_copy(database, file.id) as path:
        found = survey(path, reading, services.settings)
    with database.write() as connection:
        row = {"id": file.id, "reading": reading, "created_at": now(), **found._asdict()}
        connection.execute(datasets.insert().values(row))
        keep_file(connection, file.id)
        return find_dataset(connection, file.id)


def find_dataset(connection: Connection, dataset_id: str) -> Dataset:
    if row := connection.execute(_DATASETS.where(datasets.c.id == dataset_id)).mappings().first():
        return Dataset(**row)
    raise NotFoundError(
        f"There is no dataset {dataset_id[:80]!r}. See /v1/admin/datasets.", code="unknown_dataset"
    )


def list_datasets(
    connection: Connection, after: int | None = None, limit: int | None = None
) -> list[Dataset]:
    query = _DATASETS.where(datasets.c.number > min(after or 0, MAX_INTEGER)).limit(limit)
    return [Dataset(**row) for row in connection.execute(query).mappings()]


def choose_datasets(connection: Connection, ids: Collection[str] | None) -> list[Dataset]:
    """Those named, or else all."""
    if ids is None:
        return list_datasets(connection)
    return [find_dataset(connection, dataset_id) for dataset_id in dict.fromkeys(ids)]


def delete_dataset(connection: Connection, dataset_id: str) -> None:
    find_dataset(connection, dataset_id)
    connection.execute(datasets.delete().filter_by(id=dataset_id))
    discard_file(connection, dataset_id)
