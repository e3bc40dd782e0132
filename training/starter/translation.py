"""Rebuild the starter translation. It needs the `teacher` group of packages.

python -m training.starter.translation PRODUCTS_FOLDER TEXT_FOLDER
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from models.store.starters import STARTER_FOLDER
from models.translation import csls_hubness, join_tables, l2_normalise
from models.version import EmbeddingTable, TrainedModel
from training.starter.bilingual import (
    OBSCENE,
    choose_words,
    encode_words,
    fit_to_sentences,
    frequent_words,
    reduce_together,
    with_lemmas,
)
from training.starter.command import Folder, Output, with_rounded_table, write_starter
from training.starter.data import read_tatoeba, read_titles
from training.translation import measure_held_out

# A word of this many sentences, or of this many titles, is in the tables.
FEWEST_SENTENCES, FEWEST_TITLES = 5, 3
ROUNDING_STEPS = 5
# Beside a listed word's first translation, the weights of its others, its own vector and its rival.
OTHER_WEIGHT, OWN_WEIGHT, RIVAL_WEIGHT = 0.5, 0.2, 0.3


def rebuild(products: Folder, text: Folder, output: Output = STARTER_FOLDER) -> None:
    """Build the starter translation, English to Spanish.

    The shop words choose the cut for poor translations while the model is still without them.
    """
    shop_words = read_shop_words()
    english, spanish = bilingual_tables(products, text, shop_words)
    pairs = [(word, each) for word, translations in shop_words.items() for each in translations]
    metrics, cut = measure_held_out(_model(english, spanish), pairs)
    model = _model(with_translations(english, spanish, shop_words), spanish)
    write_starter(replace(model, arrays=model.arrays | cut, metrics=metrics), output)


def read_shop_words() -> dict[str, list[str]]:
    """Read the list of shop words, each with its Spanish words, the usual one first."""
    lines = Path(__file__).with_name("shop_words.tsv").read_text(encoding="utf-8").splitlines()
    rows = (line.split() for line in lines if line and not line.startswith("#"))
    return {word: translations for word, *translations in rows}


def bilingual_tables(
    products: Path, text: Path, shop_words: dict[str, list[str]]
) -> tuple[EmbeddingTable, EmbeddingTable]:
    """Choose both languages' words, and place them by the encoder and by Tatoeba's sentences."""
    ours, theirs = zip(*read_tatoeba(text), strict=True)
    in_titles = frequent_words((each.name for each in read_titles(products)), FEWEST_TITLES)
    english = choose_words("en", frequent_words(ours, FEWEST_SENTENCES) | {*shop_words}, in_titles)
    needed = frequent_words(theirs, FEWEST_SENTENCES).union(*shop_words.values())
    spanish = [word for word in choose_words("es", needed, set()) if not OBSCENE.fullmatch(word)]
    vectors = reduce_together(encode_words(english, "en"), encode_words(spanish, "es"))
    source, target = map(EmbeddingTable, (tuple(english), tuple(spanish)), vectors)
    sentences = zip(with_lemmas(ours, "en"), with_lemmas(theirs, "es"), strict=True)
    return fit_to_sentences(source, target, sentences), target


def with_translations(
    source: EmbeddingTable, target: EmbeddingTable, listed: dict[str, list[str]]
) -> EmbeddingTable:
    """Move each listed word to its translations, and away from the nearest word that is not one."""
    vectors = source.vectors.copy()
    for word, translations in listed.items():
        row, rows = source.words.index(word), list(map(target.words.index, translations))
        first, *others = target.vectors[rows]
        others_mean = sum(others) / max(len(others), 1)
        moved = first + OTHER_WEIGHT * others_mean + OWN_WEIGHT * vectors[row]
        cosines = target.vectors @ moved
        cosines[rows] = -np.inf
        vectors[row] = moved - RIVAL_WEIGHT * target.vectors[cosines.argmax()]
    return EmbeddingTable(source.words, l2_normalise(vectors))


def _model(source: EmbeddingTable, target: EmbeddingTable) -> TrainedModel:
    """The tables share one space already, so the map is the identity."""
    arrays = {
        "map": np.eye(source.vectors.shape[1], dtype=np.float16),
        "crowding": csls_hubness(target.vectors, source.vectors).astype(np.float16),
    }
    model = TrainedModel("translation", {}, join_tables(source, target), arrays)
    return with_rounded_table(model, ROUNDING_STEPS)


if __name__ == "__main__":
    typer.run(rebuild)
