"""The tagger that is served: tagging sentences and whole texts, and scoring the tags."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from pydantic import Field

from models.batches import batched
from models.errors import InvalidInputError
from models.files.problems import quoted
from models.language.settings import Width
from models.language.words import UNKNOWN
from models.settings import Epochs, LoopSettings, Rate
from models.tagger.gazetteer import Gazetteer
from models.tagger.network import (
    Decoder,
    EncodedSentences,
    TaggerNetwork,
    feature_rows,
    head_of,
    hint_rows,
    normalise_token,
)
from models.tagger.tasks import (
    OUTSIDE,
    PREDICATE_LABEL,
    PREDICATES,
    ROLES,
    Sentence,
    Span,
    allowed_transitions,
    find_spans,
    marks_spans,
)
from models.tagger.titles import with_hints
from models.tagger.tokens import LONGEST_SENTENCE, TextToken, sentence_slices, token_texts
from models.vectors import WordVectors
from models.version import Floats, TrainedModel

# The starters: one for English prose, and one for the fields of titles.
STARTERS = ("tagger", "titles")

_SENTENCES_AT_ONCE = 32

# Roles read a sentence once for each predicate. Prose needs a few passes over each token.
_MAX_PASSES_PER_TOKEN = 20
# Enough for a full sentence in which every other token is a predicate.
_MIN_TOKEN_BUDGET = LONGEST_SENTENCE**2 // 2

Metrics = dict[str, float]


class TaggerSettings(LoopSettings, frozen=True):
    """The training settings of a tagger."""

    epochs: Epochs = 10
    patience: int = Field(5, ge=1, le=100, description="Stop after this many that do not help.")
    learning_rate: Rate = 0.004
    keep_tasks: bool | None = Field(
        None, description="Keep the starter's other tasks. By default, under a starter's name."
    )
    dimensions: Width = Field(50, description="Of a word vector, when starting from scratch.")
    hidden: Width = Field(96, description="Units in a layer, unless the starter's are taken.")
    min_count: int = Field(2, ge=1, le=10**9, description="A rarer word gets no new row.")
    max_words: int = Field(50_000, ge=2, le=1_000_000, description="The most new rows.")
    batch_size: int = Field(384, ge=64, le=16_384, description="Tokens a step for each task.")
    epoch_tokens: int = Field(
        400_000, ge=1000, le=10**9, description="An epoch takes at most this many of a task."
    )
    dropout: float = Field(0.15, ge=0, le=0.9)
    table_pace: float = Field(8, gt=0, le=10_000, description="The tables' share of the rate.")
    ranking: float = Field(0.5, ge=0, le=100, description="The weight of the ranking loss.")

    def for_name(self, name: str) -> Self:
        """Resolve the default of `keep_tasks` for a model's name.

        Callers of a starter count on all its tasks. Another name has no such callers.
        """
        keeps = name in STARTERS if self.keep_tasks is None else self.keep_tasks
        return self.model_copy(update={"keep_tasks": keeps})


class Tagger:
    """A trained tagger. `tags` lists each task's tags, in the order of its head's outputs.

    One that has a `gazetteer` reads titles, and is given hints from it and from the name parser.
    """

    def __init__(self, trained: TrainedModel) -> None:
        self.tags: dict[str, list[str]] = dict(trained.settings["tags"])
        self.tasks = [task for task in self.tags if task != PREDICATES]
        self.vectors = WordVectors(
            trained.table, lambda text: [*map(normalise_token, token_texts(text))]
        )
        self.gazetteer = Gazetteer.from_arrays(trained.arrays)
        self._rows = {word: row for row, word in enumerate(trained.table.words)}
        self._network = TaggerNetwork(trained)
        self._decoders = {task: self._decoder(task) for task in self.tags}
        # Arrays that do not fit together fail here, and not in a request.
        for task in {*self.tags, PREDICATES} if ROLES in self.tags else self.tags:
            next(self.tag(task, [Sentence(("Try", "this"), ())]))

    def tag(self, task: str, sentences: Iterable[Sentence]) -> Iterator[tuple[str, ...]]:
        """Yield the best tags for each sentence, whose own tags are not read."""
        tags, decoder = self.tags[task], self._decoders[task]
        for scores in self.scores([task], sentences):
            yield tuple(tags[number] for number in decoder.best_path(scores[task]))

    def scores(
        self, tasks: Collection[str], sentences: Iterable[Sentence]
    ) -> Iterator[dict[str, Floats]]:
        """Yield each sentence's scores by task, with a row per token and a column per tag."""
        hinted = (with_hints(sentence, self.gazetteer) for sentence in sentences)
        for some in batched(hinted, _SENTENCES_AT_ONCE):
            text = encode_sentences(some, self._rows, len(self._network.weights["features"]))
            scores = {task: self._network.scores(task, text) for task in tasks}
            for start, end in pairwise(accumulate((len(s.tokens) for s in some), initial=0)):
                yield {task: rows[start:end] for task, rows in scores.items()}

    def unknown(self, tokens: Iterable[str]) -> list[str]:
        """List the tokens with no row in the table, which are tagged by spelling and context."""
        return [
            token for token in dict.fromkeys(tokens) if normalise_token(token) not in self._rows
        ]

    def check_tasks(self, tasks: Iterable[str]) -> None:
        """Refuse a task that the model lacks."""
        if missing := next((task for task in tasks if task not in self.tasks), None):
            raise InvalidInputError(
                f"The model has no task {quoted(missing)}. It has: {', '.join(self.tasks)}.",
                code="unknown_task",
            )

    def _decoder(self, task: str) -> Decoder:
        transitions = head_of(self._network.weights, task)["transitions"]
        return Decoder(transitions, allowed_transitions(self.tags[task]))


def encode_sentences(
    sentences: Sequence[Sentence], rows: Mapping[str, int], buckets: int
) -> EncodedSentences:
    """Encode sentences for the network.

    `rows` gives each word's row in the table. Each spelling is read once.
    """
    spellings: dict[str, int] = {}
    tokens = [spellings.setdefault(t, len(spellings)) for each in sentences for t in each.tokens]
    words = np.array([rows.get(normalise_token(token), UNKNOWN) for token in spellings], np.int32)
    lengths = np.array([len(sentence.tokens) for sentence in sentences])
    predicates = lengths.cumsum() - lengths + [sentence.predicate for sentence in sentences]
    features = feature_rows(list(spellings), buckets)[tokens]
    if hints := [hint for sentence in sentences for hint in sentence.hints]:
        features = np.hstack([features, hint_rows(hints, buckets)])
    return EncodedSentences(
        words[tokens],
        features,
        np.repeat(np.arange(len(sentences)), lengths),
        np.repeat(predicates, lengths) - np.arange(len(tokens)),
    )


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


class TaggedText:
    """A text of several sentences, tagged on demand. Its spans have offsets in the text."""

    def __init__(self, tagger: Tagger, text: str, tokens: Sequence[TextToken]) -> None:
        self._tagger, self._text, self._tokens = tagger, text, tokens
        self._sentences = list(sentence_slices(text, tokens))

    def tags(self, task: str) -> list[str]:
        tagged = self._tagger.tag(task, map(self._sentence, self._sentences))
        return [tag for tags in tagged for tag in tags]

    def mentions(self, task: str) -> list[Mention]:
        return [self._mention(span) for span in find_spans(self.tags(task))]

    def tags_or_mentions(self, task: str) -> list[str] | list[Mention]:
        """Return mentions for a task of spans, and else a tag for each token."""
        return self.mentions(task) if marks_spans(self._tagger.tags[task]) else self.tags(task)

    def frames(self, predicates: Collection[int] | None = None) -> list[Frame]:
        """Find the roles of the predicates at these positions, or else of those detected."""
        if predicates is None:
            predicates = [at for at, tag in enumerate(self.tags(PREDICATES)) if tag != OUTSIDE]
        asked = [
            (part, at)
            for at in sorted(set(predicates))
            for part in self._sentences
            if part.start <= at < part.stop
        ]
        self._check_cost([part for part, _ in asked])
        tagged = self._tagger.tag(ROLES, (self._sentence(p, at - p.start) for p, at in asked))
        return [self._frame(*place, tags) for place, tags in zip(asked, tagged, strict=True)]

    def _check_cost(self, sentences: Sequence[slice]) -> None:
        """Refuse a text whose predicates would need too many tokens to be tagged."""
        most = max(_MAX_PASSES_PER_TOKEN * len(self._tokens), _MIN_TOKEN_BUDGET)
        if (needed := sum(part.stop - part.start for part in sentences)) > most:
            raise InvalidInputError(
                f"Roles for {len(sentences):,} predicates would read {needed:,} tokens, and the "
                f"limit is {most:,}. End the sentences sooner, or leave `roles` out of `tasks`.",
                code="too_long",
            )

    def _sentence(self, part: slice, predicate: int = 0) -> Sentence:
        return Sentence(tuple(token.text for token in self._tokens[part]), (), predicate)

    def _frame(self, part: slice, predicate: int, tags: Sequence[str]) -> Frame:
        """Build a predicate's frame. The predicate includes its particle, as in `picked up`."""
        spans = find_spans([OUTSIDE] * part.start + list(tags))
        verbs = [span for span in spans if span.label == PREDICATE_LABEL]
        alone = Span(PREDICATE_LABEL, predicate, predicate + 1)
        verb = next((span for span in verbs if span.start <= predicate < span.end), alone)
        return Frame(self._mention(verb), [self._mention(s) for s in spans if s not in verbs])

    def _mention(self, span: Span) -> Mention:
        start, end = self._tokens[span.start].start, self._tokens[span.end - 1].end
        return Mention(span.label, self._text[start:end], start, end, span.start, span.end)


def score_tasks(tagger: Tagger, tasks: Mapping[str, Sequence[Sentence]]) -> dict[str, Metrics]:
    """Score each of the tasks that the tagger has: F1 of whole spans, or else token accuracy."""
    return {
        task: {"sentences": len(sentences), **_score(tagger, task, sentences)}
        for task, sentences in tasks.items()
        if task in tagger.tags
    }


def primary_metric(metrics: Metrics) -> float:
    """Return a task's F1, or else its accuracy."""
    return metrics["f1"] if "f1" in metrics else metrics["accuracy"]


def _score(tagger: Tagger, task: str, sentences: Sequence[Sentence]) -> Metrics:
    answers = zip(sentences, tagger.tag(task, sentences), strict=True)
    if not marks_spans(tagger.tags[task]):
        hits = [a == b for each, tags in answers for a, b in zip(each.tags, tags, strict=True)]
        return {"accuracy": _share(sum(hits), len(hits))}
    counts: Counter[str] = Counter()
    for sentence, tags in answers:
        true, found = _spans(task, sentence.tags), _spans(task, tags)
        counts.update(true=len(true), found=len(found), right=len(true & found))
    return {
        "precision": _share(counts["right"], counts["found"]),
        "recall": _share(counts["right"], counts["true"]),
        "f1": _share(2 * counts["right"], counts["found"] + counts["true"]),
    }


def _spans(task: str, tags: Sequence[str]) -> set[Span]:
    """Collect the spans to score.

    Roles are scored with the predicate given, so finding it earns nothing.
    """
    return {span for span in find_spans(tags) if (task, span.label) != (ROLES, PREDICATE_LABEL)}


def _share(part: int, whole: int) -> float:
    return round(part / max(whole, 1), 4)
