"""Routes that manage uploaded training data, and start training jobs."""

from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import Annotated, Any

from fastapi import File, Request, Response
from pydantic import ConfigDict, Field, StrictBool
from sqlalchemy import Connection
from typing_extensions import TypedDict

from app.api.dependencies import PageDep, ServicesDep, StartJob
from app.api.routing import STORED_FILE_TYPES, download_stored, file_route_options, make_router
from app.api.schemas.jobs import JobBody
from app.api.schemas.uploads import TableUpload
from app.jobs.queue import UNFINISHED, list_jobs
from app.options import Metadata, Name, RequestModel
from app.train import datasets
from app.train.datasets import Contents
from app.train.family import TRAINING_JOB_KIND, Activation, TrainingSpec
from app.train.job import check_training_spec
from app.train.versions import default_model_name
from models.errors import ConflictError
from models.store.database import take_lock

router = make_router("/v1/admin", tag="Administration")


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


@router.post("/datasets")
def upload_dataset(
    services: ServicesDep, form: Annotated[DatasetUpload, File()], request: Request
) -> DatasetBody:
    """Add data to learn from, such as pairs (`left`, `right`, `label`), offers or a .txt."""
    form = form.with_query(request.query_params)
    read_options = {**form.read_options(), "skip_bad_rows": form.skip_bad_rows}
    stream, name = form.file.file, form.file.filename
    return _dataset_body(datasets.add_dataset(services, stream, name, read_options, form.contents))


@router.get("/datasets")
def list_datasets(services: ServicesDep, page: PageDep) -> DatasetList:
    """List the uploaded datasets, oldest first."""
    with services.database.read() as connection:
        found = datasets.list_datasets(connection, page.after(int), page.limit + 1)
    shown, cursor = page.paginate(found, lambda dataset: dataset.number)
    return {"datasets": [_dataset_body(dataset) for dataset in shown], "next": cursor}


@router.get("/datasets/{dataset_id}")
def get_dataset(services: ServicesDep, dataset_id: str) -> DatasetBody:
    """Describe a dataset: its contents, counts and problems."""
    with services.database.read() as connection:
        return _dataset_body(datasets.find_dataset(connection, dataset_id))


@router.get("/datasets/{dataset_id}/file", **file_route_options(*STORED_FILE_TYPES))
def download_dataset(services: ServicesDep, dataset_id: str) -> Response:
    """The file as it was uploaded."""
    return download_stored(services.database, get_dataset(services, dataset_id)["id"])


@router.delete("/datasets/{dataset_id}", status_code=204)
def delete_dataset(services: ServicesDep, dataset_id: str) -> None:
    """Delete a dataset, so that no later training uses it. Trained versions stay as they are."""
    with services.database.write() as connection:
        datasets.delete_dataset(connection, dataset_id)


def _dataset_body(dataset: datasets.Dataset) -> DatasetBody:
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


class TrainingRequest(RequestModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"kind": "equivalence", "settings": {"target_precision": 0.98}}]
        }
    )

    kind: Name
    name: Name | None = None
    """The model that gets the new version. By default the kind, or `KIND.CATALOG` for a
    catalogue's matcher."""
    datasets: list[Name] | None = Field(None, max_length=1000)
    """By default, all that the kind can learn from. A matcher uses general feedback in any case."""
    catalog: Name | None = None
    """For a matcher: learn from this catalogue's labels too, and make its own model. For a model
    of text: learn from this catalogue's names, and only the datasets named."""
    settings: dict[Name, Metadata] | None = None
    activate: Activation = "if-better"
    if_idle: StrictBool = False
    """Refuse if the model is in training already, rather than queue another job behind that one."""


@router.post("/training-jobs", status_code=202)
def start_training(request: TrainingRequest, services: ServicesDep, start: StartJob) -> JobBody:
    """Train a new version; a matcher's starts from its starter. Follow the job under /v1/jobs."""
    name = request.name or default_model_name(request.kind, request.catalog)
    spec = TrainingSpec(
        request.kind,
        name,
        request.datasets,
        request.settings or {},
        request.activate,
        request.catalog,
    )
    subject = f"model:{name}"
    return start(
        TRAINING_JOB_KIND,
        asdict(spec),
        subject=subject,
        check=lambda: check_training_spec(services, spec),
        hold=partial(_require_idle, subject=subject) if request.if_idle else None,
    )


def _require_idle(connection: Connection, subject: str) -> None:
    take_lock(connection, f"start {subject!a}")
    for state in UNFINISHED:
        if found := list_jobs(connection, 1, subject=subject, state=state):
            raise ConflictError(
                f"Job {found[0].id} is training `{subject.removeprefix('model:')}` already. "
                "Wait for it, or cancel it.",
                code="already_training",
            )
