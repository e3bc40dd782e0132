"""`Matcher`, which gives verdicts on pairs with any kind of scorer, and its settings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from pydantic import BaseModel, Field

from models.batches import batched
from models.matching.aligner import ComparedPair, PairAligner
from models.matching.alignment import Alignment
from models.matching.decision import decide_each, sigmoid, to_score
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
BATCH_SIZE = 1024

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

    def aligner(
        self, ignore: Collection[ConflictKind] = (), one_source: bool = False
    ) -> PairAligner:
        ignored = {*ignore, *self.ignored}
        return PairAligner(self._alias_tokens, ignored, {*ignored, *self.tolerated}, one_source)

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
        return [
            verdict
            for batch in batched(products, BATCH_SIZE)
            for verdict in self.judge(self.compare(batch, options), options)
        ]

    def compare(
        self, products: Sequence[tuple[Product, Product]], options: MatchOptions
    ) -> list[ComparedPair]:
        """Align a batch and find its conflicts: the first, and cheaper, step of `predict`."""
        aligner, rewrite = self._aligner(options), self.glossary.rewrite
        if not self.glossary:
            return aligner.compare_each(products, self.rules)
        rewritten = [(rewrite(left), rewrite(right)) for left, right in products]
        pairs = aligner.compare_each(rewritten, self.rules)
        for pair, given in zip(pairs, products, strict=True):
            pair.products = given
            pair.conflicts = glossary_conflicts(self.glossary, *given) + pair.conflicts
        return pairs

    def judge(self, pairs: list[ComparedPair], options: MatchOptions) -> list[Verdict]:
        """Score a compared batch and give its verdicts: the second step of `predict`."""
        scores = sigmoid(self.scorer.log_odds(to_score(pairs))).tolist()
        thresholds = options.thresholds or self.thresholds
        verdicts = decide_each(pairs, scores, thresholds, self.rules, options.one_source)
        if options.explain:
            for pair, verdict in zip(pairs, verdicts, strict=True):
                verdict.evidence = explain(pair.alignment, verdict, self.scorer.log_odds)
            if self.glossary:
                self._credit_glossary([pair.products for pair in pairs], verdicts, options)
        return verdicts

    def conflicts(
        self, left: Product, right: Product, options: MatchOptions = _DEFAULT_OPTIONS
    ) -> tuple[Conflict, ...]:
        listed = glossary_conflicts(self.glossary, left, right) if self.glossary else ()
        if not self.rules:
            return listed
        aligner, rewrite = self._aligner(options), self.glossary.rewrite
        return listed + aligner.conflicts(aligner.align(rewrite(left), rewrite(right)))

    def align(
        self, left: Product, right: Product, ignore: Collection[ConflictKind] = ()
    ) -> Alignment:
        """Align two products as `predict` does."""
        rewrite = self.glossary.rewrite
        return self.conventions.align(rewrite(left), rewrite(right), ignore)

    def _aligner(self, options: MatchOptions) -> PairAligner:
        return self.conventions.aligner(options.ignore, options.one_source)

    def _credit_glossary(
        self,
        products: Sequence[tuple[Product, Product]],
        verdicts: Sequence[Verdict],
        options: MatchOptions,
    ) -> None:
        """Add the glossary's synonyms and noise to the evidence, weighed by scoring without it."""
        without = replace(self, glossary=NO_GLOSSARY).predict(
            products, replace(options, explain=False)
        )
        for pair, verdict, plain in zip(products, verdicts, without, strict=True):
            if verdict.reason != "gtin":
                gain = final_log_odds(verdict) - final_log_odds(plain)
                found = [*(verdict.evidence or ()), *rewording_evidence(self.glossary, *pair, gain)]
                verdict.evidence = tuple(sorted(found, key=lambda each: -abs(each.weight)))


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
