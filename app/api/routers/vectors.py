"""Questions about the words of any model's embedding table."""

from typing import Annotated, Any

from fastapi import Depends, Path, Query, Response
from fastapi.openapi.models import Example

from app.api.dependencies import ServicesDep
from app.api.routing import json_response, make_router
from app.api.schemas.batches import check_batch_size
from app.api.schemas.fields import Name
from app.api.schemas.vectors import (
    EmbedAnswer,
    EmbedRequest,
    MapAnswer,
    NeighboursAnswer,
    SimilarityAnswer,
)
from app.api.schemas.verdicts import model_reference
from app.model_cache import LoadedModel
from models.language.word_map import project, surroundings
from models.store.schema import MAX_INTEGER

router = make_router("/v1/vectors/{model}", tag="Vectors")


def _example(value: str) -> dict[str, Example]:
    return {value: {"value": value}}


def _word(example: str) -> Any:
    return Query(openapi_examples=_example(example))


ModelName = Annotated[str, Path(openapi_examples=_example("equivalence"))]
Count = Annotated[int, Query(ge=1, le=1000, description="How many words to give.")]


def _chosen_model(
    model: ModelName,
    services: ServicesDep,
    version: Annotated[int | None, Query(ge=1, le=MAX_INTEGER)] = None,
) -> LoadedModel:
    return services.models.get(model, version)


ModelDep = Annotated[LoadedModel, Depends(_chosen_model)]


@router.get("/neighbours")
def find_neighbours(
    loaded: ModelDep, word: Annotated[Name, _word("black")], k: Count = 10
) -> NeighboursAnswer:
    """The words whose vectors lie closest to this word's."""
    return {"neighbours": loaded.vectors.neighbours(word, k), "model": model_reference(loaded)}


@router.get("/similarity")
def measure_similarity(
    loaded: ModelDep, a: Annotated[Name, _word("black")], b: Annotated[Name, _word("blk")]
) -> SimilarityAnswer:
    """The cosine of two words' vectors."""
    return {"similarity": loaded.vectors.similarity(a, b), "model": model_reference(loaded)}


@router.get("/analogy")
def solve_analogy(
    loaded: ModelDep,
    a: Annotated[Name, _word("apple")],
    b: Annotated[Name, _word("iphone")],
    c: Annotated[Name, _word("samsung")],
    k: Count = 10,
) -> NeighboursAnswer:
    """`a` is to `b` as `c` is to each answer."""
    return {"neighbours": loaded.vectors.analogy(a, b, c, k), "model": model_reference(loaded)}


@router.get("/map")
def map_words(
    loaded: ModelDep,
    word: Annotated[list[Name] | None, Query(max_length=8, description="Repeat for more.")] = None,
    k: Annotated[int, Query(ge=0, le=24, description="Neighbours of each word.")] = 10,
) -> MapAnswer:
    """Words and their neighbours in two dimensions. With no word, the first of the table."""
    chosen = surroundings(loaded.vectors, word or [], k)
    places = zip(chosen.items(), project(loaded.vectors, list(chosen)).tolist(), strict=True)
    return {
        "points": [{"word": each, "near": near, "x": x, "y": y} for (each, near), (x, y) in places],
        "model": model_reference(loaded),
    }


@router.post("/embed", response_model=EmbedAnswer)
def embed_texts(model: ModelName, request: EmbedRequest, services: ServicesDep) -> Response:
    """The mean of each text's word vectors. A text with no known word gets zeros."""
    check_batch_size(request.texts, "texts", services.settings.max_embed_texts)
    loaded = services.models.get(model, request.version)
    embeddings = loaded.vectors.embed(request.texts)
    answer: EmbedAnswer = {
        "vectors": [embedding.vector.tolist() for embedding in embeddings],
        "unknown": list(dict.fromkeys(word for each in embeddings for word in each.unknown)),
        "model": model_reference(loaded),
    }
    return json_response(answer)
