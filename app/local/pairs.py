"""Judge one pair. This is apart from `runs`, so that neither waits for the other's imports."""

from typing import Any

from app.api.schemas.validation import validate_fields
from app.api.schemas.verdicts import MatchAnswer, MatchRequest, verdict_body
from app.inference import model_reference, requested_matcher
from app.services import Services
from models.names.glossary import Glossary


def match_request(threshold: float | None = None, **fields: Any) -> MatchRequest:
    """Check a pair and its options, as `/v1/match` does."""
    return validate_fields(MatchRequest, **fields, thresholds={"match": threshold})


def judge_pair(services: Services, request: MatchRequest, glossary: Glossary) -> MatchAnswer:
    configured = requested_matcher(services, request, glossary)
    [verdict] = configured.verdicts([(request.left, request.right)])
    return {**verdict_body(verdict), "model": model_reference(configured)}
