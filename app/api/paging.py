"""Lists are paged by key, so that rows added or deleted meanwhile shift nothing."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Query
from pydantic_core import from_json, to_json

from models.errors import InvalidInputError

Key = TypeVar("Key", int, str)
Row = TypeVar("Row")


@dataclass(frozen=True)
class Page:
    """Query `limit + 1` rows in key order from `after(...)`, and hand them to `cut`."""

    limit: int
    cursor: str | None = None

    def after(self, key_type: type[Key]) -> Key | None:
        """The last key of the previous page, or None on the first."""
        if not self.cursor:
            return None
        key = _decode(self.cursor)
        if type(key) is not key_type or not _is_storable(key):
            raise InvalidInputError(
                "The cursor is not one that this list gave. Pass its `next` value unchanged.",
                code="invalid_cursor",
            )
        return key

    def cut(
        self, rows: Sequence[Row], key: Callable[[Row], int | str]
    ) -> tuple[list[Row], str | None]:
        """This page's rows, and the `next` cursor if more follow."""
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
) -> Page:
    return Page(limit, cursor or synonym)


PageDep = Annotated[Page, Depends(_get_page)]
