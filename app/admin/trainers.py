"""How each kind of model is trained through the one route. A new kind adds a line here."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from app.admin.gate import Gate
from app.admin.labels import check_enough_labels
from app.admin.texts import choose_texts
from app.jobs.records import Json
from app.services import Services
from models.version import TrainedModel


class Candidate(NamedTuple):
    """What a trainer gives: the model, its test, and `details` for the job's result."""

    model: TrainedModel
    gate: Gate
    details: Json


class Trainer(NamedTuple):
    """`check_data` refuses datasets or a catalogue in the API. The worker imports `train`."""

    check_data: Callable[[Services, Collection[str] | None, str | None], object]
    train: str


_MATCHER = Trainer(check_enough_labels, "app.admin.matcher_trainer:train")
_TEXT = Trainer(choose_texts, "app.admin.text_trainer:train")

TRAINERS = {
    "averaged": _MATCHER,
    "equivalence": _MATCHER,
    "bengio": _TEXT,
    "rnn": _TEXT,
    "ngram": _TEXT,
    "cw": _TEXT,
    "skipgram": _TEXT,
}
