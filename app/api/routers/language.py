"""Scoring, continuing and mending text with a language model."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np
from fastapi import Path

from app.api.dependencies import ServicesDep
from app.api.routing import make_router
from app.api.schemas.language import (
    ImputeAnswer,
    ImputeRequest,
    LanguageAnswer,
    NextAnswer,
    NextRequest,
    ProbabilityAnswer,
    RankingAnswer,
    ScoredWords,
    ScoreRequest,
)
from app.api.schemas.verdicts import model_reference
from app.language import Chosen, choose_language_model, with_probabilities
from models.language.imputation import impute
from models.language.model import ProbabilityModel
from models.language.words import END, MARKERS

router = make_router("/v1/language/{model}", tag="Language")

ModelName = Annotated[str, Path(openapi_examples={"rnn": {"value": "rnn"}})]


@router.post("/score")
def score_text(
    model: ModelName, request: ScoreRequest, services: ServicesDep
) -> ProbabilityAnswer | RankingAnswer:
    """How natural the text is. A garbled one has a high `perplexity`, or a low `score`."""
    chosen = choose_language_model(services, model, request.version, request.mix)
    scored = chosen.model.score(request.text)
    words: ScoredWords = {"tokens": scored.words, "token_scores": scored.scores}
    about = _about(chosen, request.text)
    if isinstance(chosen.model, ProbabilityModel):
        perplexity = math.exp(-scored.mean)
        return ProbabilityAnswer(
            log_probability=scored.total, perplexity=perplexity, **words, **about
        )
    return RankingAnswer(score=scored.mean, **words, **about)


@router.post("/next")
def predict_next(model: ModelName, request: NextRequest, services: ServicesDep) -> NextAnswer:
    """The likeliest words to follow the text."""
    chosen = choose_language_model(services, model, request.version, request.mix)
    predicting = with_probabilities(replace(chosen.loaded, model=chosen.model))
    chances, words = predicting.following(request.text), predicting.vocabulary.words
    best = np.argsort(-chances[len(MARKERS) :], kind="stable")[: request.k] + len(MARKERS)
    return {
        "words": [{"word": words[row], "probability": chances[row]} for row in best],
        "end_probability": chances[END],
        **_about(chosen, request.text),
    }


@router.post("/impute")
def impute_word(model: ModelName, request: ImputeRequest, services: ServicesDep) -> ImputeAnswer:
    """Put back the one word that the text has lost, wherever it stood."""
    chosen = choose_language_model(services, model, request.version, request.mix)
    candidates = impute(chosen.model, request.text, request.k)
    return {"candidates": candidates, **_about(chosen, request.text)}


def _about(chosen: Chosen, text: str) -> LanguageAnswer:
    vocabulary = chosen.model.vocabulary
    answer: LanguageAnswer = {
        "unknown": vocabulary.unknown(vocabulary.tokenise(text)),
        "model": model_reference(chosen.loaded),
    }
    if chosen.partner:
        answer["mix"] = {**model_reference(chosen.partner), "weight": chosen.weight}
    return answer
