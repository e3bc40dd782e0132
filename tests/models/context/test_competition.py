import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from models.columns import objects
from models.context.candidates import MAX_LOG_ODDS
from models.context.competition import CLAIMS_KEPT, Claimants, ClaimIndex, Claims


def claims_of(*offers):
    """Make claims of offers that are each (id, source, name's bits, {product: log-odds})."""
    ids, sources, bits, claimed = zip(*offers, strict=True)
    log_odds = np.array([each for own in claimed for each in own.values()], np.float32)
    claimants = Claimants(
        objects(ids),
        objects(sources),
        np.array(bits),
        np.array(bits, np.uint64)[:, None],
        np.array(list(map(len, claimed))),
    )
    return Claims(claimants, objects(id for own in claimed for id in own), log_odds, log_odds)


def competition(first, *others, peers=False):
    """Measure the competition for the first offer's claims."""
    everything = claims_of(first, *others)
    index = ClaimIndex(everything, everything.claimants.id.tolist() if peers else ())
    return index.competition(claims_of(first))


def test_a_claim_meets_the_strongest_rival_of_its_own_source_and_of_any():
    found = competition(
        ("a", "north", 0b0011, {"tea": 1, "jam": 1}),
        ("b", "north", 0b0110, {"tea": 2}),
        ("c", "south", 0b1100, {"tea": 3}),
    )
    assert found.same_source_claim.tolist() == [2, -MAX_LOG_ODDS]
    assert found.other_claim.tolist() == [3, -MAX_LOG_ODDS]


def test_a_copy_of_the_offer_is_its_alias_and_no_rival():
    found = competition(("a", "north", 0b11, {"tea": 1}), ("b", "south", 0b11, {"tea": 4}))
    assert (found.other_claim, found.alias, found.likest_claim) == (-MAX_LOG_ODDS, 1, 4)


def test_a_look_alike_of_the_same_source_is_no_alias():
    found = competition(("a", "north", 0b111, {"tea": 1}), ("b", "north", 0b011, {"tea": 4}))
    assert (found.likest, found.alias) == (0, 0)


def test_peers_give_the_reverse_claim_and_the_best_chain_through_a_third():
    offers = [("a", None, 1, {"b": 1, "c": 3}), ("b", None, 2, {"a": 2, "c": 5})]
    found = competition(*offers, ("c", None, 4, {}), peers=True)
    assert found.reverse.tolist() == [2, -MAX_LOG_ODDS]
    assert found.support.tolist() == [3, -MAX_LOG_ODDS]
    assert np.isnan(competition(*offers).reverse).all()


@given(st.permutations(range(2 * CLAIMS_KEPT)))
def test_the_order_of_equal_claims_does_not_matter(order):
    def measured(numbers):
        rivals = [(f"rival {n}", f"shop {n % 3}", n + 2, {"tea": 2}) for n in numbers]
        return competition(("a", "shop 0", 0b10111, {"tea": 1}), *rivals)

    np.testing.assert_array_equal(measured(order), measured(sorted(order)))
