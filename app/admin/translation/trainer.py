"""Training a translation. This loads PyTensor, so only a worker imports it."""

from app.admin.orders import TrainingOrder
from app.admin.sieve import is_the_gates
from app.admin.trainers import Candidate
from app.admin.translation.data import choose_dictionaries, word_pairs
from app.admin.translation.gate import TranslationGate
from app.jobs.running import RunningJob
from app.translation import choose_tables
from models.kinds import family_settings
from models.translation.figures import WordPair
from models.translation.settings import TranslationSettings
from training.loop import OnEpoch
from training.translation.train import train_translation

# One source word in this many is the gate's, with all its translations.
GATE_EVERY = 11


def train(job: RunningJob, order: TrainingOrder, on_epoch: OnEpoch) -> Candidate:
    settings = family_settings(TranslationSettings, order.kind, order.settings)
    datasets = choose_dictionaries(job.services, order)
    taught: list[WordPair] = []
    held_out: list[WordPair] = []
    for pair in word_pairs(job.services, datasets):
        (held_out if is_the_gates(pair[0].casefold(), GATE_EVERY) else taught).append(pair)
    tables = choose_tables(job.services, order.name, settings)
    model = train_translation(*tables, taught, settings, on_epoch=on_epoch)
    return Candidate(model, TranslationGate(held_out), {"datasets": [each.id for each in datasets]})
