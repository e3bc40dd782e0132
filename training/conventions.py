"""Learning a shop's conventions from its labels: private words, and kinds that do not matter."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from models.matching.alignment import Alignment, Side
from models.matching.conventions import Conventions
from models.names.kinds import Kind
from models.product import LabelledPair

FEWEST_EXAMPLES = 3
# How often a word must stand opposite the same words, among the matches where it is unshared.
ALIAS_AGREEMENT = 0.75
_LONGEST_MEANING = 3
# Among pairs whose only conflict is of one kind, the share of matches that shows it to be no bar.
IGNORED_FROM, TOLERATED_FROM = 0.5, 0.2
# Dropping these would throw away the words that tell products apart.
_NEVER_IGNORED = ("model", "brand", "accessory")


def learn_conventions(pairs: Sequence[LabelledPair]) -> Conventions:
    aliases = _aliases([Conventions().align(*pair[:2]) for pair in pairs if pair.match])
    outcomes = _conflict_outcomes(pairs, Conventions(aliases=aliases))
    rates = {
        kind: sum(matches) / len(matches)
        for kind, matches in sorted(outcomes.items())
        if sum(matches) >= FEWEST_EXAMPLES
    }
    ignored = [k for k, rate in rates.items() if rate >= IGNORED_FROM and k not in _NEVER_IGNORED]
    tolerated = [k for k, rate in rates.items() if rate >= TOLERATED_FROM and k not in ignored]
    return Conventions(ignored=tuple(ignored), tolerated=tuple(tolerated), aliases=aliases)


def _conflict_outcomes(
    pairs: Sequence[LabelledPair], conventions: Conventions
) -> dict[Kind, list[bool]]:
    """For each kind, the labels of the pairs that it alone would deny.

    A non-match whose names differ in other ways too is left out, as it would be one anyway.
    """
    outcomes: dict[Kind, list[bool]] = defaultdict(list)
    for left, right, match in pairs:
        kinds = {
            conflict.kind for conflict in conventions.conflicts(conventions.align(left, right))
        }
        if len(kinds) == 1:
            rest = conventions.align(left, right, kinds)
            if match or not (rest.left.only and rest.right.only):
                outcomes[kinds.pop()].append(match)
    return outcomes


def _aliases(matches: list[Alignment]) -> dict[str, str]:
    opposites: dict[str, Counter[str]] = defaultdict(Counter)
    unshared: Counter[str] = Counter()
    contexts: dict[str, set[str]] = defaultdict(set)
    for left, right in matches:
        for side, other in ((left, right), (right, left)):
            for word in _private_words(side):
                unshared[word] += 1
                opposites[word].update(dict.fromkeys(_spans(other)).keys())
                contexts[word].add(side.reading.compact)
    found = {
        word: meaning
        for word, count in unshared.items()
        if len(contexts[word]) >= FEWEST_EXAMPLES
        and (meaning := _steady_meaning(word, count, opposites[word]))
    }
    return {word: meaning for word, meaning in sorted(found.items()) if meaning not in found}


def _private_words(side: Side) -> list[str]:
    return [t.text for t in side.only if t.role in ("word", "code") and 1 < len(t.text) <= 6]


def _spans(side: Side) -> Iterator[str]:
    """Runs of unshared tokens."""
    tokens, unshared = side.reading.tokens, set(side.only)
    for start in range(len(tokens)):
        for end in range(start + 1, min(start + _LONGEST_MEANING, len(tokens)) + 1):
            if tokens[end - 1] not in unshared:
                break
            yield " ".join(token.text for token in tokens[start:end])


def _steady_meaning(word: str, count: int, opposites: Counter[str]) -> str | None:
    needed = max(FEWEST_EXAMPLES, ALIAS_AGREEMENT * count)
    steady = [
        span for span, times in opposites.items() if times >= needed and len(span) > len(word)
    ]
    return max(steady, key=lambda span: (opposites[span], len(span)), default=None)
