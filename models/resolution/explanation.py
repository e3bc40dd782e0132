"""Explain what the catalogue adds to a pair's score, in a shopkeeper's words.

Each feature group's weight is found by ablation: the candidate is scored again without it. A
group's sentence comes from the function of the same name, which also names the evidence. It
gives none if the facts that it would state point the other way from the weight.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from models.context.candidates import MAX_LOG_ODDS, Shortlists
from models.context.habits import CatalogueParameters
from models.context.rerank import RerankInputs
from models.matching.alignment import Alignment
from models.matching.explanation import (
    SMALLEST_WEIGHT,
    account_for,
    as_read,
    explain_conflicts,
    final_log_odds,
    letters_of,
)
from models.matching.verdict import Evidence, Verdict
from models.names.tokens import Token
from models.product import Listing
from models.resolution.policy import Hit
from models.version import Floats

if TYPE_CHECKING:
    from models.resolution.resolver import Resolver

_TIMES = {2: "Twice", 3: "Three times", 4: "Four times", 5: "Five times"}
_FRACTIONS = {2: "Half", 3: "A third of", 4: "A quarter of", 5: "A fifth of"}
_SIZES = ("quantity", "storage", "size")
_NAMED_VARIANTS = ("colour", "flavour", "condition", "edition")
_MOST_QUOTED = 4
# As ratios of prices. The first can never speak against a match, and beyond the second none for it.
_USUAL_PRICE = 1.05
_CLOSE_PRICE = 1.25


class ExplainedCandidate(NamedTuple):
    """One candidate of one offer. `align` compares two listings as the matcher does."""

    offer: Listing
    listing: Listing
    sibling: Listing | None
    price_gap: float
    screened: float
    same_source_claim: float
    other_claim: float
    habits: CatalogueParameters
    align: Callable[[Listing, Listing], Alignment]


def explain_in_context(resolver: "Resolver", shortlists: Shortlists, hits: Sequence[Hit]) -> None:
    """Give each verdict its evidence: the rule that decided, or the words and then the context."""

    def align(left: Listing, right: Listing) -> Alignment:
        matcher, ignore = resolver.classifier.matcher, resolver.classifier.options.ignore
        return as_read(matcher.align(left.product, right.product, ignore))

    inputs = resolver.rerank_inputs(shortlists)
    habits, full = resolver.profile.habits, resolver.log_odds(inputs)
    weights = {
        group: full - resolver.log_odds(_ablate(resolver, inputs, group)) for group in _DESCRIBERS
    }
    _, candidates, pairs, competition = shortlists
    offers = shortlists.offer_listings
    for row, (hit, pair_verdict) in enumerate(zip(hits, pairs.verdicts.rows(), strict=True)):
        rule = pairs.rule[row]
        if hit.verdict.reason == "conflict" and hit.verdict.conflicts == (
            candidates.contrast[row],
        ):
            hit.verdict.evidence = (_contrast_evidence(hit.verdict),)
            continue
        if hit.verdict.reason == "conflict":  # A catalogue may deny what the pair only doubts.
            hit.verdict.evidence = tuple(explain_conflicts(hit.verdict))
            continue
        if hit.verdict.reason != "score":
            hit.verdict.evidence = (rule or pair_verdict).evidence
            continue
        found = [] if pair_verdict.conflicts else list(pair_verdict.evidence or ())
        own = {group: float(each[row]) for group, each in weights.items()}
        if any(each.name.endswith("_brand") for each in found):
            del own["brand"]  # The words have spoken of it already.
        case = ExplainedCandidate(
            offers[row],
            hit.listing,
            candidates.sibling[row],
            candidates.price_gap.item(row),
            candidates.screened.item(row),
            competition.same_source_claim.item(row),
            competition.other_claim.item(row),
            habits,
            align,
        )
        found += _context_evidence(case, own)
        hit.verdict.evidence = account_for(hit.verdict, found)


def _contrast_evidence(verdict: Verdict) -> Evidence:
    [contrast] = verdict.conflicts
    left, right = contrast.left, contrast.right
    words = f"“{left}” against “{right}”" if left and right else f"the word “{left or right}”"
    detail = f"Several listings differ only in {words}, as variants do."
    return Evidence("catalogue_contrast", round(final_log_odds(verdict), 2), detail)


def _context_evidence(case: ExplainedCandidate, weights: dict[str, float]) -> Iterator[Evidence]:
    for group, weight in weights.items():
        if abs(weight) >= SMALLEST_WEIGHT and (detail := _DESCRIBERS[group](case, weight)):
            yield Evidence(f"catalogue_{group}", round(weight, 2), detail)


def _ablate(resolver: "Resolver", inputs: RerankInputs, group: str) -> RerankInputs:
    """Remove one feature group from the inputs, and screen the candidates again without it."""
    if group == "claims":
        return inputs.without_competition()
    evidence = inputs.evidence.copy()
    evidence[:, resolver.model.columns([group])] = 0
    inputs = inputs._replace(evidence=evidence, screened=resolver.model.screen.log_odds(evidence))
    no_rival: Floats = np.full_like(inputs.screened, -MAX_LOG_ODDS)
    if group == "siblings":
        return inputs._replace(best_rival=no_rival, best_of_source=no_rival)
    return inputs


def siblings(case: ExplainedCandidate, weight: float) -> str | None:
    """Describe what sets the candidate apart from the product that is most like it."""
    if (sibling := case.sibling) is None:
        return None
    if sibling.product.name == case.offer.product.name and weight < 0:
        return "Another listing of the catalogue has the offer's very name."
    ours, theirs = (side.unshared for side in case.align(case.listing, sibling))
    pair, other = case.align(case.offer, case.listing), f"“{sibling.product.name}”"
    if (sibling_words := _among(pair.left.unshared, theirs)) and weight < 0:
        return f"The offer says {_quote(sibling_words)}, as the catalogue's {other} does."
    if (own_words := _among(pair.right.shared, ours)) and weight > 0:
        return f"The offer says {_quote(own_words)}, which sets this product apart from {other}."
    if weight > 0:
        return "No other product of the catalogue fits the offer as well."
    if variant := _open_variant(pair.left.parsed.tokens, theirs):
        return variant
    if unsaid := _among(pair.right.unshared, ours):
        return (
            f"The offer does not say {_quote(unsaid)}, which sets this product apart from {other}."
        )
    return f"The catalogue also has {other}, which is much alike."


def _open_variant(offered: Sequence[Token], siblings_own: Sequence[Token]) -> str | None:
    """Name a pack, size or variant of the sibling's, of a kind that the offer does not state."""
    stated = {token.kind for token in offered}
    for token in siblings_own:
        if token.kind == "pack" and token.quantity and token.kind not in stated:
            count = token.quantity.amounts[0]
            return f"The catalogue also has a pack of {count:g}, and the offer gives no count."
        if token.kind in _SIZES and token.kind not in stated:
            return f"The catalogue also has a {token.text} size, and the offer gives none."
        if token.kind in _NAMED_VARIANTS and token.kind not in stated:
            return (
                f"The catalogue also has it in {token.text}, and the offer gives no {token.kind}."
            )
    return None


def price(case: ExplainedCandidate, weight: float) -> str | None:
    """Compare the offer's price with the usual one: the product's, at the offer's shop's level."""
    if math.isnan(gap := case.price_gap):
        return None
    ratio = math.exp(min(abs(gap), 20))
    if (weight < 0 and ratio < _USUAL_PRICE) or (weight > 0 and ratio > _CLOSE_PRICE):
        return None
    if weight > 0:
        level = "The usual price" if ratio < _USUAL_PRICE else "Close to the usual price"
    elif ratio < 1.8:
        level = f"{abs(math.expm1(gap)):.0%} {'above' if gap > 0 else 'below'} the usual price"
    elif gap > 0:
        level = f"{_TIMES.get(round(ratio), f'{ratio:,.0f} times')} the usual price"
    else:
        level = f"{_FRACTIONS.get(round(ratio), 'Far below')} the usual price"
    return f"{level}: {_price_of(case.offer)} against {_price_of(case.listing)}."


def brand(case: ExplainedCandidate, weight: float) -> str | None:
    """Compare the brand fields, or the only one with the other listing's name."""
    offer, candidate = case.offer.product, case.listing.product
    ours, theirs = offer.brand, candidate.brand
    if ours and theirs:
        if (_occurs_in(ours, theirs) or _occurs_in(theirs, ours)) != (weight > 0):
            return None
        return f"The brands {'agree' if weight > 0 else 'differ'}: “{ours}” and “{theirs}”."
    stated, name = (ours, candidate.name) if ours else (theirs, offer.name)
    if not stated or _occurs_in(stated, name) != (weight > 0):
        return None
    return f"The other name {'gives' if weight > 0 else 'lacks'} the brand “{stated}”."


def _occurs_in(part: str, whole: str) -> bool:
    return letters_of(part) in letters_of(whole)


def description(case: ExplainedCandidate, weight: float) -> str:
    return f"The descriptions or categories speak {'for' if weight > 0 else 'against'} it."


def habits(case: ExplainedCandidate, weight: float) -> str | None:
    """Name the abbreviation, noise word or unusual difference that moved the score."""
    pair = case.align(case.offer, case.listing)
    ours, theirs = ({token.compact for token in side.unshared} for side in pair)
    if weight < 0:
        unshared = [*pair.left.unshared, *pair.right.unshared]
        words = [token for token in unshared if token.compact not in case.habits.noise_words]
        return f"In this catalogue, a match seldom differs by {_quote(words)}." if words else None
    for short, long in case.habits.abbreviations:
        if (short in ours and long in theirs) or (short in theirs and long in ours):
            return f"In this catalogue, “{short}” stands for “{long}”."
    if noise := [word for word in case.habits.noise_words if word in ours | theirs]:
        return f"In this catalogue, matching listings often leave out “{noise[0]}”."
    return None


def claims(case: ExplainedCandidate, weight: float) -> str:
    """Say whether other offers fit the product better."""
    if weight > 0:
        return "No other offer of this shop fits the product as well."
    if case.same_source_claim > case.screened:
        return "Another offer of this shop fits the product better."
    if case.other_claim > case.screened:
        return "Another shop's offer fits the product better."
    return "Other offers fit the product nearly as well."


_DESCRIBERS: dict[str, Callable[[ExplainedCandidate, float], str | None]] = {
    group.__name__: group for group in (siblings, price, brand, description, habits, claims)
}


def _among(tokens: Sequence[Token], others: Sequence[Token]) -> list[Token]:
    meanings = {token.meaning for token in others}
    return [token for token in tokens if token.meaning in meanings]


def _quote(tokens: Sequence[Token]) -> str:
    return f"“{' '.join(token.text for token in tokens[:_MOST_QUOTED])}”"


def _price_of(listing: Listing) -> str:
    return f"{listing.product.price:,.2f} {listing.product.currency or ''}".strip()
