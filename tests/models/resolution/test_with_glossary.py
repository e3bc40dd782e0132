"""What a glossary does to pair scores, retrieval, context scores and clusters."""

from dataclasses import replace

import pytest

from models.context.profile import Calibration, CatalogueProfile
from models.files.glossary import load_glossary
from models.matching.verdict import MatchOptions
from models.product import Listing, Product
from models.resolution.clusters import cluster_listings
from models.resolution.screening import retrieve_candidates
from models.retrieval.index import build_retriever
from tests.support.market import barcode, unrelated
from tests.support.resolving import listings, make_resolver


def resolver_with(lists, **options):
    resolver = make_resolver(**options)
    matcher = replace(resolver.classifier.matcher, glossary=load_glossary(lists))
    return replace(resolver, classifier=replace(resolver.classifier, matcher=matcher))


def verdict(left, right, ignore=(), **lists):
    pair = tuple(each if isinstance(each, Product) else Product(each) for each in (left, right))
    options = MatchOptions(frozenset(ignore), explain=True)
    return resolver_with(lists).classifier.matcher.predict([pair], options)[0]


def search(product, catalogue, resolver):
    retriever = build_retriever(catalogue)
    bound = resolver.with_retriever(retriever)
    return bound.answers(retrieve_candidates([Listing("", product)], retriever, bound.classifier))[
        0
    ]


def test_synonyms_and_noise_make_a_match_and_are_credited_for_it():
    names = "Oslo Zorbel grey Megadeal", "Oslo Quenby grey"
    found = verdict(*names, same=[["zorbel", "quenby"]], noise=["megadeal"])
    assert not verdict(*names).match and found.score == 1
    assert {each.detail for each in found.evidence if each.weight > 0} >= {
        "By the glossary, “zorbel” is “quenby”.",
        "By the glossary, “megadeal” is noise.",
    }


def test_an_entry_outranks_the_lexicon_both_ways():
    same = [["grey", "silver"]]
    assert verdict("Oslo lamp grey", "Oslo lamp silver").reason == "conflict"
    for colour in ("silver", "gray", "grau"):
        assert verdict("Oslo lamp grey", f"Oslo lamp {colour}", same=same).score == 1
    assert verdict("Oslo lamp grey", "Oslo lamp gray").match
    found = verdict("Oslo lamp grey", "Oslo lamp gray", ["attribute"], different=[["gray", "grey"]])
    assert (found.decision, found.reason) == ("no_match", "conflict")
    assert [(each.left, each.right) for each in found.conflicts] == [("grey", "gray")]
    assert [each.name for each in found.evidence] == ["glossary_different"]


def test_a_synonym_of_a_known_word_conflicts_as_that_does():
    same = [["obsidiana", "black"], ["magnum", "1.5 l"]]
    assert verdict("Lamp obsidiana", "Lamp white", same=same).conflicts[0].kind == "colour"
    assert verdict("Rioja magnum", "Rioja 750 ml", same=same).conflicts[0].kind == "quantity"
    assert verdict("Rioja magnum", "Rioja 1500 ml", same=same).match


def test_a_pair_without_its_words_is_judged_as_before():
    names = "Apple iPhone 5 Black", "i Phone Five 16GB Blk"
    assert verdict(*names, same=[["a1", "b1"]], different=[["c", "d"]]) == verdict(*names)


@pytest.mark.parametrize(("query", "stored"), [("Zorb", "Quen Velt"), ("quen velt", "Zorb")])
def test_a_synonym_is_retrieved_whichever_side_has_it(query, stored):
    catalogue = [*listings(stored), *unrelated(150)]
    plain = search(Product(query), catalogue, make_resolver())
    assert stored not in [hit.listing.id for hit in plain.hits]
    found = search(Product(query), catalogue, resolver_with({"same": [["zorb", "quen velt"]]}))
    assert (found.decision, found.best.listing.product.name) == ("match", stored)


def test_a_label_or_a_shared_barcode_outranks_the_glossary():
    lists, names = {"different": [["zorb", "quen"]]}, ("Oslo lamp zorb", "Oslo lamp quen")
    labelled = resolver_with(lists, labels=[(*names, True)])
    assert search(Product(names[0]), listings(names[1]), labelled).decision == "match"
    offer, stored = (Product(name, gtins=(barcode(1),)) for name in names)
    assert search(offer, [Listing("1", stored)], resolver_with(lists)).decision == "match"


def test_nothing_that_a_catalogue_learns_waives_a_difference():
    profile = CatalogueProfile(calibration=Calibration(tolerated=("attribute", "brand")))
    resolver = replace(resolver_with({"different": [["zorb", "quen"]]}), profile=profile)
    offer, stored = (Product("Oslo desk lamp 40 W", brand) for brand in ("Zorb", "Quen"))
    best = search(offer, [Listing("1", stored), *unrelated(150)], resolver).hits[0]
    assert (best.listing.id, best.verdict.reason) == ("1", "conflict")


def test_a_listing_that_says_neither_phrase_does_not_join_the_two():
    names = ["Oslo desk lamp grey 40 W", "Oslo desk lamp gray 40 W", "Oslo desk lamp grau 40 W"]

    def together(lists):
        clusters = cluster_listings(listings(*names), resolver_with(lists)).clusters
        return any({*names[:2]} <= {each.id for each in cluster} for cluster in clusters)

    assert together({}) and not together({"different": [["grey", "gray"]]})
