"""Matching words softly, with no knowledge of their language."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.context.batch import BatchContext
from models.context.comparison import MATCHED, CandidateBatch, CorpusStatistics, RetrievalResult
from models.context.habits import CatalogueParameters
from models.context.words import sketch_product
from models.product import Listing, Product
from tests.support.resolving import listings, make_resolver


def compare(offer, found):
    search = RetrievalResult(offer, [(listing, 1.0) for listing in found])
    statistics = CorpusStatistics(100, lambda _: 1)
    return CandidateBatch(
        [search], lambda each: sketch_product(each, lambda same: same), statistics
    )


def strength(word, name):
    [offer, candidate] = listings(word, name)
    return compare(offer, [candidate]).offers.match[0, 0, 0]


@pytest.mark.parametrize(
    ("word", "name"),
    [
        ("cokol", "cokolada"),
        ("cklda", "cokolada"),
        ("cokolade", "cokolada"),
        ("kokolada", "cokolada"),
        ("lada", "cokolada"),
        ("cokolada", "coko lada"),
        ("шокол", "шоколад"),
        ("500", "0.5"),
        ("KT1100", "KT1100B"),
        ("451103316", "0451103316"),
    ],
)
def test_a_word_that_is_cut_short_misspelt_or_run_together_matches_in_part(word, name):
    assert MATCHED < strength(word, name) < 1


@pytest.mark.parametrize(
    ("word", "name"), [("Čokolada", "COKOLADA"), ("0.5 l", "500 ml"), ("blk", "black")]
)
def test_another_spelling_of_one_word_matches_in_full(word, name):
    assert strength(word, name) == 1


@pytest.mark.parametrize(
    ("word", "name"),
    [
        ("jagoda", "noisette"),
        ("100 g", "200 g"),
        ("100 g", "100 kg"),
        ("KT1100B", "KT1200B"),
        ("KT1100", "KT11005"),
        ("KT11005", "KT1100"),
        ("12-8807", "212-8807"),
    ],
)
def test_other_words_amounts_and_codes_do_not_match(word, name):
    assert strength(word, name) < MATCHED


def test_a_nearer_spelling_matches_better():
    whole, start, letters, initial = (
        strength(w, "cokolada") for w in ("cokolada", "cokol", "ckld", "ck")
    )
    assert whole > start > letters > initial


products = st.builds(
    Product,
    st.text(max_size=30) | st.text("0123456789.,x kgmlé牛奶", max_size=30),
    st.none() | st.text(max_size=8),
    price=st.none() | st.floats(0, 1e15),
    description=st.none() | st.text(max_size=20),
)


@settings(max_examples=60)
@given(products, st.lists(products, max_size=3))
def test_any_products_give_finite_evidence(offer, found):
    comparison = compare(Listing("", offer), [Listing(str(n), p) for n, p in enumerate(found)])
    evidence = make_resolver().model.compute_features(
        BatchContext(comparison, CatalogueParameters(), False)
    )
    assert np.isfinite(evidence[:, comparison.present]).all()


def test_an_offer_has_the_same_evidence_alone_as_among_others():
    """The `4` of a size is counted under the whole size, so it is not the `4` of another name."""
    names = listings(
        "oak board 4", "oak board 4 pine", "oak 4x190", "oak board 4x190 long and wide"
    )
    searches = [RetrievalResult(names[n], [(names[n + 1], 1.0)]) for n in (0, 2)]
    statistics = CorpusStatistics(100, lambda term: 50 // len(term))

    def evidence(searches):
        batch = CandidateBatch(searches, partial(sketch_product, adapt=lambda x: x), statistics)
        context = BatchContext(batch, CatalogueParameters(), False)
        return make_resolver().model.compute_features(context)

    alone = np.concatenate([evidence([search]) for search in searches], axis=1)
    assert evidence(searches) == pytest.approx(alone, abs=1e-5)
