"""What lists that can be searched and sorted share: `q`, `format` and their cursors."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Query
from pydantic import AfterValidator, TypeAdapter, ValidationError

from app.api.dependencies import Pagination
from app.api.downloads import FORMAT_HELP, TABLE_TYPES, TableFormat
from app.catalog.browsing import MAX_FOUND
from models.errors import InvalidInputError
from models.product import MAX_NAME_LENGTH

Key = TypeVar("Key", bound=tuple[Any, ...])
Row = TypeVar("Row")

LookupText = Annotated[
    str,
    Query(
        max_length=MAX_NAME_LENGTH,
        description="Words, or a product's id, SKU, part number or barcode. "
        f"It finds up to {MAX_FOUND:,} products.",
    ),
    AfterValidator(str.strip),
]
ListFormat = Annotated[
    Literal["json", TableFormat] | None, Query(description=f"A file has no pages. {FORMAT_HELP}")
]
# The `responses` of a list that takes a `ListFormat`.
OR_TABLE: dict[int | str, dict[str, Any]] = {200: {"content": {each: {} for each in TABLE_TYPES}}}


def offset_after(page: Pagination) -> int:
    """Count the items of earlier pages, in a list that is ranked and so has no key."""
    if (offset := page.after(int) or 0) < 0:
        raise _invalid_cursor()
    return offset


def paginate_by_offset(
    page: Pagination, rows: Sequence[Row], limit: int
) -> tuple[list[Row], str | None]:
    """Give `limit` of the rows that follow `offset_after`, and the `next` cursor."""
    return replace(page, limit=limit).paginate(rows, lambda _: offset_after(page) + limit)


def key_after(page: Pagination, adapter: TypeAdapter[Key]) -> Key | None:
    """Give the last key of the previous page, in a list that is sorted by several values."""
    if (text := page.after(str)) is None:
        return None
    try:
        return adapter.validate_json(text, strict=True)
    except ValidationError:
        raise _invalid_cursor() from None


def paginate_by_key(page: Pagination, keys: Sequence[Key]) -> tuple[list[Key], str | None]:
    """Give this page's keys, and the `next` cursor. A key of one value is stored as that value."""
    return page.paginate(
        keys, lambda key: key[0] if len(key) == 1 else json.dumps(key, ensure_ascii=False)
    )


def _invalid_cursor() -> InvalidInputError:
    return InvalidInputError(
        "The cursor is not one that this list gave. Pass its `next` value unchanged, with the "
        "same `q` and `sort`.",
        code="invalid_cursor",
    )
