"""From a stored version to the autoencoder that answers."""

from models.autoencoder.model import Autoencoder
from models.autoencoder.paraphrase import paraphrase_score
from models.version import TrainedModel


def load_autoencoder(trained: TrainedModel) -> Autoencoder:
    """Arrays that do not fit together fail here, and not in a request."""
    model = Autoencoder(trained)
    model.compose(model.bracket([["a", "b"]], "greedy"))
    paraphrase_score(model, ["a"], ["b"])
    return model
