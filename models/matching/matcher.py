"""`Matcher`, which gives verdicts on pairs with any kind of scorer, and its settings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from pydantic import BaseModel, Field

from models.matching.aligner import PairAligner
from models.matching.alignment import Alignment, align
from models.matching.decision import decide_pair, is_doubt, sigmoid, verdict_from_score
from models.matching.explanation import explain, final_log_odds
from models.matching.glossary import glossary_conflicts, rewording_evidence
from models.matching.verdict import Conflict, MatchOptions, Thresholds, Verdict
from models.names.glossary import NO_GLOSSARY, Glossary
from models.names.kinds import ConflictKind
from models.names.parsed import ParsedProduct
from models.names.parser import tokenise
from models.names.text import normalise_name
from models.names.tokens import Token
from models.product import Product
from models.settings import Epochs, LoopSettings, Rate
from models.vectors import WordVectors
from models.version import Floats

# How many pairs take each step together, which keeps its code and tables in the processor's cache.
_BATCH_SIZE = 1024

_DEFAULT_OPTIONS = MatchOptions()


class Scorer(Protocol):
    """A trained model that scores aligned pairs."""

    @property
    def vectors(self) -> WordVectors: ...

    def log_odds(self, pairs: Sequence[Alignment]) -> Floats:
        """Score each pair: the same in both directions, and whatever else is in the batch."""


class Conventions(BaseModel, frozen=True):
    """What a shop's labels have taught about how its names are to be read.

    `ignored` kinds are removed from every name. A conflict of a `tolerated` kind does not deny the
    match, and is left for the network to weigh. `aliases` spell out private words.
    """

    ignored: tuple[ConflictKind, ...] = ()
    tolerated: tuple[ConflictKind, ...] = ()
    aliases: dict[str, str] = {}

    def aligner(self, ignore: Collection[ConflictKind] = ()) -> PairAligner:
        ignored = {*ignore, *self.ignored}
        return PairAligner(self._alias_tokens, ignored, {*ignored, *self.tolerated})

    def adapt(self, parsed: ParsedProduct, ignore: Collection[ConflictKind] = ()) -> ParsedProduct:
        """Spell out a product's aliases, and drop the ignored kinds."""
        return parsed.expand_aliases(self._alias_tokens).without({*ignore, *self.ignored})

    def align(
        self, left: Product, right: Product, ignore: Collection[ConflictKind] = ()
    ) -> Alignment:
        return self.aligner(ignore).align(left, right)

    def conflicts(
        self, pair: Alignment, ignore: Collection[ConflictKind] = ()
    ) -> tuple[Conflict, ...]:
        return self.aligner(ignore).conflicts(pair)

    @cached_property
    def _alias_tokens(self) -> dict[str, list[Token]]:
        """Each alias's tokens, except where they state a quantity and would hide a name's own."""
        spelt = {normalise_name(word): tokenise(meaning) for word, meaning in self.aliases.items()}
        return {
            word: tokens
            for word, tokens in spelt.items()
            if not any(token.quantity and token.role != "generation" for token in tokens)
        }


@dataclass(frozen=True)
class Matcher:
    """A scorer with its thresholds and conventions, and a user's glossary, which outranks those.

    Without `rules`, barcodes and the lexicon's conflicts have no say.
    """

    scorer: Scorer
    thresholds: Thresholds
    conventions: Conventions = field(default_factory=Conventions)
    rules: bool = True
    glossary: Glossary = NO_GLOSSARY

    @property
    def vectors(self) -> WordVectors:
        return self.scorer.vectors

    def predict(
        self, products: Sequence[tuple[Product, Product]], options: MatchOptions = _DEFAULT_OPTIONS
    ) -> list[Verdict]:
        """Give a verdict on each pair, in order."""
        batches = (
            products[start : start + _BATCH_SIZE] for start in range(0, len(products), _BATCH_SIZE)
        )
        return [verdict for batch in batches for verdict in self._predict_batch(batch, options)]

    def conflicts(
        self, left: Product, right: Product, ignore: Collection[ConflictKind] = ()
    ) -> tuple[Conflict, ...]:
        listed = glossary_conflicts(self.glossary, left, right) if self.glossary else ()
        if not self.rules:
            return listed
        aligner, rewrite = self.conventions.aligner(ignore), self.glossary.rewrite
        return listed + aligner.conflicts(aligner.align(rewrite(left), rewrite(right)))

    def align(
        self, left: Product, right: Product, ignore: Collection[ConflictKind] = ()
    ) -> Alignment:
        """Align two products as `predict` does."""
        rewrite = self.glossary.rewrite
        return self.conventions.align(rewrite(left), rewrite(right), ignore)

    def _predict_batch(
        self, products: Sequence[tuple[Product, Product]], options: MatchOptions
    ) -> list[Verdict]:
        if not self.glossary:
            return self._judge(products, options)
        rewrite = self.glossary.rewrite
        rewritten = [(rewrite(left), rewrite(right)) for left, right in products]
        listed = [glossary_conflicts(self.glossary, *pair) for pair in products]
        verdicts = self._judge(rewritten, options, listed)
        if options.explain:
            self._credit_glossary(products, verdicts, options)
        return verdicts

    def _credit_glossary(
        self,
        products: Sequence[tuple[Product, Product]],
        verdicts: Sequence[Verdict],
        options: MatchOptions,
    ) -> None:
        """Add the glossary's synonyms and noise to the evidence, weighed by scoring without it."""
        without = self._judge(products, replace(options, explain=False))
        for pair, verdict, plain in zip(products, verdicts, without, strict=True):
            if verdict.reason != "gtin":
                gain = final_log_odds(verdict) - final_log_odds(plain)
                found = [*(verdict.evidence or ()), *rewording_evidence(self.glossary, *pair, gain)]
                verdict.evidence = tuple(sorted(found, key=lambda each: -abs(each.weight)))

    def _judge(
        self,
        products: Sequence[tuple[Product, Product]],
        options: MatchOptions,
        listed: Sequence[tuple[Conflict, ...]] = (),
    ) -> list[Verdict]:
        """Judge pairs as they are worded. `listed` gives each one's conflicts by the glossary."""
        aligner = self.conventions.aligner(options.ignore)
        pairs = aligner.align_each(products)
        conflicts = [aligner.conflicts(pair) if self.rules else () for pair in pairs]
        if listed:
            conflicts = [own + found for own, found in zip(listed, conflicts, strict=True)]
        scored = list(map(_to_score, pairs, conflicts))
        scores = iter(sigmoid(self.scorer.log_odds([pair for pair in scored if pair])).tolist())
        return [
            self._verdict(pair, next(scores) if is_scored else pair.token_overlap, found, options)
            for pair, is_scored, found in zip(pairs, scored, conflicts, strict=True)
        ]

    def _verdict(
        self, pair: Alignment, score: float, conflicts: tuple[Conflict, ...], options: MatchOptions
    ) -> Verdict:
        thresholds = options.thresholds or self.thresholds
        if self.rules or conflicts:
            verdict = decide_pair(pair, score, conflicts, thresholds, options.one_source)
        else:
            verdict = verdict_from_score(score, thresholds)
        if options.explain:
            verdict.evidence = explain(pair, verdict, self.scorer.log_odds)
        return verdict


def _to_score(pair: Alignment, conflicts: tuple[Conflict, ...]) -> Alignment | None:
    """Give what the network should score, which is nothing if a conflict settles the answer.

    Beside a conflict that is not sure, it scores the rest.
    """
    if not conflicts:
        return pair
    if not is_doubt(conflicts):
        return None
    stated = f"{conflicts[0].left}, {conflicts[0].right}".split(", ")
    unshared = pair.left.unshared + pair.right.unshared
    dropped = [token for token in unshared if token.text in stated]
    return align(*(side.parsed.filter_tokens(lambda token: token not in dropped) for side in pair))


class MatcherSettings(LoopSettings, frozen=True):
    """What a user may choose when training a matcher."""

    epochs: Epochs = 8
    learning_rate: Rate = 0.006
    target_precision: float = Field(
        0.95, ge=0.5, le=1, description="Scores that fall short of this precision go to review."
    )
    dimensions: int = Field(
        48, ge=2, le=512, description="The length of a word vector, when starting from nothing."
    )


class AveragedSettings(MatcherSettings, frozen=True):
    learning_rate: Rate = 0.3
