"""A whole text under a tagger: its tags, and its spans with their places in the text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from models.errors import InvalidInputError
from models.tagger.model import Tagger
from models.tagger.spans import Span, find_spans, marks_spans
from models.tagger.tasks import OUTSIDE, PREDICATE_LABEL, PREDICATES, ROLES, Sentence
from models.tagger.tokens import LONGEST_SENTENCE, Token, sentence_slices

# Roles read a sentence once for each predicate. Prose needs a few readings of each token.
MOST_READINGS = 20
# Enough for a full sentence in which every other token is a predicate.
_ALWAYS_READ = LONGEST_SENTENCE**2 // 2


@dataclass(frozen=True, slots=True)
class Mention:
    """`start` and `end` count the text's characters, as a slice does. The others count tokens."""

    label: str
    text: str
    start: int
    end: int
    token_start: int
    token_end: int


@dataclass(frozen=True, slots=True)
class Frame:
    """Who did what to whom, for one predicate."""

    predicate: Mention
    arguments: list[Mention]


class Analysis:
    def __init__(self, tagger: Tagger, text: str, tokens: Sequence[Token]) -> None:
        self._tagger, self._text, self._tokens = tagger, text, tokens
        self._sentences = list(sentence_slices(text, tokens))

    def tags(self, task: str) -> list[str]:
        tagged = self._tagger.tag(task, map(self._sentence, self._sentences))
        return [tag for tags in tagged for tag in tags]

    def mentions(self, task: str) -> list[Mention]:
        return [self._mention(span) for span in find_spans(self.tags(task))]

    def tags_or_mentions(self, task: str) -> list[str] | list[Mention]:
        return self.mentions(task) if marks_spans(self._tagger.tags[task]) else self.tags(task)

    def frames(self, predicates: Collection[int] | None = None) -> list[Frame]:
        """For the tokens at these positions, or else for the predicates that the tagger finds."""
        if predicates is None:
            predicates = [at for at, tag in enumerate(self.tags(PREDICATES)) if tag != OUTSIDE]
        asked = [
            (part, at)
            for at in sorted(set(predicates))
            for part in self._sentences
            if part.start <= at < part.stop
        ]
        self._check_effort([part for part, _ in asked])
        tagged = self._tagger.tag(ROLES, (self._sentence(p, at - p.start) for p, at in asked))
        return [self._frame(*place, tags) for place, tags in zip(asked, tagged, strict=True)]

    def _check_effort(self, readings: Sequence[slice]) -> None:
        most = max(MOST_READINGS * len(self._tokens), _ALWAYS_READ)
        if (needed := sum(part.stop - part.start for part in readings)) > most:
            raise InvalidInputError(
                f"Roles for {len(readings):,} predicates would read {needed:,} tokens, and the "
                f"limit is {most:,}. End the sentences sooner, or leave `roles` out of `tasks`.",
                code="too_long",
            )

    def _sentence(self, part: slice, predicate: int = 0) -> Sentence:
        return Sentence(tuple(token.text for token in self._tokens[part]), (), predicate)

    def _frame(self, part: slice, predicate: int, tags: Sequence[str]) -> Frame:
        """The predicate takes in its particle, as in `picked up`."""
        spans = find_spans([OUTSIDE] * part.start + list(tags))
        verbs = [span for span in spans if span.label == PREDICATE_LABEL]
        alone = Span(PREDICATE_LABEL, predicate, predicate + 1)
        verb = next((span for span in verbs if span.start <= predicate < span.end), alone)
        return Frame(self._mention(verb), [self._mention(s) for s in spans if s not in verbs])

    def _mention(self, span: Span) -> Mention:
        start, end = self._tokens[span.start].start, self._tokens[span.end - 1].end
        return Mention(span.label, self._text[start:end], start, end, span.start, span.end)
