"""Spark's candidates come from blocks. These hold them to the index, with no Spark."""

from collections import defaultdict
from functools import reduce

import pytest

from models.product import Listing, Product
from models.retrieval import index
from models.retrieval.blocks import (
    Block,
    assign_blocks,
    plan_search,
    prune_block_hits,
    query_terms,
    top_block_hits,
)
from models.retrieval.index import QueryTerm, build_retriever
from tests.support.market import skewed_products

K = 5


def from_blocks(catalogue, queries, partners=()):
    filed = [assign_blocks(f"{number:02}", each) for number, each in enumerate(catalogue)]
    cards, size = defaultdict(list), len(catalogue) + 1
    for card, terms in filed:
        for term in terms:
            cards[term].append(card)
    mean_length = sum(len(card.terms) for card, _ in filed) / size
    for query in queries:
        sought = query_terms(query, partners).items()
        search = plan_search(
            [QueryTerm(len(cards[t]), t, w) for t, w in sought if cards[t]], size, K
        )
        blocks = (Block(term, cards[term], mean_length) for term in search.blocks)
        nearest = (block.nearest(search.weights, K) for block in blocks)
        found = reduce(lambda some, more: prune_block_hits(some + more, K), nearest)
        yield {each.id: each.relevance for each in top_block_hits(found, K)}


def from_index(catalogue, queries, partners=()):
    shelf = build_retriever(Listing(f"{number:02}", each) for number, each in enumerate(catalogue))
    return [shelf.snapshot.nearest(query, K, partners=partners) for query in queries]


@pytest.mark.parametrize("budget", [4000, 100])
def test_blocks_find_what_the_index_finds_with_the_same_scores(budget, monkeypatch):
    monkeypatch.setattr(index, "POSTINGS_BUDGET", budget)
    tables = skewed_products(80, seed=1), skewed_products(8, seed=2)
    for ours, theirs in zip(from_blocks(*tables), from_index(*tables), strict=True):
        assert list(ours) == list(theirs)
        assert ours == pytest.approx(theirs, rel=1e-4)


def test_barcodes_and_partners_come_first_whatever_their_names():
    barcode = ("4006381333931",)
    catalogue = [Product("blue pen"), Product("zzz", gtins=barcode), Product("yyy")]
    (found,) = from_blocks(catalogue, [Product("blue pen", gtins=barcode)], [Product("YYY")])
    assert list(found) == ["01", "02", "00"]


@pytest.mark.parametrize(("name", "last"), [("blue pen", ["06"]), ("red pen", [])])
def test_if_barcodes_take_every_place_the_best_by_its_terms_follows(name, last):
    barcode = ("4006381333931",)
    catalogue = [*[Product("red pen", gtins=barcode)] * 6, Product("blue pen"), Product("pen")]
    tables = catalogue, [Product(name, gtins=barcode)]
    (found,) = from_blocks(*tables)
    assert list(found) == list(from_index(*tables)[0]) == ["00", "01", "02", "03", "04", *last]


def test_a_name_whose_rare_terms_lead_nowhere_is_sought_by_a_common_one(monkeypatch):
    monkeypatch.setattr(index, "POSTINGS_BUDGET", 8)
    catalogue = [Product("qqqq wwww pen"), *[Product("pen")] * 10]
    (found,) = from_blocks(catalogue, catalogue[:1])
    assert (
        list(found)
        == list(from_index(catalogue, catalogue[:1])[0])
        == ["00", "01", "02", "03", "04"]
    )
