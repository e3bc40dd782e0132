"""Training any of the five kinds that learn from plain text."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from models.kinds import load_text_model
from models.language.model import MIXING_TOKENS, LanguageModel
from models.language.settings import NgramSettings, SkipgramSettings, TextSettings
from models.language.words import END, MARKERS
from models.settings import LoopSettings
from models.version import TrainedModel
from training.backend import find_device
from training.language.corpus import Corpus, open_corpus
from training.language.learner import TextLearner
from training.language.networks import BengioLearner, CwLearner, RnnLearner
from training.language.ngram import fit_kneser_ney
from training.language.skipgram import SkipgramLearner
from training.language.skipgram_kernel import KernelLearner
from training.loop import Checkpoint, OnEpoch, fit


def _skipgram_learner(corpus: Corpus, settings: SkipgramSettings) -> TextLearner:
    """Choose the Numba kernel on a CPU, unless the settings ask for the graph."""
    use_kernel = settings.engine == "auto" and find_device(settings.device).platform == "cpu"
    return (KernelLearner if use_kernel else SkipgramLearner)(corpus, settings)


LEARNERS: dict[str, Callable[[Corpus, Any], TextLearner]] = {
    "bengio": BengioLearner,
    "rnn": RnnLearner,
    "cw": CwLearner,
    "skipgram": _skipgram_learner,
}


def train_on_text(
    kind: str,
    lines: Iterable[str],
    settings: TextSettings,
    *,
    valid: Iterable[str] | None = None,
    on_epoch: OnEpoch | None = None,
    checkpoint: Path | None = None,
) -> TrainedModel:
    """Train a model of `kind` on lines of text.

    The same run resumes from `checkpoint`. The caller deletes it once the model is safe.
    """
    find_device(settings.device)  # Report a missing GPU before the corpus is read.
    with open_corpus(lines, settings, valid) as corpus:
        return train_on_corpus(kind, corpus, settings, on_epoch, checkpoint)


def train_on_corpus(
    kind: str,
    corpus: Corpus,
    settings: TextSettings,
    on_epoch: OnEpoch | None = None,
    checkpoint: Path | None = None,
) -> TrainedModel:
    """Train a model of `kind` on a corpus that is already open."""
    if isinstance(settings, NgramSettings):
        return _with_metadata(fit_kneser_ney(corpus, settings), corpus, settings)
    assert isinstance(settings, LoopSettings)
    learner = LEARNERS[kind](corpus, settings)
    run = json.dumps([type(learner).__name__, corpus.fingerprint, settings.model_dump()])
    resumable = Checkpoint(checkpoint, run, learner.variables) if checkpoint else None
    return _with_metadata(fit(learner, settings, on_epoch, resumable), corpus, settings)


def _with_metadata(model: TrainedModel, corpus: Corpus, settings: TextSettings) -> TrainedModel:
    """Record the settings, the validation metrics, and the lines that a mixture is fitted on."""
    served = load_text_model(model)
    sizes = {"words": len(corpus.vocabulary) - len(MARKERS), "tokens": len(corpus.train)}
    scores = served.metrics(served.measure(corpus.valid))
    sizes["held_out_tokens"] = len(corpus.valid) * corpus.held_out
    lines = np.split(corpus.valid, np.flatnonzero(corpus.valid == END)[:-1] + 1)
    sample = np.concatenate(lines[:: -(-len(corpus.valid) // MIXING_TOKENS)])
    recorded: dict[str, Any] = {"training": settings.model_dump(mode="json")}
    if isinstance(served, LanguageModel):
        recorded["charge_unknown"] = True
    elif isinstance(settings, SkipgramSettings) and settings.subwords:
        recorded["subwords"] = True
    return replace(
        model,
        settings=model.settings | recorded,
        arrays=model.arrays | ({"held_out": sample} if "perplexity" in scores else {}),
        metrics=model.metrics | sizes | scores,
    )
