"""The columns that a verdict adds to a row of pairs."""

from collections.abc import Sequence

from models.matching.verdict import Verdict


def verdict_columns(explain: bool) -> list[str]:
    return ["score", "decision", "match", *(["reason", "conflicts", "evidence"] if explain else [])]


def scored_header(own: Sequence[str], added: Sequence[str]) -> list[str]:
    """A column of the table's that is named like one of ours is kept, with `input_` before it."""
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
