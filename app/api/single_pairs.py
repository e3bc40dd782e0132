"""Single pairs that arrive together, with the same options, are judged as one batch."""

from collections.abc import Sequence

from app.api.admission.together import Together
from app.api.schemas.matching import MatchAnswer, MatchRequest
from app.api.schemas.verdicts import VerdictOptions, model_reference, verdict_body
from app.services import Services

_OPTIONS = set(VerdictOptions.model_fields)


class SinglePairs:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._together = Together(self._answer_all)

    async def answer(self, request: MatchRequest) -> MatchAnswer:
        return await self._together.ask(request.model_dump_json(include=_OPTIONS), request)

    def _answer_all(self, requests: Sequence[MatchRequest]) -> list[MatchAnswer]:
        """The judge is chosen after they have all arrived, so none gets a stale one."""
        judge = requests[0].judge(self._services)
        verdicts = judge.verdicts([(request.left, request.right) for request in requests])
        model = model_reference(judge)
        return [{**verdict_body(verdict), "model": model} for verdict in verdicts]
