"""Choosing a language model, alone or in a mixture, for every route and command."""

from typing import NamedTuple

from app.model_cache import LoadedModel
from app.services import Services
from models.language.model import LanguageModel, ProbabilityModel


class Chosen(NamedTuple):
    """`weight` is the partner's share of each probability."""

    model: LanguageModel
    loaded: LoadedModel
    partner: LoadedModel | None = None
    weight: float = 0.0


def choose_language_model(
    services: Services, name: str, version: int | None = None, mix: str | None = None
) -> Chosen:
    loaded = services.models.get(name, version)
    model = loaded.require(LanguageModel, "score text", "a language model, such as rnn")  # type: ignore[type-abstract]
    if mix is None:
        return Chosen(model, loaded)
    partner = services.models.get(mix)
    mixed, weight = with_probabilities(loaded).mixed_with(with_probabilities(partner))
    return Chosen(mixed, loaded, partner, 1 - weight)


def with_probabilities(loaded: LoadedModel) -> ProbabilityModel:
    task = "predict a word or be mixed, as it has no probabilities"
    return loaded.require(ProbabilityModel, task, "one of kind rnn, bengio or ngram")
