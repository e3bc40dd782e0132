"""The router that every resource uses, and helpers for JSON and file responses."""

import mimetypes
import re
from collections.abc import Callable, Coroutine, Iterable
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response, params
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute
from pydantic_core import to_json

from app.api.admission import RequestQueues, handle_queued, handle_queued_upload
from app.api.bodies import BoundedRequest
from app.jobs.files import find_file, read_chunks
from app.storage.database import reporting_full_disk
from models.store.database import Database

_JSON_TYPE = re.compile(r"application/([\w.-]+\+)?json\s*(;|$)", re.IGNORECASE)

ANY_FILE = "application/octet-stream"
# What `download_stored` may answer. A generated client reads the first, and so keeps the bytes.
STORED_FILE_TYPES = (ANY_FILE, "application/json", "text/csv", "text/plain")


class GuardedRoute(APIRoute):
    """A route that bounds and checks its input, and waits its turn in a queue."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        takes_form = self.body_field and isinstance(self.body_field.field_info, params.Form)

        async def handle_json(request: Request) -> Response:
            if self.body_field and await request.body():
                _check_media_type(request)
                await request.json()  # FastAPI would hide the reason why this fails.
            return await handle(request)

        async def guard(request: Request) -> Response:
            _check_address(request)
            queues: RequestQueues = request.app.state.queues
            if takes_form:
                upload = BoundedRequest(request, "max_upload_bytes", queues.uploads)
                with reporting_full_disk():
                    return await handle_queued_upload(handle, upload)
            bounded = BoundedRequest(request, "max_body_bytes", queues.bodies)
            return await handle_queued(handle_json, bounded, self)

        return guard


def _check_address(request: Request) -> None:
    if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
        raise HTTPException(400, "The address holds a NUL (%00), which is not text. Remove it.")


def _check_media_type(request: Request) -> None:
    """Require JSON, since any web page can make a browser post other types to loopback."""
    if not _JSON_TYPE.match(request.headers.get("content-type", "")):
        raise HTTPException(415, "Send JSON, with the header `Content-Type: application/json`.")


def make_router(prefix: str = "", *, tag: str, **options: Any) -> APIRouter:
    """Make a router of guarded routes, whose operation ids are their functions' names.

    `tag` is the heading in /docs. Write routes with `def`, which runs them in a thread. Put
    `@needs(Access.READ)` on a POST that changes nothing.
    """
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=GuardedRoute,
        generate_unique_id_function=lambda route: route.name,
        **options,
    )


def json_response(content: Any) -> Response:
    """Encode a large answer in this thread, not on the event loop, and skip FastAPI's check."""
    return Response(to_json(content), media_type="application/json")


def file_route_options(*media_types: str) -> dict[str, Any]:
    """Give a route's options that make /docs promise a file and not JSON."""
    content: dict[str, Any] = {media_type: {} for media_type in media_types}
    return {"response_class": StreamingResponse, "responses": {200: {"content": content}}}


def download_response(
    name: str, chunks: Iterable[bytes], size: int | None = None
) -> StreamingResponse:
    """Stream an answer that a browser saves as a file called `name`."""
    media_type, compression = mimetypes.guess_type(name)
    plain = quote(name) == name
    filename = f'filename="{name}"' if plain else f"filename*=utf-8''{quote(name)}"
    headers = {
        "Content-Disposition": f"attachment; {filename}",
        "X-Content-Type-Options": "nosniff",
    }
    if size is not None:
        headers["Content-Length"] = str(size)
    return StreamingResponse(
        chunks, 200, headers, ANY_FILE if compression else media_type or ANY_FILE
    )


def download_stored(database: Database, file_id: str) -> StreamingResponse:
    """Stream a file that is stored in the database."""
    file = find_file(database, file_id)
    response = download_response(file.name, read_chunks(database, file), file.size)
    if response.media_type not in STORED_FILE_TYPES:
        response.headers["Content-Type"] = ANY_FILE
    return response
