"""Answers that a browser saves as a file."""

import mimetypes
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from app.jobs.files import find_file, read_chunks
from models.store.database import Database

ANY_FILE = "application/octet-stream"


def answers_with(media_type: str) -> dict[str, Any]:
    """A route's options, so that /docs promises a file and not JSON."""
    return {"response_class": StreamingResponse, "responses": {200: {"content": {media_type: {}}}}}


def download(name: str, chunks: Iterable[bytes], size: int | None = None) -> StreamingResponse:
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
    file = find_file(database, file_id)
    return download(file.name, read_chunks(database, file), file.size)
