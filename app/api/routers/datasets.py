"""Training data, which arrives by upload only."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import File, Request, Response
from typing_extensions import TypedDict

from app.admin.datasets import uploads
from app.admin.datasets.contents import Contents
from app.api.dependencies import ServicesDep
from app.api.downloads import answers_with, download_stored
from app.api.paging import PageDep
from app.api.routing import make_router
from app.api.schemas.uploads import TableUpload

router = make_router("/v1/admin/datasets", tag="Administration")


class DatasetUpload(TableUpload):
    contents: Contents | None = None
    """What the file holds, where a guess would be wrong."""


class DatasetBody(TypedDict):
    """`problems` lists the first skipped rows and contradictory pairs, of `problem_count`."""

    id: str
    name: str
    contents: Contents
    rows: int
    counts: dict[str, int]
    problems: list[dict[str, Any]]
    problem_count: int
    created_at: datetime


class DatasetList(TypedDict):
    datasets: list[DatasetBody]
    next: str | None


@router.post("")
def upload_dataset(
    services: ServicesDep, form: Annotated[DatasetUpload, File()], request: Request
) -> DatasetBody:
    """Add data to learn from, such as pairs (`left`, `right`, `label`), offers or a .txt."""
    form = form.with_query(request.query_params)
    reading = {**form.reading(), "skip_bad_rows": form.skip_bad_rows}
    stream, name = form.file.file, form.file.filename
    return _body(uploads.add_dataset(services, stream, name, reading, form.contents))


@router.get("")
def list_datasets(services: ServicesDep, page: PageDep) -> DatasetList:
    """Oldest first."""
    with services.database.read() as connection:
        found = uploads.list_datasets(connection, page.after(int), page.limit + 1)
    shown, cursor = page.cut(found, lambda dataset: dataset.number)
    return {"datasets": [_body(dataset) for dataset in shown], "next": cursor}


@router.get("/{dataset_id}")
def get_dataset(services: ServicesDep, dataset_id: str) -> DatasetBody:
    """What the upload answered."""
    with services.database.read() as connection:
        return _body(uploads.find_dataset(connection, dataset_id))


@router.get("/{dataset_id}/file", **answers_with("*/*"))
def download_dataset(services: ServicesDep, dataset_id: str) -> Response:
    """The file as it was uploaded."""
    return download_stored(services.database, get_dataset(services, dataset_id)["id"])


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(services: ServicesDep, dataset_id: str) -> None:
    """Withdraw its labels from every later training. Versions already trained stay as they are."""
    with services.database.write() as connection:
        uploads.delete_dataset(connection, dataset_id)


def _body(dataset: uploads.Dataset) -> DatasetBody:
    return {
        "id": dataset.id,
        "name": dataset.name,
        "contents": dataset.contents,
        "rows": dataset.rows,
        "counts": dataset.summary["counts"],
        "problems": dataset.summary["problems"],
        "problem_count": dataset.summary["problem_count"],
        "created_at": dataset.created_at,
    }
