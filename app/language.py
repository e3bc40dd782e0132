"""Choosing a language model, alone or in a mixture, for every route and command."""

from typing import NamedTuple

from app.model_cache import LoadedModel
from app.services import Services
from models.errors import InvalidInputError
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
    if not isinstance(loaded.model, LanguageModel):
        raise InvalidInputError(
            f"The model {name!r} is of kind {loaded.kind}, which cannot score text. "
            "Name a language model, such as rnn.",
            code="not_a_language_model",
        )
    if mix is None:
        return Chosen(loaded.model, loaded)
    partner = services.models.get(mix)
    mixed, weight = with_probabilities(loaded).mixed_with(with_probabilities(partner))
    return Chosen(mixed, loaded, partner, 1 - weight)


def with_probabilities(loaded: LoadedModel) -> ProbabilityModel:
    if isinstance(loaded.model, ProbabilityModel):
        return loaded.model
    raise InvalidInputError(
        f"The model {loaded.name!r} is of kind {loaded.kind}, which has no probabilities, so it "
        "can neither predict a word nor be mixed. Name one of kind rnn, bengio or ngram.",
        code="no_probabilities",
    )
