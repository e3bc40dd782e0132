import numpy as np
import pytest

from models.errors import NotFoundError
from models.vectors import SubwordVectors, WordVectors
from models.version import EmbeddingTable

ROWS = {
    "man": [1, 0, 0],
    "king": [1, 1, 0],
    "woman": [0, 0, 1],
    "queen": [0, 1, 1],
    "blank": [0, 0, 0],
}
TABLE = EmbeddingTable(tuple(ROWS), np.array(list(ROWS.values()), np.float16))


def tokenise(text):
    return text.lower().replace("í", "i").split()


VECTORS = WordVectors(TABLE, tokenise)


def test_neighbours_are_ranked_and_leave_out_the_word():
    found = VECTORS.neighbours("Kíng", k=100)
    assert [neighbour.word for neighbour in found] == ["man", "queen", "woman", "blank"]
    assert found[0].similarity == pytest.approx(0.5**0.5)


def test_an_analogy_leaves_out_its_own_words():
    assert [found.word for found in VECTORS.analogy("man", "king", "woman", k=1)] == ["queen"]


def test_a_vector_of_zeros_is_similar_to_nothing():
    assert VECTORS.similarity("blank", "man") == 0


@pytest.mark.parametrize("word", ["prince", "man king", ""])
def test_only_a_word_of_the_table_has_neighbours(word):
    with pytest.raises(NotFoundError, match="no vector"):
        VECTORS.neighbours(word)


def test_embedding_averages_known_words_and_reports_the_rest():
    mixed, empty = VECTORS.embed(["Man woman prince prince", ""])
    assert (mixed.vector.tolist(), mixed.unknown) == ([0.5, 0, 0.5], ("prince",))
    assert (empty.vector.tolist(), empty.unknown) == ([0, 0, 0], ())


def test_composed_vectors_serve_embedding_alone():
    def compose(words):
        return np.array([[0, float(word.startswith("king")), 0] for word in words])

    vectors = WordVectors(TABLE, tokenise, compose)
    (embedding,) = vectors.embed(["man kingly prince"])
    assert (embedding.vector.tolist(), embedding.unknown) == ([0.5, 0.5, 0], ("prince",))
    with pytest.raises(NotFoundError):
        vectors.similarity("kingly", "king")


SUBWORDS = SubwordVectors(TABLE, tokenise)


@pytest.mark.parametrize(
    ("typed", "meant"), [("Queens", "queen"), ("kingg", "king"), ("q", "queen")]
)
def test_sub_word_units_place_an_unknown_word(typed, meant):
    assert SUBWORDS.neighbours(typed, k=1)[0].word == meant
    assert SUBWORDS.similarity(typed, meant) == pytest.approx(1, abs=0.01)
    assert SUBWORDS.embed([typed])[0].unknown == ()


def test_sub_word_units_leave_known_words_as_they_are():
    assert SUBWORDS.neighbours("king") == VECTORS.neighbours("king")


def test_a_phrase_is_the_mean_of_its_words_which_are_not_its_neighbours():
    assert [each.word for each in SUBWORDS.neighbours("king woman")] == ["queen", "man", "blank"]


def test_a_phrase_of_every_word_has_no_neighbours():
    assert SUBWORDS.neighbours(" ".join(ROWS)) == []


@pytest.mark.parametrize("word", ["壶", "", " "])
def test_a_word_with_no_known_letter_has_no_vector(word):
    with pytest.raises(NotFoundError):
        SUBWORDS.neighbours(word)
