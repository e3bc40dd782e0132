"""Requests and answers of the routes that query an embedding table."""

from typing import Any

from pydantic import ConfigDict, Field
from typing_extensions import TypedDict

from app.api.schemas.fields import Name, RequestModel, VersionNumber
from app.api.schemas.verdicts import ModelReference
from models.vectors import Neighbour

_TEXTS: list[Any] = ["iPhone 5 Black", "iPhone Five Blk"]


class EmbedRequest(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": _TEXTS}]})

    texts: list[Name] = Field(fail_fast=True)
    version: VersionNumber | None = None
    """A version other than the active one."""


class EmbedAnswer(TypedDict):
    """One vector for each text. `unknown` lists the words that had none and were left out."""

    vectors: list[list[float]]
    unknown: list[str]
    model: ModelReference


class NeighboursAnswer(TypedDict):
    neighbours: list[Neighbour]
    model: ModelReference


class MapPoint(TypedDict):
    """`near` is the word that was asked for, of which this one is a neighbour."""

    word: str
    near: str | None
    x: float
    y: float


class MapAnswer(TypedDict):
    points: list[MapPoint]
    model: ModelReference


class SimilarityAnswer(TypedDict):
    similarity: float
    model: ModelReference
