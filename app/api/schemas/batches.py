"""Batches, whose items are checked one by one so that a bad item need not spoil the rest.

Declare the list as `list[SkipValidation[Item]]`. The item's schema is still published, and the
checking moves off the event loop into the route.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired, TypeVar

from pydantic import PlainValidator, TypeAdapter, ValidationError
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from app.api.schemas.faults import InvalidRequestError
from app.api.schemas.fields import Text, check_text
from models.errors import TooLargeError

Item = TypeVar("Item")
OnError = Literal["refuse", "report"]


def _check_ref(ref: Any) -> Any:
    if isinstance(ref, str):
        return check_text(ref)
    if ref is None or (type(ref) is int and abs(ref) < 2**64):
        return ref
    raise PydanticCustomError("ref_type", "A ref is a string, or an integer of up to 64 bits")


Ref = Annotated[
    str | int | None, PlainValidator(_check_ref, json_schema_input_type=Text | int | None)
]


class ItemError(TypedDict):
    code: str
    detail: str


class FailedItem(TypedDict):
    error: ItemError
    ref: NotRequired[str | int | None]


def check_batch_size(items: Sequence[Any], field: str, limit: int) -> None:
    if len(items) > limit:
        raise TooLargeError(
            f"The batch has {len(items):,} {field}, and the limit is {limit:,}. "
            "Send it in smaller batches.",
            code="batch_too_large",
        )


def check_items(
    adapter: TypeAdapter[Item], items: Sequence[Any], field: str, on_error: OnError
) -> tuple[list[Item], dict[int, FailedItem]]:
    """The sound items in order, and the others' answers by position."""
    sound: list[Item] = []
    failed: dict[int, FailedItem] = {}
    validate = adapter.validator.validate_python
    for position, item in enumerate(items):
        try:
            sound.append(validate(item))
        except ValidationError as error:
            refusal = InvalidRequestError(error.errors(), (field, position))
            if on_error == "refuse":
                raise refusal from None
            failed[position] = _failed_item(item, refusal)
    return sound, failed


def in_order(answers: Sequence[Item], failed: dict[int, FailedItem]) -> list[Item | FailedItem]:
    """Put the failures of `check_items` back among the answers to its sound items."""
    remaining = iter(answers)
    count = len(answers) + len(failed)
    return [failed.get(position) or next(remaining) for position in range(count)]


def _failed_item(item: Any, refusal: InvalidRequestError) -> FailedItem:
    answer: FailedItem = {"error": {"code": refusal.code, "detail": refusal.detail}}
    try:
        return {**answer, "ref": _check_ref(item["ref"])}
    except (KeyError, TypeError, PydanticCustomError):
        return answer
