"""Showing people how a pair was judged: the evidence, the aligned tokens, and each parse."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from models.matching.alignment import Alignment, TokenDiff, align
from models.matching.glossary import GlossaryConflict
from models.matching.verdict import Conflict, Evidence, Verdict
from models.names.kinds import ConflictKind
from models.names.parsed import ParsedProduct
from models.names.parser import tokenise
from models.names.text import as_latin, normalise_name
from models.names.tokens import Token
from models.version import Floats

SMALLEST_WEIGHT = 0.05
_MOST_QUOTED = 6
_SURE = 0.9999

_SUBJECTS = {
    "code": "model code",
    "mpn": "part number",
    "memory": "memory",
    "formula": "formula",
    "platform": "platform",
    "format": "format",
    "number": "number",
    "noise": "sales talk",
    "pack": "pack count",
}
# The subjects that a shopkeeper would name. Of any other, the words are only quoted.
_EVERYDAY_SUBJECTS = (
    *("brand", "colour", "condition", "flavour", "memory", "model code", "pack count"),
    *("part number", "quantity", "size", "storage"),
)
_FAULTS = {
    "accessory": "One listing is an accessory for the other",
    "attribute": "An attribute differs",
    "bundle": "They come with different things",
    "gender": "They are meant for different people",
    "pack": "The pack count differs",
    "tier": "They are different versions",
    "type": "They are different types of product",
}

Relation = Literal["same", "different", "one_sided"]
_Group = tuple[tuple[Token, ...], tuple[Token, ...]]

_BASE_UNITS = {
    "mass": "g",
    "dose": "mg",
    "activity": "IU",
    "volume": "ml",
    "length": "mm",
    "storage": "GB",
    "power": "W",
    "voltage": "V",
    "charge": "mAh",
    "frequency": "Hz",
    "resolution": "MP",
    "luminosity": "lm",
    "rotation": "rpm",
    "percent": "%",
    "bitrate": "Mbit/s",
    "resistance": "Ω",
    "capacitance": "pF",
    "inductance": "µH",
    "age": "years",
}
_LISTED_ELSEWHERE = ("code", "mpn", "number", "quantity", "for", "for_after")


class _TokenGroup(NamedTuple):
    name: str
    detail: str
    tokens: list[Token]
    is_shared: bool = False


def explain(
    pair: Alignment,
    verdict: Verdict,
    score: Callable[[Sequence[Alignment]], Floats],
) -> tuple[Evidence, ...]:
    """Give the rule that decided, or else the words that moved the score, weightiest first.

    Each weight is measured, by scoring the pair again without those words. Taking words
    away also shortens the names, which can outweigh them. So a shared word that seems to count
    against the match, or a difference that seems to count for it, is no reason, and is left out.
    """
    if rules := tuple(_overrides(pair, verdict)):
        return rules
    groups = list(_token_groups(pair))
    log_odds, *without = score([pair, *(_without(pair, group.tokens) for group in groups)]).tolist()
    weighed = (
        Evidence(group.name, round(log_odds - rest, 2), group.detail)
        for group, rest in zip(groups, without, strict=True)
        if (log_odds - rest if group.is_shared else rest - log_odds) >= SMALLEST_WEIGHT
    )
    return account_for(verdict, weighed)


def as_read(pair: Alignment) -> Alignment:
    """Count a word as shared if the other side has it in a phrase: `coca` beside `coca cola`.

    The matcher compares whole tokens, but a reader sees the word in both names.
    """

    def side(own: TokenDiff, other: TokenDiff) -> TokenDiff:
        said = {word for token in other.shared for word in token.text.split()}
        unshared = [t for t in own.unshared if t.role != "word" or t.text not in said]
        return TokenDiff(own.parsed, unshared)

    return Alignment(side(pair.left, pair.right), side(pair.right, pair.left))


def account_for(verdict: Verdict, evidence: Iterable[Evidence]) -> tuple[Evidence, ...]:
    """Sort evidence by weight, and complete it if on balance it points away from the decision.

    What no single reason explains is then given as one more, with the rest of the log-odds.
    """
    found = [each for each in evidence if each.name != "overall"]
    total, explained = final_log_odds(verdict), sum(each.weight for each in found)
    rest = round(total - explained, 2)
    if verdict.decision == "match" and explained <= 0 < total:
        found.append(Evidence("overall", rest, "On the whole, they share more than they differ."))
    elif verdict.decision == "no_match" and total < 0 <= explained:
        found.append(Evidence("overall", rest, "What they share is too little for one item."))
    return tuple(sorted(found, key=lambda each: -abs(each.weight)))


def final_log_odds(verdict: Verdict) -> float:
    """Convert a verdict's score to log-odds, which stay finite at 0 and 1."""
    final = min(max(verdict.score, 1 - _SURE), _SURE)
    return math.log(final / (1 - final))


def _overrides(pair: Alignment, verdict: Verdict) -> Iterator[Evidence]:
    # A rule decides whatever the words say, so its weight is the log-odds that it leaves.
    shift = final_log_odds(verdict)
    if verdict.reason == "gtin":
        yield _barcodes(pair, verdict, round(shift, 2))
    elif verdict.reason == "conflict":
        yield from explain_conflicts(verdict)
    elif pair.identical and verdict.score == 1:
        yield Evidence("same_name", round(shift, 2), "The two names say exactly the same.")


def explain_conflicts(verdict: Verdict) -> Iterator[Evidence]:
    """Describe the conflicts that decided a verdict, which share its log-odds."""
    effect = "leaves a doubt" if verdict.decision == "review" else "rules out a match"
    for conflict in verdict.conflicts:
        name, fault = _fault(conflict)
        detail = f"{fault}, which {effect}: “{conflict.left}” and “{conflict.right}”."
        yield Evidence(name, round(final_log_odds(verdict) / len(verdict.conflicts), 2), detail)


def _fault(conflict: Conflict) -> tuple[str, str]:
    """Give a conflict's name as evidence, and its description."""
    if isinstance(conflict, GlossaryConflict):
        return "glossary_different", "The glossary says that these differ"
    kind = conflict.kind
    return f"{kind}_conflict", _FAULTS.get(kind, f"The {kind} differs")


def _barcodes(pair: Alignment, verdict: Verdict, weight: float) -> Evidence:
    shared = pair.left.parsed.gtins & pair.right.parsed.gtins
    if not shared:
        return Evidence("different_gtin", weight, "The two carry different barcodes.")
    doubt = "" if verdict.match else ", but the brand, variant, condition or contents may differ"
    return Evidence("shared_gtin", weight, f"Both carry the barcode {min(shared)}{doubt}.")


def _token_groups(pair: Alignment) -> Iterator[_TokenGroup]:
    shared, counterparts = _by_subject(pair.left.shared), _by_subject(pair.right.shared)
    for subject, tokens in shared.items():
        verb = f"give the {subject}" if subject in _EVERYDAY_SUBJECTS else "say"
        both = tokens + counterparts.get(subject, [])
        yield _TokenGroup(_name("shared", subject), f"Both {verb} {_quote(tokens)}.", both, True)
    left, right = _by_subject(pair.left.unshared), _by_subject(pair.right.unshared)
    our_own, their_own = (_by_subject(side.unshared) for side in as_read(pair))
    for subject in our_own | their_own:
        ours, theirs = our_own.get(subject, []), their_own.get(subject, [])
        name = _name("different" if ours and theirs else "one_sided", subject)
        weighed = left.get(subject, []) + right.get(subject, [])
        yield _TokenGroup(name, _difference(subject, ours, theirs), weighed)


def _difference(subject: str, ours: list[Token], theirs: list[Token]) -> str:
    is_named = subject in _EVERYDAY_SUBJECTS
    if not (ours and theirs):
        verb = f"gives the {subject}" if is_named else "says"
        return f"Only one of them {verb} {_quote(ours or theirs)}."
    if is_named:
        return f"The {subject} differs: {_quote(ours)} and {_quote(theirs)}."
    return f"One says {_quote(ours)}, and the other {_quote(theirs)}."


def _by_subject(tokens: list[Token]) -> dict[str, list[Token]]:
    subjects: dict[str, list[Token]] = {}
    for token in tokens:
        subject = _SUBJECTS.get(token.role) or token.kind or "wording"
        subjects.setdefault("wording" if token.role == "for" else subject, []).append(token)
    return subjects


def _without(pair: Alignment, tokens: list[Token]) -> Alignment:
    dropped = {token.meaning for token in tokens}
    return align(*(side.parsed.filter_tokens(lambda t: t.meaning not in dropped) for side in pair))


def _name(relation: str, subject: str) -> str:
    return f"{relation}_{subject.replace(' ', '_')}"


def _quote(tokens: list[Token]) -> str:
    more = " …" if len(tokens) > _MOST_QUOTED else ""
    return f"“{' '.join(token.text for token in tokens[:_MOST_QUOTED])}{more}”"


@dataclass(frozen=True, slots=True)
class AlignedTokens:
    """`different` sets unshared tokens of one kind side by side. It need not be a conflict."""

    left: list[str]
    right: list[str]
    kind: ConflictKind | None
    relation: Relation


def side_by_side(pair: Alignment) -> list[AlignedTokens]:
    """Lay out an alignment as rows, in the left name's order and then the right's own."""
    left_places, right_places = (_places(side) for side in pair)

    def place(item: tuple[_Group, bool]) -> tuple[int, int]:
        (left, right), _ = item
        return (0, left_places[left[0].meaning]) if left else (1, right_places[right[0].meaning])

    groups = dict.fromkeys(_shared(pair), True) | dict.fromkeys(_unshared(pair), False)
    return [_row(*group, is_shared) for group, is_shared in sorted(groups.items(), key=place)]


def _shared(pair: Alignment) -> Iterator[_Group]:
    """Pair up shared tokens. One may be spelled by several, so each side is asked in turn."""
    left, right = pair
    groups = [((token,), _counterparts(token, left, right)) for token in left.shared]
    others = [(_counterparts(token, right, left), (token,)) for token in right.shared]
    return (group for group in [*groups, *others] if all(group))


def _counterparts(token: Token, own: TokenDiff, other: TokenDiff) -> tuple[Token, ...]:
    if counterpart := other.parsed.find_synonym(token):
        return (counterpart,)
    alone = own.parsed.filter_tokens(token.same_meaning)
    return tuple(align(alone, other.parsed).right.shared)


def _unshared(pair: Alignment) -> Iterator[_Group]:
    left, right = (_by_kind(side.unshared) for side in pair)
    contested = {kind for kind in left.keys() & right.keys() if kind}
    yield from ((tuple(left[kind]), tuple(right[kind])) for kind in contested)
    yield from (((token,), ()) for token in pair.left.unshared if token.kind not in contested)
    yield from (((), (token,)) for token in pair.right.unshared if token.kind not in contested)


def _by_kind(tokens: Iterable[Token]) -> dict[ConflictKind | None, list[Token]]:
    kinds: dict[ConflictKind | None, list[Token]] = {}
    for token in tokens:
        kinds.setdefault(token.kind, []).append(token)
    return kinds


def _places(side: TokenDiff) -> dict[str, int]:
    return {token.meaning: place for place, token in enumerate(side.parsed.distinct)}


def _row(left: tuple[Token, ...], right: tuple[Token, ...], is_shared: bool) -> AlignedTokens:
    unshared: Relation = "different" if left and right else "one_sided"
    return AlignedTokens(
        [token.text for token in left],
        [token.text for token in right],
        next((token.kind for token in (*left, *right) if token.kind), None),
        "same" if is_shared else unshared,
    )


@dataclass(frozen=True, slots=True)
class NamePiece:
    """A run of a name as it was written. It `differs` if the other listing does not say it."""

    text: str
    differs: bool


def mark_differences(name: str, side: TokenDiff) -> list[NamePiece]:
    """Cut a name into pieces, so that its unshared tokens can be marked where they stand.

    Tokens keep no positions, so each is sought in the name's letters and digits, from where the
    last ended. The name is tokenised again for that, as the side's tokens have its fields' too.
    """
    letters = [(at, each) for at, sign in enumerate(name) for each in letters_of(sign)]
    spelling = "".join(each for _, each in letters)
    meanings, texts = {t.meaning for t in side.unshared}, {t.text for t in side.unshared}
    differs, end = [False] * len(name), 0
    for token in tokenise(name):
        if (wanted := letters_of(token.text)) and (start := spelling.find(wanted, end)) >= 0:
            end = start + len(wanted)
            first, last = letters[start][0], letters[end - 1][0]
            while last + 1 < len(name) and unicodedata.category(name[last + 1]).startswith("M"):
                last += 1  # An accent or a vowel sign stays with its letter.
            if token.meaning in meanings or token.text in texts:
                differs[first : last + 1] = [True] * (last + 1 - first)
    runs = groupby(zip(name, differs, strict=True), key=itemgetter(1))
    return [NamePiece("".join(sign for sign, _ in run), marked) for marked, run in runs]


def letters_of(text: str) -> str:
    """Reduce text to its letters and digits, spelt as the parser would."""
    return "".join(filter(str.isalnum, as_latin(normalise_name(text))))


def describe_parsed(parsed: ParsedProduct) -> dict[str, Any]:
    """Give a parsed product as plain data."""
    return {
        "tokens": [{"text": t.text, "meaning": t.meaning, "role": t.role} for t in parsed.tokens],
        "quantities": [row for token in parsed.distinct for row in _quantities(token)],
        "codes": list(parsed.codes),
        "gtins": sorted(parsed.gtins),
        "attributes": _attributes(parsed),
    }


def _quantities(token: Token) -> list[dict[str, Any]]:
    """One row for each amount, so dimensions give two or three."""
    if not (token.quantity and token.quantity.units) or token.role == "size":
        return []
    dimension = token.quantity.units[0].dimension
    unit = _BASE_UNITS.get(dimension, "")
    return [
        {"text": token.text, "dimension": dimension, "value": value, "unit": unit}
        for value in token.quantity.values
    ]


def _attributes(parsed: ParsedProduct) -> dict[str, list[str]]:
    attributes: dict[str, list[str]] = {}
    for token in parsed.distinct:
        if parsed.clauses.get(token.meaning) == "for" and token.role not in ("for", "for_after"):
            attributes.setdefault("for", []).append(token.text)
        if token.kind and token.role not in _LISTED_ELSEWHERE:
            value = token.text if token.quantity and token.quantity.units else token.meaning
            attributes.setdefault(token.kind, []).append(value)
    return attributes
