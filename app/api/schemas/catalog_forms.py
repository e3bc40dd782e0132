"""The multipart forms that start a catalogue's jobs."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from pydantic import ValidationError, field_validator
from pydantic_core import from_json

from app.api.schemas.faults import InvalidRequestError
from app.api.schemas.uploads import TableUpload
from app.catalog.options import ImportOptions, LinkOptions


class JobForm(TableUpload):
    """A form holds only text, so an object comes as JSON, and a list as JSON or field by field."""

    @field_validator("thresholds", "version", mode="before", check_fields=False)
    @classmethod
    def _decode(cls, value: Any) -> Any:
        with suppress(ValueError):
            return from_json(value) if isinstance(value, str) else value
        return value

    @field_validator("column", "ignore", "sources", mode="before", check_fields=False)
    @classmethod
    def _decode_list(cls, value: Any) -> Any:
        values = [value] if isinstance(value, str) else value
        is_one = isinstance(values, list) and len(values) == 1
        return decoded if is_one and isinstance(decoded := cls._decode(values[0]), list) else values

    def with_query(self, query: Mapping[str, str]) -> Self:
        """Callers also put options in the address, where they must not go unheeded."""
        try:
            return self.model_validate({**dict(self), **query})
        except ValidationError as error:
            raise InvalidRequestError(error.errors()) from None

    def parameters(self) -> dict[str, Any]:
        options = self.model_dump(exclude=set(TableUpload.model_fields))
        return {"options": options, "reading": self.reading(), "skip_bad_rows": self.skip_bad_rows}


class ImportForm(JobForm, ImportOptions):
    pass


class LinkForm(JobForm, LinkOptions):
    pass
