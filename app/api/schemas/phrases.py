"""Requests and answers of the routes that ask an autoencoder."""

from typing import Annotated, Self

from pydantic import AfterValidator, ConfigDict, WithJsonSchema, model_validator
from typing_extensions import TypedDict

from app.api.schemas.fields import Name, RequestModel, VersionNumber, check_storable
from app.api.schemas.verdicts import ModelReference
from models.autoencoder.brackets import MAX_TREE_LENGTH
from models.autoencoder.model import Structure

Brackets = Annotated[
    str,
    AfterValidator(check_storable),
    WithJsonSchema({"type": "string", "maxLength": MAX_TREE_LENGTH}),
]


class PhraseRequest(RequestModel):
    model: Name = "autoencoder"
    version: VersionNumber | None = None
    """A version other than the active one."""


class ComposeRequest(PhraseRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "black leather case"}]})

    text: Name | None = None
    tree: Brackets | None = None
    """Such as `((black leather) case)`, or a Penn Treebank tree with its labels."""
    structure: Structure | None = None
    """How a text is bracketed: `greedy`, by least error, unless `sequence` is asked for."""

    @model_validator(mode="after")
    def _one_phrase(self) -> Self:
        if (self.text is None) == (self.tree is None):
            raise ValueError("Give either `text` or `tree`")
        if self.tree and self.structure:
            raise ValueError("A tree is followed as it is. Leave `structure` out")
        return self


class ParaphraseRequest(PhraseRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"left": "He left at noon.", "right": "At noon he left."}]}
    )

    left: Name
    right: Name


class ComposeAnswer(TypedDict):
    """`reconstruction` has what each of the `tokens` unfolds to, and `<unk>` for an unknown one.

    `error` is the mean, over the merges, of the squared error of the two children.
    """

    vector: list[float]
    tree: str
    error: float
    reconstruction: list[str]
    tokens: list[str]
    unknown: list[str]
    model: ModelReference


class ParaphraseAnswer(TypedDict):
    """`score` is a probability if the model is `calibrated`, and otherwise a mean similarity."""

    score: float
    paraphrase: bool
    calibrated: bool
    unknown: list[str]
    model: ModelReference
