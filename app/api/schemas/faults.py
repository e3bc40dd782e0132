"""Pydantic's findings, put into words that say where the fault is and what to do."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from typing_extensions import TypedDict

from models.errors import InvalidInputError

MAX_FAULTS = 10
Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]

_REWORDED = {
    "extra_forbidden": ("unknown_field", "This field is unknown. Remove it or check its spelling"),
    "missing": ("missing_field", "This field is required"),
    "string_unicode": ("invalid_text", "It holds half of a surrogate pair, which is not text"),
    "model_attributes_type": ("invalid_input", "Input should be a JSON object"),
    "model_type": ("invalid_input", "Input should be a JSON object"),
    "dict_type": ("invalid_input", "Input should be a JSON object"),
}
_OPTION_LISTS = ("ignore", "sources", "exclude_ids")
_OWN_CODES = ("blank", "too_long", "too_deep", "invalid_text")


class Fault(TypedDict):
    field: str
    code: str
    detail: str


class InvalidRequestError(InvalidInputError):
    """`position` is the index of the first item at fault, if the request has a list of them."""

    def __init__(self, errors: Sequence[Mapping[str, Any]], within: Location = ()) -> None:
        self.faults = [_fault(error, within) for error in errors[:MAX_FAULTS]]
        self.position = _position([*within, *errors[0]["loc"]])
        detail = " ".join(f"{fault['field']}: {fault['detail']}" for fault in self.faults)
        super().__init__(detail, code=self.faults[0]["code"])


def validated(schema: type[Model], /, **fields: Any) -> Model:
    """Check fields that did not come in a request's body, and report faults in the same words."""
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        raise InvalidRequestError(error.errors()) from None


def _fault(error: Mapping[str, Any], within: Location) -> Fault:
    kind = error["type"]
    code, message = _REWORDED.get(kind, (kind if kind in _OWN_CODES else "invalid_input", None))
    message = message or error["msg"].removeprefix("Value error, ").rstrip(".")
    if kind == "literal_error" and isinstance(error["input"], str):
        message = f"{error['input'][:80]!r} is unknown. {message}"
    return {"field": _path([*within, *error["loc"]]), "code": code, "detail": f"{message}."}


def _position(location: Location) -> int | None:
    """A caller takes it for a place in the batch, so a place in an option's list is none."""
    is_item = len(location) > 1 and location[0] not in _OPTION_LISTS
    return location[1] if is_item and isinstance(location[1], int) else None


def _path(location: Location) -> str:
    """Such as `pairs[3].left.name`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in location)
    return "".join(steps).removeprefix(".") or "body"
