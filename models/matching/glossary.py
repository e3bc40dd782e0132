"""What a user's glossary adds to a verdict: conflicts, and evidence that names the glossary."""

from collections.abc import Collection, Iterable, Iterator

from models.matching.verdict import Conflict, Evidence
from models.names.glossary import Glossary
from models.names.kinds import ConflictKind
from models.product import Product


class GlossaryConflict(Conflict):
    """Two phrases that the user says must differ. No option or learnt tolerance waives it."""

    __slots__ = ()


def glossary_conflicts(glossary: Glossary, left: Product, right: Product) -> tuple[Conflict, ...]:
    return tuple(GlossaryConflict("attribute", *each) for each in glossary.differences(left, right))


def forbids_a_match(conflicts: Iterable[Conflict], tolerated: Collection[ConflictKind]) -> bool:
    """Whether any conflict is the glossary's, or of a kind that is not tolerated."""
    return any(isinstance(c, GlossaryConflict) or c.kind not in tolerated for c in conflicts)


def rewording_evidence(
    glossary: Glossary, left: Product, right: Product, weight: float
) -> Iterator[Evidence]:
    """Name the synonyms and noise that only one side has. They share the `weight` equally."""
    ours, theirs = glossary.rewordings(left), glossary.rewordings(right)
    used = [each for each in ours + theirs if (each in ours) != (each in theirs)]
    for written, read_as in used:
        share = round(weight / len(used), 2)
        if read_as:
            yield Evidence("glossary_same", share, f"By the glossary, “{written}” is “{read_as}”.")
        else:
            yield Evidence("glossary_noise", share, f"By the glossary, “{written}” is noise.")
