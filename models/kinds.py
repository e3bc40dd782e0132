"""The kinds of model, by their stable names: how each is loaded, and how it may be trained."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from models.averaged import Averaged
from models.equivalence.model import Equivalence
from models.errors import InvalidInputError
from models.matching.conventions import Conventions
from models.matching.matcher import Matcher
from models.matching.settings import AveragedSettings, TrainingSettings
from models.matching.verdict import Thresholds
from models.version import TrainedModel


class ModelKind(NamedTuple):
    load: Callable[[TrainedModel], Matcher]
    settings: type[TrainingSettings]


def _load_averaged(trained: TrainedModel) -> Matcher:
    return Matcher(Averaged(trained), Thresholds(**trained.settings["thresholds"]), rules=False)


def _load_equivalence(trained: TrainedModel) -> Matcher:
    conventions = Conventions.model_validate(trained.settings["conventions"])
    return Matcher(Equivalence(trained), Thresholds(**trained.settings["thresholds"]), conventions)


MODEL_KINDS = {
    "averaged": ModelKind(_load_averaged, AveragedSettings),
    "equivalence": ModelKind(_load_equivalence, TrainingSettings),
}


def load_model(trained: TrainedModel) -> Matcher:
    load = _kind(trained.kind).load
    try:
        return load(trained)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        cause = _causes(error) if isinstance(error, ValidationError) else repr(error)
        raise InvalidInputError(
            f"This release cannot serve the {trained.kind} model: {cause}. If a later release "
            "made it, upgrade Samesku.",
            code="invalid_model",
        ) from error


def training_settings(kind: str, values: Mapping[str, Any]) -> TrainingSettings:
    settings = _kind(kind).settings
    try:
        return settings.model_validate(values)
    except ValidationError as error:
        raise InvalidInputError(
            f"Bad training settings: {_causes(error)}. "
            f"The settings of {kind} are {', '.join(settings.model_fields)}.",
            code="invalid_settings",
        ) from error


def _kind(name: str) -> ModelKind:
    if name not in MODEL_KINDS:
        raise InvalidInputError(
            f"{name!r} is not a kind of model. Choose from {', '.join(MODEL_KINDS)}.",
            code="unknown_kind",
        )
    return MODEL_KINDS[name]


def _causes(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
