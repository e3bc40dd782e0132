import pytest

from models.product import Listing, Product
from models.resolution.screening import retrieve_candidates
from models.retrieval.index import build_retriever
from tests.support.market import MARKUP, NOISE_WORD, make_market
from tests.support.resolving import outcomes, run_link

CHOCOLATES = [
    Listing(id, Product(name, "Milka", price=price), "ours")
    for id, name, price in [
        ("small", "Milka Oreo chocolate 100 g", 1.0),
        ("large", "Milka Oreo chocolate 200 g", 2.0),
        ("nutty", "Milka Noisette chocolate 100 g", 1.0),
    ]
]


@pytest.fixture(scope="module")
def market():
    catalogue, offers = make_market(60)
    return offers, catalogue + CHOCOLATES


@pytest.fixture(scope="module")
def explained(market):
    return run_link(*market, explain=True)


@pytest.fixture(scope="module")
def reasons(market, explained):
    """`reasons(name, id)` gives the weight of each sentence about that product."""
    shelf, resolver = build_retriever(market[1]), explained[1].resolver

    def search(name, id, price=None, brand=None):
        offer = Listing("", Product(name, brand, price=price), "rival")
        [answer] = resolver.answers(retrieve_candidates([offer], shelf, resolver.classifier))
        [verdict] = [hit.verdict for hit in answer.hits if hit.listing.id == id]
        return {each.detail: each.weight for each in verdict.evidence}

    return search


def test_a_size_that_the_offer_leaves_open_is_named(reasons):
    found = reasons("Milka Oreo chocolate", "small")
    assert found["The catalogue also has a 200 g size, and the offer gives none."] < 0


@pytest.mark.parametrize(
    ("factor", "sentence"),
    [
        (3, "Three times the usual price: 3.90 against 1.00."),
        (0.5, "Half the usual price: 0.65 against 1.00."),
    ],
)
def test_an_odd_price_is_named_at_the_level_of_the_offers_shop(reasons, factor, sentence):
    assert reasons("MILKA OREO CHOC 100G BAR", "small", factor * MARKUP)[sentence] < 0


def test_a_word_that_belongs_to_a_sibling_is_named(reasons):
    found = reasons("Milka Noisette chocolate 100 g", "small")
    assert any("noisette" in detail.lower() and weight < 0 for detail, weight in found.items())


def test_the_offers_own_name_is_not_quoted_as_another_products(reasons):
    found = reasons("Milka Oreo chocolate 100 g", "nutty") | reasons(
        CHOCOLATES[0].product.name, "large"
    )
    assert found["Another listing of the catalogue has the offer's very name."] < 0


def test_another_brand_is_named_once(reasons):
    found = reasons("Fenwold Oreo chocolate 100 g", "small", brand="Fenwold")
    assert sum("brand" in detail and weight < 0 for detail, weight in found.items()) == 1


@pytest.mark.parametrize(
    ("name", "effect"),
    [
        ("Milka Oreo chocolate 2 x 100 g", "leaves a doubt"),
        ("Chocolate bars 2 x 100 g by Milka", "rules out a match"),
    ],
)
def test_a_conflict_is_called_a_doubt_only_if_the_pair_goes_to_review(reasons, name, effect):
    [detail] = reasons(name, "small")
    assert detail.startswith(f"The pack count differs, which {effect}")


def test_a_word_that_both_names_have_is_never_quoted_as_a_difference():
    ours = Listing("ours", Product("Coca Cola soda 1 l", "COCA COLA"))
    theirs = Listing("theirs", Product("Coca co.z. bez kof. 1 l", "Coca-Cola"))
    [link], _ = run_link([theirs], [ours], explain=True)
    against = [each.detail for each in link.hits[0].verdict.evidence if each.weight < 0]
    assert against
    assert not any("coca" in detail for detail in against)


def test_what_the_catalogue_taught_is_named(explained):
    details = {e.detail for link in explained[0] if link.best for e in link.best.verdict.evidence}
    assert "In this catalogue, “keks” stands for “biscuits”." in details
    assert f"In this catalogue, matching listings often leave out “{NOISE_WORD}”." in details


def test_explaining_changes_no_answer_and_puts_the_weightiest_first(market, explained):
    assert outcomes(explained[0]) == outcomes(run_link(*market)[0])
    for verdict in (hit.verdict for link in explained[0] for hit in link.hits):
        weights = [abs(each.weight) for each in verdict.evidence]
        assert verdict.reason != "score" or weights == sorted(weights, reverse=True)


def test_no_reason_contradicts_itself_and_their_balance_follows_the_decision(explained):
    verdicts = [hit.verdict for link in explained[0] for hit in link.hits]
    for verdict in (each for each in verdicts if each.reason == "score"):
        for each in verdict.evidence:
            assert not (each.name.startswith("shared") and each.weight < 0)
            assert not (each.name.startswith(("different", "one_sided")) and each.weight > 0)
            assert not (each.detail.startswith("The usual price") and each.weight < 0)
        balance = sum(each.weight for each in verdict.evidence)
        assert verdict.decision == "review" or (balance > 0) == (verdict.decision == "match")
