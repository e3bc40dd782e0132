"""Training a language model or word vectors. This loads PyTensor, so only a worker imports it."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from app.admin.epoch_log import EpochLog
from app.admin.orders import TrainingOrder
from app.admin.text_gate import TextGate
from app.admin.texts import choose_texts
from app.admin.trainers import Candidate
from app.jobs.running import RunningJob
from models.kinds import family_settings
from models.language.settings import TextSettings
from models.language.words import plain_words
from training.language.train import train_on_text

# One line in this many is the gate's, whichever version is trained. A sample of them is scored.
GATE_EVERY = 20
MOST_GATE_CHARACTERS = 200_000


def train(job: RunningJob, order: TrainingOrder) -> Candidate:
    """A job that lost its worker resumes from its last epoch, if the next has the same folder."""
    texts = choose_texts(job.services, order)
    held_out: list[str] = []
    log = EpochLog(job)
    checkpoint = job.services.settings.checkpoint(order.name)
    model = train_on_text(
        order.kind,
        _sifted(texts.lines(job.services), held_out),
        family_settings(TextSettings, order.kind, order.settings),
        on_epoch=log,
        checkpoint=checkpoint,
    )
    checkpoint.unlink(missing_ok=True)
    learnt_from = {"datasets": [each.id for each in texts.datasets], "catalog": order.catalog}
    model = replace(model, metrics=model.metrics | learnt_from)
    return Candidate(model, TextGate(held_out), {**learnt_from, "epochs": log.epochs})


def _sifted(lines: Iterable[str], held_out: list[str]) -> Iterator[str]:
    """The lines to train on. The others go to `held_out`, while it has room."""
    room = MOST_GATE_CHARACTERS
    for line in lines:
        if zlib.crc32(" ".join(plain_words(line)).encode()) % GATE_EVERY:
            yield line
        elif (room := room - len(line)) >= 0:
            held_out.append(line)
