"""Training an autoencoder on trees and text, and its paraphrase score on labelled pairs."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from models.autoencoder.examples import Example, Paraphrase
from models.autoencoder.figures import recovery
from models.autoencoder.model import Autoencoder
from models.autoencoder.settings import AutoencoderSettings
from models.errors import InvalidInputError
from models.kinds import Model
from models.version import TrainedModel
from training.autoencoder.learner import AutoencoderLearner
from training.autoencoder.paraphrase import fit_logistic, pair_features
from training.autoencoder.phrases import Phrases, gather_phrases
from training.autoencoder.start import starting_model
from training.backend import find_device
from training.checkpoints import Checkpoint
from training.loop import OnEpoch, fit

MOST_PAIRS = 20_000


def train_autoencoder(
    examples: Iterable[Example],
    settings: AutoencoderSettings,
    *,
    lender: Model | None = None,
    valid: Iterable[Example] | None = None,
    on_epoch: OnEpoch | None = None,
    checkpoint: Path | None = None,
) -> TrainedModel:
    """`lender` is the model that `start_from` names. The same run resumes from `checkpoint`."""
    find_device(settings.device)
    pairs: list[Paraphrase] = []
    phrases = gather_phrases(_noting_pairs(examples, pairs), valid, settings)
    _check_pairs(pairs)
    start = starting_model(phrases.counts, settings, lender)
    learner = AutoencoderLearner(start, phrases, settings)
    run = _fingerprint(start, phrases, settings)
    saved = Checkpoint(checkpoint, run, learner.variables) if checkpoint else None
    model = fit(learner, settings, on_epoch, saved)
    # An earlier autoencoder's paraphrase weights stay, unless there are pairs to fit new ones.
    model = replace(model, arrays=start.arrays | model.arrays)
    return _described(with_paraphrases(model, pairs) if pairs else model, phrases, settings)


def with_paraphrases(model: TrainedModel, pairs: list[Paraphrase]) -> TrainedModel:
    weights = fit_logistic(*pair_features(Autoencoder(model), pairs))
    metrics = model.metrics | {"pairs": len(pairs)}
    return replace(model, arrays=model.arrays | {"paraphrase": weights}, metrics=metrics)


def _noting_pairs(examples: Iterable[Example], pairs: list[Paraphrase]) -> Iterator[Example]:
    """Keeps the first `MOST_PAIRS` of each label, as a file may be sorted by it."""
    room = {True: MOST_PAIRS, False: MOST_PAIRS}
    for example in examples:
        if isinstance(example, Paraphrase) and room[example.same]:
            room[example.same] -= 1
            pairs.append(example)
        yield example


def _check_pairs(pairs: list[Paraphrase]) -> None:
    if len({pair.same for pair in pairs}) == 1:
        raise InvalidInputError(
            "Every pair has the same label, and a paraphrase score needs both kinds. Add the "
            "others, or give the texts without labels.",
            code="no_labels",
        )


def _fingerprint(start: TrainedModel, phrases: Phrases, settings: AutoencoderSettings) -> str:
    described = repr([start.table.words, phrases.train, phrases.valid, settings]).encode()
    return hashlib.sha256(described + start.table.vectors.tobytes()).hexdigest()


def _described(
    model: TrainedModel, phrases: Phrases, settings: AutoencoderSettings
) -> TrainedModel:
    figures = recovery(Autoencoder(model), phrases.valid).figures()
    sizes = {"words": len(model.table.words), "phrases": len(phrases.train)}
    shares = {name: figures[name] for name in ("recovered", "recovered_of_known")}
    training = {"training": settings.model_dump(mode="json")}
    return replace(model, settings=training, metrics=model.metrics | sizes | shares)
