"""The form that holds a batch."""

from typing import Annotated
from urllib.parse import parse_qs

from fastapi import Depends, Request

from app.reconcile.queries import EXAMPLE
from models.errors import InvalidInputError

MAX_FIELDS = 100

_SCHEMA = {
    "type": "object",
    "required": ["queries"],
    "properties": {"queries": {"type": "string", "examples": [EXAMPLE]}},
}
DESCRIPTION = {
    "requestBody": {
        "required": True,
        "content": {"application/x-www-form-urlencoded": {"schema": _SCHEMA}},
    }
}


async def _posted_queries(request: Request) -> str:
    """Starlette's own parser takes unescaped text, such as `curl -d` sends, for Latin-1."""
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        async with request.form(max_files=0) as form:
            found = form.getlist("queries")
    else:
        fields = (await request.body()).decode(errors="replace").split("&", MAX_FIELDS)[:MAX_FIELDS]
        found = [*parse_qs("&".join(fields)).get("queries", [])]
    if not found:
        raise InvalidInputError(
            f"Post a form whose field `queries` holds JSON such as {EXAMPLE}.", code="missing_field"
        )
    return str(found[0])


PostedQueries = Annotated[str, Depends(_posted_queries)]
