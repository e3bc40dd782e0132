"""From a stored version to its answering object, for each kind that learns from text."""

from models.language.model import LanguageModel, ProbabilityModel, RankingModel, TextModel
from models.language.networks import Bengio, Elman
from models.language.ngram import Ngram, unpack
from models.language.words import stream
from models.version import TrainedModel


def load_bengio(trained: TrainedModel) -> TextModel:
    return _tried(ProbabilityModel(trained, Bengio(trained)))


def load_rnn(trained: TrainedModel) -> TextModel:
    return _tried(ProbabilityModel(trained, Elman(trained)))


def load_ngram(trained: TrainedModel) -> TextModel:
    levels = unpack(trained.arrays, trained.settings["order"])
    return _tried(ProbabilityModel(trained, Ngram(levels)))


def load_cw(trained: TrainedModel) -> TextModel:
    return _tried(RankingModel(trained))


def _tried(model: LanguageModel) -> LanguageModel:
    """Arrays that do not fit together fail here, and not in a request."""
    model.total_fits(stream([[len(model.vocabulary) - 1]]))
    return model
