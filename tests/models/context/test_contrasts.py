"""A shop's own variants stay apart, however alike their names."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.context.habits import Contrasts
from models.context.minimal_pairs import contrasts_among
from models.context.profile import decode_profile, encode_profile
from models.product import Listing, Product
from models.resolution.clusters import cluster_listings
from models.resolution.rendering import report_summary_lines
from models.resolution.report import report_clusters
from tests.support.grids import GRIDS, grid, item_of
from tests.support.market import make_market
from tests.support.resolving import listings, make_resolver, run_link

BLACK, RED = "Mikina Cedr černá M", "Mikina Cedr červená M"


def rotated(name):
    first, rest = name.upper().split(" ", 1)
    return f"{rest} {first}"


def joined(rows, **options):
    clusters = cluster_listings(rows, make_resolver(**options)).clusters
    return [[each.id for each in cluster] for cluster in clusters if cluster[1:]]


@pytest.mark.parametrize("kind", GRIDS)
@pytest.mark.parametrize("source", ["shop", None])
def test_a_shop_without_duplicates_is_left_alone(kind, source):
    assert joined(grid(kind, source)) == []


@pytest.mark.parametrize("kind", GRIDS)
def test_another_shops_listings_join_their_own_variant(kind):
    theirs = grid(kind, "rival", rotated)[::2]
    clusters = joined(grid(kind, "shop") + theirs)
    assert all(len(set(map(item_of, ids))) == 1 for ids in clusters)
    assert len(clusters) > 0.6 * len(theirs)


@pytest.mark.parametrize("kind", GRIDS)
def test_an_offer_of_a_missing_variant_is_not_linked_to_its_sibling(kind):
    catalogue = Random(0).sample(grid(kind), len(grid(kind)) * 2 // 3)
    links, _ = run_link(grid(kind, "rival", rotated), catalogue)
    accepted = [each for each in links if each.decision == "match"]
    assert all(item_of(each.offer.id) == item_of(each.best.listing.id) for each in accepted)
    assert len(accepted) > 0.6 * len(catalogue)


def verdict_on_black(**options):
    """The verdict on the red sweatshirt, where the catalogue lacks the black one on offer."""
    catalogue = [each for each in grid("alike colours") if each.product.name != BLACK]
    _, run = run_link(grid("alike colours", "rival"), catalogue, **options)
    [hits] = (hits for offer, hits in run.ranked() if offer.product.name == BLACK)
    return next(hit.verdict for hit in hits if hit.listing.product.name == RED)


def test_the_verdict_names_the_words():
    verdict = verdict_on_black(explain=True)
    assert (verdict.match, verdict.reason) == (False, "conflict")
    assert [(c.kind, c.left, c.right) for c in verdict.conflicts] == [
        ("attribute", "cerna", "cervena")
    ]
    assert "differ only in “cerna” against “cervena”" in verdict.evidence[0].detail


def test_ignoring_attributes_turns_contrasts_off():
    assert verdict_on_black(ignore=frozenset(["attribute"])).reason == "score"


def test_labels_disprove_a_contrast():
    labels = [(f"Bunda Cedr černá {size}", f"Bunda Cedr červená {size}", True) for size in "SM"]
    assert verdict_on_black(labels=labels[:1]).reason == "conflict"
    assert verdict_on_black(labels=labels).reason == "score"


def test_a_contrast_that_was_disproved_does_not_come_back_from_elsewhere():
    one, other = np.array([1], np.uint64), np.array([1, 2], np.uint64)
    assert (Contrasts(disproved=one) | Contrasts(other)).keys.tolist() == [2]


def test_a_profile_keeps_its_contrasts_even_if_matches_were_scarce():
    profile = cluster_listings(grid("added word"), make_resolver()).run.resolver.profile
    restored = decode_profile(encode_profile(profile)).for_other_task()
    assert restored.habits.contrasts.keys.tolist() == profile.habits.contrasts.keys.tolist() != []


@pytest.mark.parametrize("marked", ["{} (Copy)", "{} NEW", "DO NOT USE {}", "{} old", "Bosch {}"])
def test_a_note_or_a_known_brand_on_several_duplicates_is_no_contrast(marked):
    names = [each.product.name for each in make_market(30).catalogue]
    rows = listings(*names, *map(marked.format, names[::6]))
    edges = cluster_listings(rows, make_resolver()).edges
    reasons = {frozenset(edge[:2]): edge.reason for edge in edges if edge.is_plausible}
    assert all(reasons[frozenset([name, marked.format(name)])] == "score" for name in names[::6])


def test_offers_that_name_no_source_teach_no_contrast():
    """They may be of several sellers, of whom one adds a word."""
    catalogue = make_market(30).catalogue
    names = [each.product.name for each in catalogue[::6]]
    links, _ = run_link(listings(*names, *(f"{name} boxed" for name in names)), catalogue)
    assert {each.decision for each in links} == {"match"}


def test_the_report_names_what_was_kept_apart():
    report = report_clusters(cluster_listings(grid("added word"), make_resolver()))
    assert report["learnt"]["contrasts"][0] == ["forte", ""]
    assert "Kept apart as variants: with and without 'forte'" in "".join(
        report_summary_lines(report)
    )


def pairs_of(one, other, count=3):
    return [f"{line} Alpina {word}" for line in GOODS[:count] for word in (one, other)]


GOODS = ["Tričko", "Mikina", "Bunda", "Šála"]


@pytest.mark.parametrize(
    ("names", "count"),
    [
        (pairs_of("modrá", "zelená"), 1),
        (pairs_of("modrá", ""), 1),
        (pairs_of("modrá", "zelená", count=2), 0),
        (pairs_of("modrá", "tmavě zelená kostka"), 1),
        (pairs_of("500 ml", ""), 0),
        (pairs_of("genuine", ""), 0),
        (pairs_of("modrá", "") + [f"Hrnek modrá X{number}0{number}" for number in range(20)], 0),
    ],
)
def test_what_makes_a_contrast(names, count):
    assert len(contrasts_among(listings(*names)).keys) == count


def test_names_of_two_sources_are_no_minimal_pair():
    names = pairs_of("modrá", "zelená")
    rows = [Listing(name, Product(name), name.split()[-1]) for name in names]
    assert len(contrasts_among(rows).keys) == 0


@settings(max_examples=25)
@given(st.lists(st.sampled_from(grid("added phrase")), max_size=60), st.randoms())
def test_neither_order_nor_repeats_change_the_contrasts(rows, random):
    again = random.sample(rows * 2, 2 * len(rows))
    assert contrasts_among(rows).keys.tolist() == contrasts_among(again).keys.tolist()
