"""Routes that ask a language model for a score, the next word or a missing word."""

from dataclasses import replace
from typing import Annotated, NotRequired

from fastapi import Path
from pydantic import ConfigDict, Field, StrictBool, StrictInt
from typing_extensions import TypedDict

from app.api.access import needs
from app.api.credentials import Access
from app.api.dependencies import ServicesDep
from app.api.routing import make_router
from app.inference import (
    ChosenLanguageModel,
    ModelReference,
    choose_language_model,
    model_reference,
    require_probability_model,
)
from app.options import Name, RequestModel, Text, VersionNumber
from models.language.model import ImputedWord, ProbabilityModel, impute

Count = Annotated[StrictInt, Field(ge=1, le=100)]

ModelName = Annotated[str, Path(openapi_examples={"rnn": {"value": "rnn"}})]

router = make_router("/v1/language/{model}", tag="Language")


def _example(text: str) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [{"text": text}]})


class LanguageRequest(RequestModel):
    version: VersionNumber | None = None
    """A version other than the active one."""
    mix: Name | None = None
    """A model to mix the probabilities with, such as `ngram`. The two must share a vocabulary."""


class ScoringRequest(LanguageRequest):
    charge_unknown: StrictBool | None = None
    """Whether unknown words count. By default they do, except in a version that 0.1.0 made."""


class ScoreRequest(ScoringRequest):
    model_config = _example("Samsung Galaxy S7 32GB Black")

    text: Name


class NextRequest(LanguageRequest):
    model_config = _example("Samsung Galaxy")

    text: Text
    """May be empty, to ask how a line begins."""
    k: Count = 10


class ImputeRequest(ScoringRequest):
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

    An unknown word pays for its spelling. Without `charge_unknown` it has null there, and counts
    towards no total.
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
    candidates: list[ImputedWord]


@router.post("/score")
@needs(Access.READ)
def score_text(
    model: ModelName, request: ScoreRequest, services: ServicesDep
) -> ProbabilityAnswer | RankingAnswer:
    """How natural the text is. A garbled one has a high `perplexity`, or a low `score`."""
    chosen = choose_language_model(services, model, request.version, request.mix)
    scored = chosen.model.charging(request.charge_unknown).score(request.text)
    words: ScoredWords = {"tokens": scored.words, "token_scores": scored.scores}
    common = _common_fields(chosen, request.text)
    if isinstance(chosen.model, ProbabilityModel):
        return ProbabilityAnswer(
            log_probability=scored.total, perplexity=scored.perplexity, **words, **common
        )
    return RankingAnswer(score=scored.mean, **words, **common)


@router.post("/next")
@needs(Access.READ)
def predict_next(model: ModelName, request: NextRequest, services: ServicesDep) -> NextAnswer:
    """The likeliest words to follow the text."""
    chosen = choose_language_model(services, model, request.version, request.mix)
    predictor = require_probability_model(replace(chosen.loaded, model=chosen.model))
    words, end_probability = predictor.likeliest_next(request.text, request.k)
    return {
        "words": [{"word": word, "probability": chance} for word, chance in words.items()],
        "end_probability": end_probability,
        **_common_fields(chosen, request.text),
    }


@router.post("/impute")
@needs(Access.READ)
def impute_word(model: ModelName, request: ImputeRequest, services: ServicesDep) -> ImputeAnswer:
    """Put back the one word that the text has lost, wherever it stood."""
    chosen = choose_language_model(services, model, request.version, request.mix)
    candidates = impute(chosen.model.charging(request.charge_unknown), request.text, request.k)
    return {"candidates": candidates, **_common_fields(chosen, request.text)}


def _common_fields(chosen: ChosenLanguageModel, text: str) -> LanguageAnswer:
    vocabulary = chosen.model.vocabulary
    answer: LanguageAnswer = {
        "unknown": vocabulary.unknown(vocabulary.tokenise(text)),
        "model": model_reference(chosen.loaded),
    }
    if chosen.partner:
        answer["mix"] = {**model_reference(chosen.partner), "weight": chosen.weight}
    return answer
