"""What a route can ask for by naming its type: services, a page, a catalogue name, a job."""

import base64
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated, TypeVar
from urllib.parse import quote

from fastapi import Depends, Header, Path, Query, Request, Response, UploadFile
from pydantic import AfterValidator
from pydantic_core import from_json, to_json
from sqlalchemy import Connection

from app.api.schemas.jobs import JobBody, job_body
from app.jobs.files import received_file
from app.jobs.queue import Job, JobRequest, Json, enqueue_job, find_idempotent_job
from app.services import Services
from models.errors import InvalidInputError

_CATALOG_NAME = re.compile(r"(?!\.\.?$)[^/\\\x00-\x1f\x7f]{1,100}")

Key = TypeVar("Key", int, str)
Row = TypeVar("Row")


async def get_services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


ServicesDep = Annotated[Services, Depends(get_services)]


async def _get_prefix(request: Request) -> str:
    """Give what must precede a route's path in an address that is handed to the caller."""
    return quote(request.scope.get("root_path", ""))


PrefixDep = Annotated[str, Depends(_get_prefix)]


def _check_catalog_name(name: str) -> str:
    if not _CATALOG_NAME.fullmatch(name):
        raise ValueError("A name has up to 100 characters, and no slash or control character")
    return name


CatalogName = Annotated[str, Path(examples=["phones"]), AfterValidator(_check_catalog_name)]


@dataclass(frozen=True)
class Pagination:
    """A requested page. Paging is by key, so rows added or deleted meanwhile shift nothing.

    Query `limit + 1` rows in key order from `after(...)`, and hand them to `paginate`.
    """

    limit: int
    cursor: str | None = None

    def after(self, key_type: type[Key]) -> Key | None:
        """Give the last key of the previous page, or None on the first."""
        if not self.cursor:
            return None
        key = _decode(self.cursor)
        if type(key) is not key_type or not _is_storable(key):
            raise InvalidInputError(
                "The cursor is not one that this list gave. Pass its `next` value unchanged.",
                code="invalid_cursor",
            )
        return key

    def paginate(
        self, rows: Sequence[Row], key: Callable[[Row], int | str]
    ) -> tuple[list[Row], str | None]:
        """Give this page's rows, and the `next` cursor if more follow."""
        shown = list(rows[: self.limit])
        return shown, _encode(key(shown[-1])) if len(rows) > self.limit else None


def _encode(key: int | str) -> str:
    return base64.urlsafe_b64encode(to_json(key)).decode().rstrip("=")


def _decode(cursor: str) -> object:
    try:
        return from_json(base64.urlsafe_b64decode(f"{cursor}=="))
    except ValueError:
        return None


def _is_storable(key: object) -> bool:
    return abs(key) < 2**63 if isinstance(key, int) else "\0" not in str(key)


async def _get_page(
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items to give.")] = 100,
    cursor: Annotated[str | None, Query(description="The previous page's `next`.")] = None,
    synonym: Annotated[str | None, Query(alias="next", include_in_schema=False)] = None,
) -> Pagination:
    return Pagination(limit, cursor or synonym)


PageDep = Annotated[Pagination, Depends(_get_page)]

Hold = Callable[[Connection], object]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        pattern="^[ -~]*$",
        description="Send the same key again to get the same job, and not a second one.",
    ),
]


@dataclass
class JobStarter:
    """How a route starts a job: it takes a `StartJob`, calls it, and answers 202."""

    services: ServicesDep
    prefix: PrefixDep
    response: Response
    key: IdempotencyKey = None

    def __call__(
        self,
        kind: str,
        parameters: Json,
        *,
        subject: str | None = None,
        upload: UploadFile | None = None,
        check: Callable[[], None] | None = None,
        hold: Hold | None = None,
    ) -> JobBody:
        """Store any upload, queue the job and set the `Location` header.

        `check` may refuse a new job, and so may `hold`, from within the transaction that queues it.
        A repeated request skips both, and gets its job whatever has changed.
        """
        database = self.services.database
        receiving = (
            received_file(database, upload.file, upload.filename) if upload else nullcontext()
        )
        with receiving as file:
            job = self._submit(JobRequest(kind, parameters, subject, file, self.key), check, hold)
        self.response.headers["Location"] = f"{self.prefix}/v1/jobs/{job.id}"
        return job_body(job, self.prefix)

    def _submit(
        self, request: JobRequest, check: Callable[[], None] | None, hold: Hold | None
    ) -> Job:
        with self.services.database.read() as connection:
            is_repeat = find_idempotent_job(connection, request) is not None
        if check and not is_repeat:
            check()
        with self.services.database.write() as connection:
            if hold and not is_repeat:
                hold(connection)
            return enqueue_job(connection, request)


StartJob = Annotated[JobStarter, Depends()]
