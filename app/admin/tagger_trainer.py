"""Training a tagger. This loads PyTensor, so only a worker imports it."""

from dataclasses import replace

from app.admin.epoch_log import EpochLog
from app.admin.orders import TrainingOrder
from app.admin.tagged import choose_tagged
from app.admin.tagger_gate import FEWEST_SENTENCES, TaggerGate
from app.admin.trainers import Candidate
from app.jobs.running import RunningJob
from models.kinds import family_settings
from models.store.starters import read_starter
from models.tagger.settings import TaggerSettings
from models.tagger.tasks import hold_out
from training.tagger.train import train_tagger


def train(job: RunningJob, order: TrainingOrder) -> Candidate:
    """Always from the starter. A job that lost its worker resumes from its last epoch."""
    data = choose_tagged(job.services, order)
    tasks, held_out = hold_out(data.sentences(job.services), "gate", FEWEST_SENTENCES)
    job.report("preparing")
    log, checkpoint = EpochLog(job), job.services.settings.checkpoint(order.name)
    model = train_tagger(
        tasks,
        family_settings(TaggerSettings, order.kind, order.settings).for_name(order.name),
        source=read_starter(order.kind),
        text=data.texts.lines(job.services),
        on_epoch=log,
        checkpoint=checkpoint,
    )
    checkpoint.unlink(missing_ok=True)
    datasets = [each.id for each in (*data.datasets, *data.texts.datasets)]
    learnt_from = {"datasets": datasets, "catalog": order.catalog}
    model = replace(model, metrics=model.metrics | learnt_from)
    return Candidate(model, TaggerGate(held_out), {**learnt_from, "epochs": log.epochs})
