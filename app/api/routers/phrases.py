"""Folding a phrase into one vector, and telling whether two texts say the same."""

from app.api.dependencies import ServicesDep
from app.api.routing import make_router
from app.api.schemas.phrases import (
    ComposeAnswer,
    ComposeRequest,
    ParaphraseAnswer,
    ParaphraseRequest,
)
from app.api.schemas.verdicts import model_reference
from app.model_cache import LoadedModel
from models.autoencoder.brackets import parse_tree
from models.autoencoder.model import Autoencoder, words_of
from models.autoencoder.paraphrase import THRESHOLD, is_calibrated, paraphrase_score

router = make_router("/v1", tag="Phrases and translation")


@router.post("/compose")
def compose_phrase(request: ComposeRequest, services: ServicesDep) -> ComposeAnswer:
    """One vector for a text or a parse tree, with the words that unfolding it gives back."""
    loaded = services.models.get(request.model, request.version)
    model = _autoencoder(loaded)
    if request.text is None:
        trees = [parse_tree(request.tree or "")]
    else:
        trees = model.bracket([words_of(request.text)], request.structure or "greedy")
    [(tree, vector, error, reconstruction)] = model.compose(trees)
    return {
        "vector": vector.tolist(),
        "tree": str(tree),
        "error": error,
        "reconstruction": reconstruction,
        "tokens": list(tree.words),
        "unknown": model.unknown(tree.words),
        "model": model_reference(loaded),
    }


@router.post("/paraphrase")
def score_paraphrase(request: ParaphraseRequest, services: ServicesDep) -> ParaphraseAnswer:
    """How likely two texts are to say the same. For products, /v1/match is far better."""
    loaded = services.models.get(request.model, request.version)
    model, left, right = _autoencoder(loaded), words_of(request.left), words_of(request.right)
    score = paraphrase_score(model, left, right)
    return {
        "score": score,
        "paraphrase": score >= THRESHOLD,
        "calibrated": is_calibrated(model),
        "unknown": model.unknown(left + right),
        "model": model_reference(loaded),
    }


def _autoencoder(loaded: LoadedModel) -> Autoencoder:
    return loaded.require(Autoencoder, "compose phrases", "an autoencoder")
