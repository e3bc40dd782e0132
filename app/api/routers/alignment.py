"""Which parts of two names correspond?"""

from pydantic import ConfigDict
from typing_extensions import TypedDict

from app.api.dependencies import ServicesDep
from app.api.routing import make_router
from app.api.schemas.products import ProductInput
from app.api.schemas.verdicts import ModelReference, VerdictOptions, model_reference
from models.matching.side_by_side import AlignedTokens, side_by_side
from models.names.kinds import Kind

router = make_router("/v1", tag="Matching")


class AlignRequest(VerdictOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"left": "iPhone 5 Black", "right": "i Phone Five White"}]}
    )

    left: ProductInput
    right: ProductInput


class AlignAnswer(TypedDict):
    """Informative: what is read may improve between releases."""

    tokens: list[AlignedTokens]
    ignored: list[Kind]
    """Tokens of these kinds are left out, as the request asks or as the model has learnt."""
    model: ModelReference


@router.post("/align")
def align_pair(request: AlignRequest, services: ServicesDep) -> AlignAnswer:
    """Set each token of one name beside its counterpart in the other, as the matcher sees them."""
    judge = request.judge(services)
    conventions = judge.matcher.conventions
    ignored = sorted({*judge.options.ignore, *conventions.ignored})
    pair = conventions.align(request.left, request.right, ignored)
    return {"tokens": side_by_side(pair), "ignored": ignored, "model": model_reference(judge)}
