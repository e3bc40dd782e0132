"""Are these two listings the same item?"""

from typing import Any, cast

from fastapi import Request, Response
from pydantic import TypeAdapter

from app.api.dependencies import ServicesDep
from app.api.routing import json_response, make_router
from app.api.schemas.batches import check_batch_size, check_items, in_order
from app.api.schemas.matching import (
    BatchAnswer,
    BatchRequest,
    MatchAnswer,
    MatchRequest,
    Pair,
    PairAnswer,
    ParseAnswer,
    ParseRequest,
)
from app.api.schemas.verdicts import model_reference, verdict_body
from models.matching.verdict import Verdict
from models.names.description import describe
from models.names.reader import read

router = make_router("/v1", tag="Matching")
_PAIR = TypeAdapter(Pair)


@router.post("/match", response_model=MatchAnswer)
async def match_pair(request: MatchRequest, http: Request) -> Response:
    """Judge whether two listings are the same sellable item."""
    return json_response(await http.app.state.single_pairs.answer(request))


@router.post("/match/batch", response_model=BatchAnswer)
def match_batch(request: BatchRequest, services: ServicesDep) -> Response:
    """Judge many pairs at once. The results keep the order of the pairs."""
    check_batch_size(request.pairs, "pairs", services.settings.max_batch_pairs)
    pairs, failed = check_items(_PAIR, request.pairs, "pairs", request.on_error)
    judge = request.judge(services)
    verdicts = judge.verdicts([(pair["left"], pair["right"]) for pair in pairs])
    answers = list(map(_answer, pairs, verdicts))
    return json_response({"results": in_order(answers, failed), "model": model_reference(judge)})


@router.post("/parse", response_model=ParseAnswer)
def parse_name(request: ParseRequest) -> dict[str, Any]:
    """Show how a name is read: its tokens, quantities, codes and attributes."""
    return describe(read(request.to_product()))


def _answer(pair: Pair, verdict: Verdict) -> PairAnswer:
    answer = cast(PairAnswer, verdict_body(verdict))
    if "ref" in pair:
        answer["ref"] = pair["ref"]
    return answer
