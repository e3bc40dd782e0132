"""Uploaded training data. The stored file is the dataset, and is read anew for each training."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from sqlalchemy import Connection, select

from app.admin.datasets.contents import Contents, survey
from app.admin.datasets.tables import datasets
from app.admin.datasets.training_file import TrainingFile
from app.jobs.files import discard_file, keep_file, local_copy, received_file
from app.jobs.records import Json
from app.jobs.tables import stored_files
from app.services import Services
from models.errors import InvalidInputError, NotFoundError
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


def add_dataset(
    services: Services,
    stream: IO[bytes],
    name: str | None,
    reading: Json,
    contents: Contents | None = None,
) -> Dataset:
    database = services.database
    with received_file(database, stream, name) as file, local_copy(database, file.id) as path:
        found = survey(TrainingFile(path, reading, services.settings), contents)
    with database.write() as connection:
        row = {"id": file.id, "reading": reading, "created_at": now(), **found}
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


def choose_datasets(
    connection: Connection, ids: Collection[str] | None, *usable: Contents
) -> list[Dataset]:
    """Those named, or else all whose contents are `usable`."""
    if ids is None:
        return [dataset for dataset in list_datasets(connection) if dataset.contents in usable]
    named = [find_dataset(connection, dataset_id) for dataset_id in dict.fromkeys(ids)]
    if unfit := next((dataset for dataset in named if dataset.contents not in usable), None):
        raise InvalidInputError(
            f"The dataset {unfit.id} ({unfit.name}) holds {unfit.contents}, and this kind learns "
            f"from {' or '.join(usable)}. Leave it out, or upload it again with `contents`.",
            code="wrong_contents",
        )
    return named


@contextmanager
def open_dataset(services: Services, dataset: Dataset) -> Iterator[TrainingFile]:
    with local_copy(services.database, dataset.id) as path:
        yield TrainingFile(path, dataset.reading, services.settings)


def delete_dataset(connection: Connection, dataset_id: str) -> None:
    find_dataset(connection, dataset_id)
    connection.execute(datasets.delete().filter_by(id=dataset_id))
    discard_file(connection, dataset_id)
