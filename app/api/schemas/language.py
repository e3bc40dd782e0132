"""Requests and answers of the routes that ask a language model."""

from typing import Annotated, NotRequired

from pydantic import ConfigDict, Field, StrictInt
from typing_extensions import TypedDict

from app.api.schemas.fields import Name, RequestModel, Text, VersionNumber
from app.api.schemas.verdicts import ModelReference
from models.language.imputation import Candidate

Count = Annotated[StrictInt, Field(ge=1, le=100)]


def _example(text: str) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [{"text": text}]})


class LanguageRequest(RequestModel):
    version: VersionNumber | None = None
    """A version other than the active one."""
    mix: Name | None = None
    """A model to mix the probabilities with, such as `ngram`. The two must share a vocabulary."""


class ScoreRequest(LanguageRequest):
    model_config = _example("Samsung Galaxy S7 32GB Black")

    text: Name


class NextRequest(LanguageRequest):
    model_config = _example("Samsung Galaxy")

    text: Text
    """May be empty, to ask how a line begins."""
    k: Count = 10


class ImputeRequest(LanguageRequest):
    model_config = _example("Samsung S7 32GB Black")

    text: Name
    k: Count = 10


class MixtureReference(ModelReference):
    """`weight` is this model's share of each probability."""

    weight: float


class LanguageAnswer(TypedDict):
    """`unknown` lists the words of the text that are outside the model's vocabulary."""

    unknown: list[str]
    model: ModelReference
    mix: NotRequired[MixtureReference]


class ScoredWords(TypedDict):
    tokens: list[str]
    token_scores: list[float | None]


class ProbabilityAnswer(ScoredWords, LanguageAnswer):
    """`token_scores` has the natural log of each token's probability, and last that of the end.

    An unknown word has null there, and counts towards no total.
    """

    log_probability: float
    perplexity: float


class RankingAnswer(ScoredWords, LanguageAnswer):
    """From `cw`. `score` is the mean of `token_scores`, and higher is more natural."""

    score: float


class NextWord(TypedDict):
    word: str
    probability: float


class NextAnswer(LanguageAnswer):
    """`end_probability` is the chance that the text is complete."""

    words: list[NextWord]
    end_probability: float


class ImputeAnswer(LanguageAnswer):
    candidates: list[Candidate]
