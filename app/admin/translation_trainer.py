"""Training a translation. This loads PyTensor, so only a worker imports it."""

import zlib
from dataclasses import replace

from app.admin.datasets import open_dataset
from app.admin.dictionaries import TranslationGate, choose_dictionaries
from app.admin.epoch_log import EpochLog
from app.admin.orders import TrainingOrder
from app.admin.trainers import Candidate
from app.jobs.running import RunningJob
from app.translation import choose_tables
from models.kinds import family_settings
from models.translation.figures import WordPair
from models.translation.settings import TranslationSettings
from training.translation.train import train_translation

# One source word in this many is the gate's, whichever version is trained.
GATE_EVERY = 11


def train(job: RunningJob, order: TrainingOrder) -> Candidate:
    settings = family_settings(TranslationSettings, order.kind, order.settings)
    datasets, log = choose_dictionaries(job.services, order), EpochLog(job)
    pairs: list[WordPair] = []
    for dataset in datasets:
        with open_dataset(job.services, dataset) as file:
            pairs += file.dictionary()
    taught = [pair for pair in pairs if not _is_the_gates(pair)]
    tables = choose_tables(job.services, order.name, settings)
    model = train_translation(*tables, taught, settings, on_epoch=log)
    learnt_from = {"datasets": [dataset.id for dataset in datasets]}
    return Candidate(
        replace(model, metrics=model.metrics | learnt_from),
        TranslationGate(list(filter(_is_the_gates, pairs))),
        {**learnt_from, "epochs": log.epochs},
    )


def _is_the_gates(pair: WordPair) -> bool:
    return zlib.crc32(pair[0].casefold().encode()) % GATE_EVERY == 0
