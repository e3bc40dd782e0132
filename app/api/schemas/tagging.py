"""The request and the answer of the route that tags a text."""

from functools import partial
from typing import Annotated, NotRequired, Self

from pydantic import AfterValidator, ConfigDict, Field, StrictInt, model_validator
from typing_extensions import TypedDict

from app.api.schemas.fields import Name, RequestModel, VersionNumber, check_text
from app.api.schemas.verdicts import ModelReference
from models.tagger.analysis import Frame, Mention

MAX_TEXT_LENGTH = 100_000

LongText = Annotated[str, AfterValidator(partial(check_text, longest=MAX_TEXT_LENGTH))]
Position = Annotated[StrictInt, Field(ge=0)]


class TagRequest(RequestModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "John bought a new phone in London yesterday."}]}
    )

    text: LongText | None = None
    tokens: Annotated[list[Name], Field(fail_fast=True)] | None = Field(None, min_length=1)
    """In place of `text`. Offsets then count in the tokens joined by single spaces."""
    tasks: list[Name] | None = Field(None, min_length=1, max_length=100)
    """Such as `["pos"]`. By default, all that the model has."""
    predicates: Annotated[list[Position], Field(fail_fast=True)] | None = None
    """The positions of the tokens to give roles for, from 0. By default the model finds them."""
    model: Name = "tagger"
    version: VersionNumber | None = None
    """A version other than the active one."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.text is None) == (self.tokens is None):
            raise ValueError("Give either `text` or `tokens`")
        return self


class TagAnswer(TypedDict):
    """A task is there if the model has it and it was asked for. A shop's own are in `custom`.

    `offsets` has each token's start and end. Tokens in `unknown` were tagged by their spelling.
    """

    tokens: list[str]
    offsets: list[tuple[int, int]]
    pos: NotRequired[list[str]]
    chunks: NotRequired[list[Mention]]
    entities: NotRequired[list[Mention]]
    roles: NotRequired[list[Frame]]
    custom: NotRequired[dict[str, list[Mention] | list[str]]]
    unknown: list[str]
    model: ModelReference
