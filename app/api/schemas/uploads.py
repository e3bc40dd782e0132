"""The forms that carry a file."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from fastapi import UploadFile
from pydantic import Field, ValidationError

from app.api.schemas.faults import InvalidRequestError
from app.api.schemas.fields import RequestModel, Text


class Upload(RequestModel):
    file: UploadFile

    def with_query(self, query: Mapping[str, str]) -> Self:
        """Callers also put options in the address, where they must not go unheeded."""
        try:
            return self.model_validate({**dict(self), **query})
        except ValidationError as error:
            raise InvalidRequestError(error.errors()) from None


class TableUpload(Upload):
    column: list[Annotated[Text, Field(pattern="=")]] = Field([], max_length=100)
    """`FIELD=HEADING`, such as `name=Title`, where a guess would be wrong. Repeat it for more."""
    sheet: Text | None = None
    encoding: Text | None = None
    delimiter: Text | None = None
    skip_bad_rows: bool = False
    """List bad rows and go on, instead of refusing the file."""

    def reading(self) -> dict[str, Any]:
        """The arguments of `ReadOptions`, as JSON that can be stored beside the file."""
        named = (choice.partition("=") for choice in self.column)
        columns = {field.strip().lower(): heading for field, _, heading in named}
        return {"columns": columns, **self.model_dump(include={"sheet", "encoding", "delimiter"})}
