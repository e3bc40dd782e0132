"""The pair score: what the matcher, barcodes and labels say of two listings on their own."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from typing import Protocol

from models.batches import batched
from models.context.words import ProductSketch, sketch_product
from models.matching.aligner import ComparedPair, Products, without_brands
from models.matching.glossary import GlossaryConflict, forbids_a_match
from models.matching.matcher import BATCH_SIZE, Matcher
from models.matching.verdict import Conflict, MatchOptions, Verdict
from models.names.barcodes import barcodes_agree
from models.names.kinds import ConflictKind
from models.names.parsed import ParsedProduct
from models.names.parser import parse_product
from models.product import Listing, Product
from models.retrieval.placeholders import IsPlaceholder, barcodes_of, without_codes

Pair = tuple[Listing, Listing]
# The ids of two products. One that is not stored in the catalogue has None.
Ids = tuple[str | None, str | None]

NO_IDS: Ids = None, None


class LabelLookup(Protocol):
    """The labels that people have given to pairs, which overrule any score."""

    def says(self, left: Product, right: Product, ids: Ids) -> bool | None:
        """Whether they are labelled the same item. None if they have no label."""

    def apply(
        self, pairs: Sequence[Products], verdicts: list[Verdict], ids: Sequence[Ids]
    ) -> list[Verdict]:
        """Replace the verdict of each pair that has a label."""

    def mentions(self, product: Product, id: str | None = None) -> bool:
        """Whether any label has this product's name or id."""

    def binds(self, id: str) -> bool:
        """Whether a label follows the stored product of this id."""

    def partners(self, product: Product) -> Iterable[Product]:
        """List the products that are labelled as this same item, however unlike their names."""

    def partner_ids(self, product: Product, id: str | None) -> Iterable[str]:
        """List the partners that a label names by their ids."""


class NoLabels:
    """A `LabelLookup` that is empty."""

    def says(self, left: Product, right: Product, ids: Ids) -> bool | None:
        return None

    def apply(
        self, pairs: Sequence[Products], verdicts: list[Verdict], ids: Sequence[Ids]
    ) -> list[Verdict]:
        return verdicts

    def mentions(self, product: Product, id: str | None = None) -> bool:
        return False

    def binds(self, id: str) -> bool:
        return False

    def partners(self, product: Product) -> Iterable[Product]:
        return ()

    def partner_ids(self, product: Product, id: str | None) -> Iterable[str]:
        return ()


@dataclass(frozen=True)
class PairClassifier:
    """A matcher together with a catalogue's labels and placeholder codes.

    `options` give no thresholds: in a catalogue, those are the policy's. If it `distrusts_brands`,
    two brand fields that differ are no conflict, as one shop names the maker and another its parent
    or its importer. With `one_source`, listings that name no source are of the same shop.
    """

    matcher: Matcher
    options: MatchOptions = field(default_factory=MatchOptions)
    labels: LabelLookup = field(default_factory=NoLabels)
    is_placeholder: IsPlaceholder = field(default=frozenset[str]().__contains__)
    distrusts_brands: bool = False
    one_source: bool = False

    def adapt(self, parsed: ParsedProduct) -> ParsedProduct:
        """Apply the matcher's aliases, and drop the kinds that are ignored."""
        return self.matcher.conventions.adapt(parsed, self.options.ignore)

    def sketch(self, product: Product) -> ProductSketch:
        """Hash a product for the context model, reading it as the matcher does."""
        trusted = self.drop_placeholders(product)
        return sketch_product(self.matcher.glossary.rewrite(trusted), self.adapt)

    def drop_placeholders(self, product: Product) -> Product:
        """Remove the product's codes that are placeholders in this catalogue."""
        has_codes = product.mpn or barcodes_of(product)
        return without_codes(product, self.is_placeholder) if has_codes else product

    def pair_verdicts(
        self, pairs: Sequence[Pair], unscored: Container[int] = ()
    ) -> list[tuple[Verdict, bool]]:
        """Score each pair with its barcodes and labels hidden.

        Each verdict comes with whether a conflict between the brand fields was set aside for it.
        The pairs at the `unscored` places get only their conflicts, and a score of 0.
        """
        bare_of = cache(self._bare)
        verdicts: dict[int, tuple[Verdict, bool]] = {}
        for options, places in self._batches(pairs, range(len(pairs))):
            bare = [(bare_of(pairs[at][0].product), bare_of(pairs[at][1].product)) for at in places]
            compared, is_set_aside = self._compare(bare, options)
            scored = [pair for at, pair in zip(places, compared, strict=True) if at not in unscored]
            judged = iter(self.matcher.judge(scored, options))
            for at, pair, set_aside in zip(places, compared, is_set_aside, strict=True):
                verdicts[at] = _denial(pair) if at in unscored else next(judged), set_aside
        return [verdicts[at] for at in range(len(pairs))]

    def rule_verdicts(self, pairs: Sequence[Pair]) -> list[Verdict | None]:
        """Decide each pair that has a label, or a barcode on both sides. The rest get None."""
        rules: list[Verdict | None] = [None] * len(pairs)
        known = [at for at, pair in enumerate(pairs) if self.known_match(*pair) is not None]
        for options, places in self._batches(pairs, known):
            chosen = [pairs[at] for at in places]
            trusted = [
                (self.drop_placeholders(a.product), self.drop_placeholders(b.product))
                for a, b in chosen
            ]
            verdicts = self.matcher.predict(trusted, options)
            products = [(left.product, right.product) for left, right in chosen]
            ids = [(left.stored_id, right.stored_id) for left, right in chosen]
            for at, verdict in zip(places, self.labels.apply(products, verdicts, ids), strict=True):
                rules[at] = verdict
        return rules

    def label_of(self, left: Listing, right: Listing) -> bool | None:
        return self.labels.says(left.product, right.product, (left.stored_id, right.stored_id))

    def known_match(self, left: Listing, right: Listing) -> bool | None:
        """Whether they are one item by a label, or else by their barcodes. None if neither says."""
        label = self.label_of(left, right)
        return self.barcodes_agree(left, right) if label is None else label

    def barcodes_agree(self, left: Listing, right: Listing) -> bool | None:
        """Whether their barcodes agree. None if one has none, or the matcher uses no rules."""
        if (
            self.matcher.rules
            and (ours := self.barcodes(left))
            and (theirs := self.barcodes(right))
        ):
            return barcodes_agree(ours, theirs, self._share_a_source(left, right))
        return None

    def barcodes(self, listing: Listing) -> frozenset[str]:
        """Return the listing's barcodes that are not placeholders."""
        gtins = barcodes_of(listing.product)
        return gtins - {gtin for gtin in gtins if self.is_placeholder(gtin)} if gtins else gtins

    def cannot_link(
        self, left: Listing, right: Listing, tolerated: Collection[ConflictKind] = ()
    ) -> bool:
        """Whether a label, two barcodes or a conflict forbids a match. Cheaper than a verdict."""
        if (known := self.known_match(left, right)) is not None:
            [rule] = self.rule_verdicts([(left, right)]) if known else [None]
            return not (rule and (rule.match or self.only_brands_differ(rule)))
        products = self.drop_placeholders(left.product), self.drop_placeholders(right.product)
        options = self._options[self._share_a_source(left, right)]
        conflicts = self.matcher.conflicts(*products, options)
        if self._has_distrusted_brand(conflicts):
            conflicts = self.matcher.conflicts(*without_brands(*products), options)
        return forbids_a_match(conflicts, tolerated)

    def only_brands_differ(self, rule: Verdict) -> bool:
        """Whether the verdict's only conflict is between brand fields that are distrusted."""
        return self._has_distrusted_brand(rule.conflicts) and len(rule.conflicts) == 1

    @cached_property
    def _options(self) -> dict[bool, MatchOptions]:
        """The options for a pair, by whether its listings share a source."""
        return {shared: replace(self.options, one_source=shared) for shared in (False, True)}

    def _batches(
        self, pairs: Sequence[Pair], places: Iterable[int]
    ) -> Iterator[tuple[MatchOptions, list[int]]]:
        """Split the places of pairs into batches that take the same options."""
        groups = defaultdict(list)
        for at in places:
            groups[self._share_a_source(*pairs[at])].append(at)
        for shared, group in groups.items():
            yield from ((self._options[shared], each) for each in batched(group, BATCH_SIZE))

    def _compare(
        self, batch: list[Products], options: MatchOptions
    ) -> tuple[list[ComparedPair], list[bool]]:
        """Compare a batch, without the brand fields wherever that leaves a pair no conflict."""
        pairs = self.matcher.compare(batch, options)
        distrusted = [
            at
            for at, pair in enumerate(pairs)
            if pair.conflicts and self._has_distrusted_brand(pair.conflicts)
        ]
        unbranded = self.matcher.compare([without_brands(*batch[at]) for at in distrusted], options)
        is_set_aside = [False] * len(pairs)
        for at, pair in zip(distrusted, unbranded, strict=True):
            if not pair.conflicts:
                pairs[at], is_set_aside[at] = pair, True
        return pairs, is_set_aside

    def _has_distrusted_brand(self, conflicts: Sequence[Conflict]) -> bool:
        """Whether a brand conflict may be set aside. One between two known brands never is.

        Nor is one beside a conflict by the glossary, which may be of the same two brands.
        """
        is_distrusted = self.distrusts_brands and any(
            each.kind == "brand" and not (_is_known(each.left) and _is_known(each.right))
            for each in conflicts
        )
        return is_distrusted and not any(isinstance(each, GlossaryConflict) for each in conflicts)

    def _bare(self, product: Product) -> Product:
        """Remove a product's barcodes and placeholders."""
        has_codes = product.mpn or barcodes_of(product)
        return without_barcodes(self.drop_placeholders(product)) if has_codes else product

    def _share_a_source(self, left: Listing, right: Listing) -> bool:
        return left.source == right.source and (self.one_source or left.source is not None)


def _denial(pair: ComparedPair) -> Verdict:
    return Verdict(
        0.0, "no_match", False, "conflict" if pair.conflicts else "score", pair.conflicts
    )


def without_barcodes(product: Product) -> Product:
    return without_codes(product, str.isdigit) if barcodes_of(product) else product


@lru_cache(maxsize=1 << 12)
def _is_known(brand: str) -> bool:
    return any(token.role == "brand" for token in parse_product(Product(brand)).tokens)
