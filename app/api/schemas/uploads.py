"""The multipart forms that carry a file."""

from contextlib import suppress
from typing import Annotated, Any, Self

from fastapi import UploadFile
from pydantic import AfterValidator, ConfigDict, Field, field_validator, model_validator
from pydantic_core import from_json
from starlette.datastructures import QueryParams

from app.api.schemas.validation import validate_fields
from app.options import ImportOptions, LinkOptions, Name, RequestModel, Text

# By the type in a field's schema. A nested model has none there.
_BLANKS: dict[str | None, Any] = {"array": [], None: {}}


def _leave_options_blank(schema: dict[str, Any]) -> None:
    """Give options blank examples, or /docs would send made-up values such as `string`."""
    for name, field in schema["properties"].items():
        if name != "file" and not field.get("default"):
            field["example"] = _BLANKS.get(field.get("anyOf", [field])[0].get("type"), "")


class Upload(RequestModel):
    model_config = ConfigDict(json_schema_extra=_leave_options_blank)

    file: UploadFile

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Drop the fields that were left blank, which a browser sends too."""
        return {name: value for name, value in fields.items() if value not in ("", [""])}

    def with_query(self, query: QueryParams) -> Self:
        """Add the options that the caller put in the address, so that none is ignored."""
        lists = {name: query.getlist(name) for name in query}
        given = {name: values if values[1:] else values[0] for name, values in lists.items()}
        return validate_fields(type(self), **dict(self) | given)


def decode_form_value(value: Any) -> Any:
    """Decode an object or a number, which a form can hold only as JSON text."""
    with suppress(ValueError):
        return from_json(value) if isinstance(value, str) else value
    return value


def decode_form_list(value: Any) -> Any:
    """Decode a list, which comes as JSON or field by field."""
    values = [value] if isinstance(value, str) else value
    is_one = isinstance(values, list) and len(values) == 1
    return (
        decoded if is_one and isinstance(decoded := decode_form_value(values[0]), list) else values
    )


def _check_column(choice: str) -> str:
    if "=" not in choice:
        raise ValueError("Write FIELD=HEADING, such as name=Title")
    return choice


class TableUpload(Upload):
    column: list[Annotated[Text, AfterValidator(_check_column)]] = Field([], max_length=100)
    """`FIELD=HEADING`, such as `name=Title`, where a guess would be wrong. Repeat it for more."""
    sheet: Text | None = None
    encoding: Text | None = None
    delimiter: Text | None = None
    skip_bad_rows: bool = False
    """List bad rows and go on, instead of refusing the file."""

    _columns = field_validator("column", mode="before")(decode_form_list)

    def read_options(self) -> dict[str, Any]:
        """Give the arguments of `ReadOptions`, as JSON that can be stored beside the file."""
        named = (choice.partition("=") for choice in self.column)
        columns = {field.strip().lower(): heading for field, _, heading in named}
        return {"columns": columns, **self.model_dump(include={"sheet", "encoding", "delimiter"})}


class PlanForm(TableUpload):
    source: Name | None = None
    """The file's source, if it is known. Otherwise one is suggested."""


class JobForm(TableUpload):
    def parameters(self) -> dict[str, Any]:
        """Give the parameters of the job that this form starts."""
        options = self.model_dump(exclude=set(TableUpload.model_fields))
        return {
            "options": options,
            "reading": self.read_options(),
            "skip_bad_rows": self.skip_bad_rows,
        }


class ImportForm(JobForm, ImportOptions):
    pass


class LinkForm(JobForm, LinkOptions):
    _values = field_validator("precision", "thresholds", "version", mode="before")(
        decode_form_value
    )
    _lists = field_validator("ignore", "sources", mode="before")(decode_form_list)
