"""Learning from a shop's labels which kinds of conflict do not matter to it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from models.matching.conventions import Conventions
from models.names.kinds import Kind
from models.product import LabelledPair
from training.aliases import find_aliases

FEWEST_MATCHES = 3
# How often pairs with one kind of conflict match, against how often they would without it.
IGNORED_FROM, TOLERATED_FROM = 0.6, 0.25
# Dropping these would throw away the words that tell products apart.
_NEVER_IGNORED = ("model", "brand", "accessory")
_FAIR_PART = 0.05
_PEERS = 15

# For each pair, how alike its names are, and its label.
_Outcomes = list[tuple[float, bool]]


def learn_conventions(pairs: Sequence[LabelledPair]) -> Conventions:
    aliases = find_aliases([pair for pair in pairs if pair.match])
    outcomes = _outcomes_by_conflict(pairs, Conventions(aliases=aliases))
    peers = outcomes.pop(None, [(1.0, True)])
    rates = {
        kind: matches / _expected_matches(own, peers)
        for kind, own in outcomes.items()
        if kind and (matches := sum(match for _, match in own)) >= FEWEST_MATCHES
    }
    all_matches = sum(pair.match for pair in pairs)
    ignored = [
        kind
        for kind, rate in rates.items()
        if rate >= IGNORED_FROM
        and kind not in _NEVER_IGNORED
        and _is_a_habit(outcomes[kind], all_matches)
    ]
    tolerated = [k for k, rate in rates.items() if rate >= TOLERATED_FROM and k not in ignored]
    return Conventions(ignored=tuple(ignored), tolerated=tuple(tolerated), aliases=aliases)


def _is_a_habit(own: _Outcomes, all_matches: int) -> bool:
    """Most such pairs match, or they are a fair part of all matches. A few strays are noise."""
    matches = sum(match for _, match in own)
    return 2 * matches >= len(own) or matches >= _FAIR_PART * all_matches


def _outcomes_by_conflict(
    pairs: Sequence[LabelledPair], conventions: Conventions
) -> dict[Kind | None, _Outcomes]:
    """Pairs with no conflict stand under None, and those with several kinds nowhere."""
    outcomes: dict[Kind | None, _Outcomes] = defaultdict(list)
    for left, right, match in pairs:
        aligned = conventions.align(left, right)
        kinds = {conflict.kind for conflict in conventions.conflicts(aligned)}
        if len(kinds) <= 1:
            rest = conventions.align(left, right, kinds) if kinds else aligned
            outcomes[next(iter(kinds), None)].append((rest.likeness, match))
    return outcomes


def _expected_matches(own: _Outcomes, peers: _Outcomes) -> float:
    """Each pair is as likely to match as the conflict-free pairs that are about as alike."""
    likeness, labels = np.array(peers).T
    values, counts = np.unique([round(value, 2) for value, _ in own], return_counts=True)
    gaps = (np.abs(likeness - value) for value in values)
    rates = [labels[gap <= np.sort(gap)[:_PEERS][-1]].mean() for gap in gaps]
    return max(float(counts @ rates), 1.0)
