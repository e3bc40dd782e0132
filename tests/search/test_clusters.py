from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from models.listing import Listing
from models.product import Product
from models.search.clusters.dedupe import cluster_listings
from models.search.clusters.linkage import Linkage
from models.search.clusters.naming import lasting_label, representative_name
from tests.search.judges import TableJudge, listings

A, B, C, D, E = NAMES = [f"tv {letter * 2}" for letter in "abcde"]


def cluster(table, items=None, default=0.0, **options):
    linkage = Linkage(TableJudge(table, default), **options)
    groups = cluster_listings(items or listings(A, B, C), linkage)
    return sorted(sorted(listing.id for listing in group) for group in groups)


def test_a_vague_title_does_not_chain_two_that_conflict():
    assert cluster({(A, B): 0.99, (B, C): 0.98, (A, C): "conflict"}) == [[A, B], [C]]


def test_one_conflict_binds_however_high_the_average():
    table = {(A, E): "conflict", **dict.fromkeys(combinations([A, B, C, D], 2), 1.0)}
    assert cluster(table, listings(*NAMES), default=0.99) == [[A, B, C, D], [E]]


def test_one_good_pair_does_not_join_groups_that_differ():
    assert cluster({(A, B): 0.99, (B, C): 0.9, (A, C): 0.01}) == [[A, B], [C]]
    assert cluster({(A, B): 0.99, (B, C): 0.99, (A, C): 0.45}) == [[A, B, C]]


def test_corrections_outrank_scores_and_conflicts():
    assert cluster({(A, B): "same", (B, C): "same", (A, C): "conflict"}) == [[A, B, C]]
    assert cluster({(A, B): 0.99, (B, C): "same", (A, C): "different"}) == [[A], [B, C]]
    assert cluster({(A, "zzz"): "same"}, listings(A, "zzz")) == [[A, "zzz"]]


def test_many_copies_of_a_name_still_meet_its_other_spelling():
    copies = [Listing(f"{name}{n}", Product(name)) for name in (A, B) for n in range(40)]
    assert len(cluster({(A, B): 0.9}, copies)) == 1


def test_one_per_source_parts_even_identical_names():
    items = [Listing(id, Product(A), id[0]) for id in ("a1", "a2", "b1")]
    assert cluster({}, items) == [["a1", "a2", "b1"]]
    assert cluster({}, items, one_per_source=True) == [["a1", "b1"], ["a2"]]


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from([0.1, 0.7, 0.99, "conflict"]), min_size=10, max_size=10),
    st.permutations(NAMES),
)
def test_clusters_hold_no_conflict_and_ignore_the_order_of_rows(values, shuffled):
    table = dict(zip(combinations(NAMES, 2), values, strict=True))
    groups = cluster(table, listings(*shuffled))
    assert groups == cluster(table, listings(*NAMES))
    assert sorted(name for group in groups for name in group) == NAMES
    assert "conflict" not in {table[pair] for group in groups for pair in combinations(group, 2)}


def test_the_representative_name_is_complete_and_free_of_noise():
    names = ["Acme kettle", "Acme K1 kettle 1.7 l", "WOW Acme K1 kettle 1.7 l bargain", "K1 1.7 l"]
    assert representative_name(listings(*names)) == "Acme K1 kettle 1.7 l"


def test_the_label_is_the_lowest_id_as_people_count():
    assert lasting_label(listings("10", "9", "11")) == "9"
