"""A trained tagger: from sentences to their tags."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from models.errors import InvalidInputError
from models.files.problems import quoted
from models.language.words import UNKNOWN
from models.tagger.features import feature_rows, word_of
from models.tagger.network import Encoded, Network, head_of
from models.tagger.spans import may_follow
from models.tagger.tasks import PREDICATES, ROLES, Sentence
from models.tagger.tokens import token_texts
from models.tagger.viterbi import Decoder
from models.vectors import WordVectors
from models.version import TrainedModel

_SENTENCES_AT_ONCE = 32


class Tagger:
    """`tags` lists each task's tags, in the order of its head's outputs."""

    def __init__(self, trained: TrainedModel) -> None:
        self.tags: dict[str, list[str]] = dict(trained.settings["tags"])
        self.tasks = [task for task in self.tags if task != PREDICATES]
        self.vectors = WordVectors(trained.table, lambda text: [*map(word_of, token_texts(text))])
        self._rows = {word: row for row, word in enumerate(trained.table.words)}
        self._network = Network(trained)
        self._decoders = {task: self._decoder(task) for task in self.tags}
        # Arrays that do not fit together fail here, and not in a request.
        for task in {*self.tags, PREDICATES} if ROLES in self.tags else self.tags:
            next(self.tag(task, [Sentence(("Try", "this"), ())]))

    def tag(self, task: str, sentences: Iterable[Sentence]) -> Iterator[tuple[str, ...]]:
        """The best tags for each sentence, whose own tags are not read."""
        tags, decoder, remaining = self.tags[task], self._decoders[task], iter(sentences)
        while some := list(islice(remaining, _SENTENCES_AT_ONCE)):
            text = encode(some, self._rows, len(self._network.weights["features"]))
            ends = np.cumsum([len(sentence.tokens) for sentence in some])
            for scores in np.split(self._network.scores(task, text), ends[:-1]):
                yield tuple(tags[number] for number in decoder.best_path(scores))

    def unknown(self, tokens: Iterable[str]) -> list[str]:
        """Those with no row in the table, which are tagged by their spelling and their context."""
        return [token for token in dict.fromkeys(tokens) if word_of(token) not in self._rows]

    def check_tasks(self, tasks: Iterable[str]) -> None:
        if missing := next((task for task in tasks if task not in self.tasks), None):
            raise InvalidInputError(
                f"The model has no task {quoted(missing)}. It has: {', '.join(self.tasks)}.",
                code="unknown_task",
            )

    def _decoder(self, task: str) -> Decoder:
        transitions = head_of(self._network.weights, task)["transitions"]
        return Decoder(transitions, may_follow(self.tags[task]))


def encode(sentences: Sequence[Sentence], rows: Mapping[str, int], buckets: int) -> Encoded:
    """`rows` gives each word's row in the table. Each spelling is read once."""
    spellings: dict[str, int] = {}
    tokens = [spellings.setdefault(t, len(spellings)) for each in sentences for t in each.tokens]
    words = np.array([rows.get(word_of(token), UNKNOWN) for token in spellings], np.int32)
    lengths = np.array([len(sentence.tokens) for sentence in sentences])
    predicates = lengths.cumsum() - lengths + [sentence.predicate for sentence in sentences]
    return Encoded(
        words[tokens],
        feature_rows(list(spellings), buckets)[tokens],
        np.repeat(np.arange(len(sentences)), lengths),
        np.repeat(predicates, lengths) - np.arange(len(tokens)),
    )
