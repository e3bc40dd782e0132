"""A matcher's options and its verdict, and the columns that a verdict adds to a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from models.errors import InvalidInputError
from models.names.kinds import CONFLICT_KINDS, ConflictKind

Decision = Literal["match", "review", "no_match"]
Reason = Literal["feedback", "gtin", "conflict", "score"]


@dataclass(frozen=True, slots=True)
class Thresholds:
    """Score cuts. `match` splits yes from no, and from `reject` up to `accept` goes to review."""

    reject: float
    match: float
    accept: float

    def __post_init__(self) -> None:
        if not 0 <= self.reject <= self.match <= self.accept <= 1:
            raise InvalidInputError(
                "Thresholds must keep the order 0 <= reject <= match <= accept <= 1, but are "
                f"reject={self.reject}, match={self.match} and accept={self.accept}.",
                code="invalid_thresholds",
            )

    def decide(self, score: float) -> Decision:
        if score >= self.accept:
            return "match"
        return "review" if score >= self.reject else "no_match"


@dataclass(frozen=True, slots=True)
class MatchOptions:
    """A caller's options. With `one_source`, one shop wrote both sides, so its own codes count."""

    ignore: frozenset[ConflictKind] = frozenset()
    thresholds: Thresholds | None = None
    explain: bool = False
    one_source: bool = False


@dataclass(frozen=True, slots=True)
class Conflict:
    """Two stated values that differ, each as its listing words it. One may be empty, for no word.

    One that is not `sure` also occurs among true pairs. If all else agrees, it means review.
    """

    kind: ConflictKind
    left: str
    right: str
    sure: bool = field(default=True, compare=False)


@dataclass(frozen=True, slots=True)
class Evidence:
    """One reason for a score. `weight` is in log-odds, and above zero speaks for a match."""

    name: str
    weight: float
    detail: str


@dataclass(slots=True)
class Verdict:
    """The answer for one pair. `reason` says what decided it."""

    score: float
    decision: Decision
    match: bool
    reason: Reason
    conflicts: tuple[Conflict, ...] = ()
    evidence: tuple[Evidence, ...] | None = None


def verdict_columns(explain: bool) -> list[str]:
    return ["score", "decision", "match", *(["reason", "conflicts", "evidence"] if explain else [])]


def scored_header(own: Sequence[str], added: Sequence[str]) -> list[str]:
    """Append our columns. A table's own of the same name is kept, with `input_` before it."""
    taken = {heading.lower() for heading in (*own, *added)}

    def renamed(heading: str) -> str:
        return renamed(f"input_{heading}") if heading.lower() in taken else heading

    return [*(renamed(heading) if heading.lower() in added else heading for heading in own), *added]


def verdict_cells(verdict: Verdict, explain: bool) -> list[object]:
    cells = [f"{verdict.score:.4f}", verdict.decision, verdict.match]
    if explain:
        conflicts = (f"{each.kind}: {each.left} / {each.right}" for each in verdict.conflicts)
        evidence = (f"{each.detail} ({each.weight:+.1f})" for each in verdict.evidence or ())
        cells += [verdict.reason, "; ".join(conflicts), "; ".join(evidence)]
    return cells


def ignored_kinds(values: Iterable[str] | None) -> frozenset[ConflictKind]:
    """Parse kinds to ignore, given one by one or as `colour,size`."""
    asked = {part.strip() for value in values or () for part in value.split(",")}
    if unknown := sorted(asked.difference(CONFLICT_KINDS)):
        raise InvalidInputError(
            f"Cannot ignore {unknown[0]!r}. The kinds are: {', '.join(CONFLICT_KINDS)}."
        )
    return frozenset(kind for kind in CONFLICT_KINDS if kind in asked)


def given_thresholds(threshold: float | None) -> dict[str, float]:
    """Turn an optional `match` threshold into overrides of the model's own."""
    return {} if threshold is None else {"match": threshold}
