"""Training an autoencoder. This loads PyTensor, so only a worker imports it."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from app.admin.epoch_log import EpochLog
from app.admin.orders import TrainingOrder
from app.admin.phrases import PhraseGate, choose_phrases, examples_of
from app.admin.trainers import Candidate
from app.jobs.running import RunningJob
from models.autoencoder.examples import Example
from models.autoencoder.settings import AutoencoderSettings
from models.kinds import family_settings
from training.autoencoder.train import train_autoencoder

# One example in this many is the gate's, whichever version is trained. The first are scored.
GATE_EVERY = 20
MOST_GATE_WORDS = 20_000


def train(job: RunningJob, order: TrainingOrder) -> Candidate:
    texts, lender = choose_phrases(job.services, order)
    held_out: list[Example] = []
    log, checkpoint = EpochLog(job), job.services.settings.checkpoint(order.name)
    model = train_autoencoder(
        _sifted(examples_of(job.services, texts), held_out),
        family_settings(AutoencoderSettings, order.kind, order.settings),
        lender=lender,
        on_epoch=log,
        checkpoint=checkpoint,
    )
    checkpoint.unlink(missing_ok=True)
    learnt_from = {"datasets": [each.id for each in texts.datasets], "catalog": order.catalog}
    model = replace(model, metrics=model.metrics | learnt_from)
    return Candidate(model, PhraseGate(held_out), {**learnt_from, "epochs": log.epochs})


def _sifted(examples: Iterable[Example], held_out: list[Example]) -> Iterator[Example]:
    room = MOST_GATE_WORDS
    for example in examples:
        if zlib.crc32(" ".join(example.words).encode()) % GATE_EVERY:
            yield example
        elif (room := room - len(example.words)) >= 0:
            held_out.append(example)
