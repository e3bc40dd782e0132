"""The options of every route that gives verdicts, and the verdict itself."""

from typing import Annotated, NotRequired

from pydantic import Field, StrictBool, StrictFloat
from typing_extensions import TypedDict

from app.api.schemas.fields import Name, RequestModel, VersionNumber
from app.model_cache import LoadedModel
from app.services import Services
from app.verdicts import Judge, choose_judge
from models.matching.verdict import Decision, Reason, Verdict
from models.names.kinds import Kind

Probability = Annotated[StrictFloat, Field(ge=0, le=1)]


class ThresholdOverrides(RequestModel):
    """Scores from `reject` up to `accept` go to review, and `match` splits yes from no."""

    reject: Probability | None = None
    match: Probability | None = None
    accept: Probability | None = None


class VerdictOptions(RequestModel):
    model: Name | None = None
    """The matcher to ask: `equivalence` unless the service is set otherwise."""
    version: VersionNumber | None = None
    """A version other than the active one."""
    explain: StrictBool = False
    """Also give the evidence that moved the score."""
    thresholds: ThresholdOverrides | None = None
    ignore: list[Kind] | None = Field(None, max_length=100, fail_fast=True)
    """Kinds of difference that do not count."""

    def judge(self, services: Services) -> Judge:
        return choose_judge(
            services,
            self.model,
            self.version,
            ignore=self.ignore or (),
            thresholds=self.thresholds.model_dump(exclude_none=True) if self.thresholds else None,
            explain=self.explain,
        )


# Answers are typed dictionaries: a batch builds thousands, and a model costs several times more.
class ModelReference(TypedDict):
    name: str
    version: int


class ConflictBody(TypedDict):
    kind: Kind
    left: str
    right: str


class EvidenceBody(TypedDict):
    """`weight` is how far this moved the score, in log-odds. Above zero speaks for a match."""

    name: str
    weight: float
    detail: str


class VerdictBody(TypedDict):
    score: float
    decision: Decision
    match: bool
    reason: Reason
    conflicts: list[ConflictBody]
    evidence: NotRequired[list[EvidenceBody]]


def verdict_body(verdict: Verdict) -> VerdictBody:
    body: VerdictBody = {
        "score": verdict.score,
        "decision": verdict.decision,
        "match": verdict.match,
        "reason": verdict.reason,
        "conflicts": [
            {"kind": conflict.kind, "left": conflict.left, "right": conflict.right}
            for conflict in verdict.conflicts
        ],
    }
    if verdict.evidence is not None:
        body["evidence"] = [
            {"name": item.name, "weight": item.weight, "detail": item.detail}
            for item in verdict.evidence
        ]
    return body


def model_reference(source: Judge | LoadedModel) -> ModelReference:
    return {"name": source.name, "version": source.version}
