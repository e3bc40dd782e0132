"""The starter translation: how its tables are made, and what it answers to a shop's words."""

import numpy as np
import pytest

from benchmarks.translation import shop_nouns
from models.store.starters import read_starter
from models.translation import Translator, l2_normalise
from models.version import EmbeddingTable
from training.starter.bilingual import fit_to_sentences
from training.starter.translation import read_shop_words, with_translations

SPANISH = EmbeddingTable(("el", "gato", "perro", "can"), np.eye(4, dtype=np.float32))
# `cat` starts where `dog` belongs.
ENGLISH = EmbeddingTable(("the", "cat", "dog", "hound"), SPANISH.vectors[[0, 2, 2, 3]])


def ranked(table, word):
    cosines = SPANISH.vectors @ l2_normalise(table.vectors[table.words.index(word)])
    return [SPANISH.words[row] for row in np.argsort(-cosines)]


def test_sentences_correct_their_words_and_leave_the_others():
    sentences = [(["the", "cat"], ["el", "gato"]), (["the", "dog"], ["el", "perro"])] * 30
    unknown = [(["the", "hound"], ["el", "sabueso"])] * 30
    fitted = fit_to_sentences(ENGLISH, SPANISH, sentences + unknown)
    assert [ranked(fitted, word)[0] for word in ("the", "cat", "dog")] == ["el", "gato", "perro"]
    assert np.array_equal(fitted.vectors[3], ENGLISH.vectors[3])


def test_a_listed_word_gets_its_translations_in_their_order():
    moved = with_translations(ENGLISH, SPANISH, {"cat": ["gato", "can"]})
    assert ranked(moved, "cat")[:2] == ["gato", "can"]


def test_the_benchmarks_nouns_are_in_no_training_dictionary():
    listed = read_shop_words()
    english, spanish = ({*side} for side in zip(*shop_nouns(), strict=True))
    assert len(english) == 100
    assert english.isdisjoint({*listed, *(word.removesuffix("s") for word in listed)})
    assert spanish.isdisjoint(set().union(*listed.values()))


@pytest.fixture(scope="module")
def starter():
    return Translator(read_starter("translation"))


def test_the_starter_gives_each_shop_word_a_listed_translation(starter):
    listed = read_shop_words()
    answers = starter.translate(list(listed), 1)
    assert [a.word for a in answers if a.candidates[0].word not in listed[a.word]] == []


def test_the_starter_offers_no_obscenity(starter):
    assert {"cabrón", "coño", "mierda", "puta"}.isdisjoint(starter.targets.table.words)
