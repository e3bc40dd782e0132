"""Rebuild `products`, the starter vectors of shop words. It needs the `teacher` group.

python -m training.starter.products PRODUCTS_FOLDER --shops SHOPS_FOLDER

Skip-gram vectors know brands and abbreviations, but a rare word meets too few titles to be placed
well. Pretrained encoders know everyday words, and few brands. So a word's vectors from all of them
are joined, and reduced to their principal components.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import typer

from models.language.settings import SkipgramSettings
from models.language.words import MARKERS, plain_words
from models.names.knowledge import product_types
from models.names.lexicon import lexicon
from models.store.starters import STARTER_FOLDER
from models.vectors import unit_vectors
from models.version import EmbeddingTable, Floats, TrainedModel
from training.language.train import train_on_text
from training.starter.command import (
    Folder,
    Output,
    Shops,
    print_to_stderr,
    with_rounded_table,
    write_starter,
)
from training.starter.data import all_product_names

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "sentence-transformers/all-mpnet-base-v2"
# Each source's weight in a cosine. With more of the multilingual teacher, a word's translations
# crowd out its other neighbours.
TITLES_WEIGHT, TEACHER_WEIGHTS = 0.5, {MULTILINGUAL: 0.25, ENGLISH: 1.0}
# A word of this many titles is placed half by them, and half as the teachers' vectors predict.
EVEN_COUNT = 10

SKIPGRAM = SkipgramSettings(max_words=42_000, epochs=12, sample=1e-4, window=6, subwords=True)
DIMENSIONS, ROUNDING_STEPS = 112, 4

_WORDS_AT_ONCE = 256


def rebuild(products: Folder, shops: Shops = None, output: Output = STARTER_FOLDER) -> None:
    """Train the starter vectors of shop words on public data."""
    from simplemma import is_known

    names = all_product_names(products, shops)
    counts = Counter(word for name in names for word in name.split())
    model = train_on_text("skipgram", names, SKIPGRAM, on_epoch=print_to_stderr)
    repeated = [word for word, count in counts.most_common() if count > 1]
    plain = (word for word in [*repeated, *_listed_words()] if word.isascii() and word.isalpha())
    english = list(dict.fromkeys(word for word in plain if is_known(word, "en")))
    words = list(dict.fromkeys([*model.table.words[len(MARKERS) :], *english, *_listed_words()]))
    teachers = {MULTILINGUAL: encode(MULTILINGUAL, words), ENGLISH: encode(ENGLISH, english)}
    taught = with_teachers(model, words, teachers, counts)
    write_starter(with_rounded_table(taught, ROUNDING_STEPS), output, "products")


def _listed_words() -> list[str]:
    """List the single words of the matcher's lexicons and types of product."""
    listed = [*lexicon().words, *(noun for nouns in product_types().values() for noun in nouns)]
    return [found[0] for found in map(plain_words, listed) if len(found) == 1]


def encode(teacher: str, words: Sequence[str]) -> EmbeddingTable:
    """Give a teacher's vector of each word: the mean of its last layer."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokeniser, encoder = AutoTokenizer.from_pretrained(teacher), AutoModel.from_pretrained(teacher)
    pieces = tokeniser(list(words))["input_ids"]
    lengths = np.array(list(map(len, pieces)))
    vectors = np.empty((len(words), encoder.config.hidden_size), np.float32)
    for length in np.unique(lengths):  # Words of one length need no padding.
        rows = np.flatnonzero(lengths == length)
        for batch in np.array_split(rows, -(-len(rows) // _WORDS_AT_ONCE)):
            with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
                states = encoder(torch.tensor([pieces[row] for row in batch])).last_hidden_state
            vectors[batch] = states.float().mean(dim=1).numpy()
    return EmbeddingTable(tuple(words), vectors)


def with_teachers(
    model: TrainedModel,
    words: Sequence[str],
    teachers: dict[str, EmbeddingTable],
    counts: Counter[str],
) -> TrainedModel:
    """Join a skip-gram model's vectors to the teachers'. `words` start with the model's own."""
    taught = np.hstack(
        [_aligned(table, words) * TEACHER_WEIGHTS[name] ** 0.5 for name, table in teachers.items()]
    )
    own = _centred(model.table.vectors[len(MARKERS) :])
    learnt = unit_vectors(taught @ _ridge_regression(taught[: len(own)], own))
    seen = np.array([[counts[word]] for word in words[: len(own)]])
    learnt[: len(own)] += (own - learnt[: len(own)]) * seen / (seen + EVEN_COUNT)
    joined = np.hstack([unit_vectors(learnt) * TITLES_WEIGHT**0.5, taught])
    axes = np.linalg.eigh(joined.T @ joined).eigenvectors[:, ::-1][:, :DIMENSIONS]
    vectors = np.pad(unit_vectors(joined @ axes), [(len(MARKERS), 0), (0, 0)])
    return replace(
        model,
        table=EmbeddingTable((*MARKERS, *words), vectors),
        settings=model.settings | {"teachers": list(teachers)},
        metrics={"words": len(words), "tokens": model.metrics["tokens"]},
    )


def _aligned(table: EmbeddingTable, words: Sequence[str]) -> Floats:
    """Give the table's centred vector for each word, and zeros for one that it lacks."""
    rows = {word: row for row, word in enumerate(table.words)}
    padded = np.pad(_centred(table.vectors), [(0, 1), (0, 0)])
    return padded[[rows.get(word, -1) for word in words]]


def _centred(vectors: Floats) -> Floats:
    directions = unit_vectors(vectors.astype(np.float32))
    return unit_vectors(directions - directions.mean(axis=0))


def _ridge_regression(inputs: Floats, targets: Floats) -> Floats:
    penalty = np.eye(inputs.shape[1], dtype=inputs.dtype)
    return np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ targets)


if __name__ == "__main__":
    typer.run(rebuild)
