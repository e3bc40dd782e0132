"""The building blocks of requests. They admit only what both databases can store."""

import math
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt, WithJsonSchema
from pydantic_core import PydanticCustomError

from models.product import MAX_NAME_LENGTH
from models.store.checks import UNSTORABLE

MAX_METADATA_DEPTH = 32
_VISIBLE = re.compile(r"[^\s\x00-\x1f\x7f\xad\u200b-\u200f\u2060\ufeff]")


class RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


def check_storable(text: str) -> str:
    if found := UNSTORABLE.search(text):
        fault = "a NUL" if found[0] == "\0" else "half of a surrogate pair"
        message = f"Character {found.start() + 1} is {fault}, which is not text. Remove it"
        raise PydanticCustomError("invalid_text", message)
    return text


def check_text(text: str, longest: int = MAX_NAME_LENGTH) -> str:
    if len(text) > longest:
        message = f"It is too long: {len(text):,} characters, and the limit is {longest:,}"
        raise PydanticCustomError("too_long", message)
    return check_storable(text)


def check_name(name: str) -> str:
    if len(name) <= MAX_NAME_LENGTH and name.isprintable() and name.strip():
        return name  # Nearly every name, at a third of the cost of the checks below.
    if not _VISIBLE.search(check_text(name)):
        raise PydanticCustomError("blank", "It is blank. Give at least one visible character")
    return name


def check_json(value: Any, depth: int = 0) -> Any:
    if depth > MAX_METADATA_DEPTH:
        message = f"It is nested more than {MAX_METADATA_DEPTH} levels deep"
        raise PydanticCustomError("too_deep", message)
    if isinstance(value, str):
        check_storable(value)
    elif isinstance(value, float) and not math.isfinite(value):
        raise PydanticCustomError("finite_number", "It holds a number that is not finite")
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            check_json(part, depth + 1)
    return value


_TEXT_SCHEMA = {"type": "string", "maxLength": MAX_NAME_LENGTH}

Text = Annotated[str, AfterValidator(check_text), WithJsonSchema(_TEXT_SCHEMA)]
Name = Annotated[str, AfterValidator(check_name), WithJsonSchema({**_TEXT_SCHEMA, "minLength": 1})]
Metadata = Annotated[Any, AfterValidator(check_json)]
VersionNumber = Annotated[StrictInt, Field(ge=1, lt=2**31)]
