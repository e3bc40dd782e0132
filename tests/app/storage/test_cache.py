import pytest

from app.storage import corrections as cache
from app.storage.labels import delete_label, find_labels, record_label
from models.product import LabelledPair, Product

pytestmark = pytest.mark.both_databases

TABLE, DESK, PEN = Product("Oak table"), Product("Oak desk"), Product("Bic pen")


@pytest.fixture
def held(client):
    return client.app.state.services.corrections


@pytest.fixture
def label(held, database):
    def add(left, right, match, catalog=None):
        with database.write() as connection:
            return record_label(connection, LabelledPair(left, right, match), catalog)

    return add


@pytest.fixture
def read(monkeypatch):
    """The labels that the cache has fetched."""
    read = []

    def find_and_note(*arguments):
        read.extend(found := find_labels(*arguments))
        return found

    monkeypatch.setattr(cache, "find_labels", find_and_note)
    return read


def test_a_new_label_is_all_that_is_read_and_earlier_copies_stay(held, label, read):
    first, before = label(TABLE, DESK, True), held.get()

    second, _ = label(TABLE, PEN, False), label(DESK, PEN, True, "shop")
    after = held.get()
    assert read == [first, second]
    assert [after.label_of(TABLE, DESK), after.label_of(PEN, TABLE)] == [first, second]
    assert before.label_of(PEN, TABLE) is None


def test_a_label_that_is_withdrawn_as_another_is_added_is_forgotten(held, label, database):
    first = label(TABLE, DESK, True)
    assert held.get().label_of(TABLE, DESK) == first
    with database.write() as connection:
        delete_label(connection, first.id)
    second = label(TABLE, PEN, False)
    assert [held.get().label_of(TABLE, other) for other in (DESK, PEN)] == [None, second]


def test_a_withdrawal_reads_no_label_and_uncovers_the_one_it_outranked(held, label, database, read):
    general, own = label(TABLE, DESK, True), label(DESK, TABLE, False, "shop")
    lone, before = label(PEN, PEN, True), held.get("shop")
    with database.write() as connection:
        delete_label(connection, own.id)
        delete_label(connection, lone.id)
    after = held.get("shop")
    assert read == [general, lone, own]
    assert [each.label_of(TABLE, DESK) for each in (before, after)] == [own, general]
    assert [each.mentions(PEN) for each in (before, after)] == [True, False]


def test_labels_that_arrive_one_by_one_keep_their_ranks(held, label):
    branded = TABLE._replace(brand="Acme")
    for left, match, catalog, decides in [
        (TABLE, True, None, True),
        (branded, False, None, False),
        (TABLE, True, "shop", True),
        (TABLE, False, None, True),
        (TABLE, False, "shop", False),
    ]:
        label(left, DESK, match, catalog)
        assert held.get("shop").label_of(branded, DESK).pair.match is decides
    label(branded, DESK, True)
    assert held.get("shop").label_of(branded, DESK).catalog == "shop"


def test_catalogues_share_one_copy_of_the_general_labels(held, label, read):
    general = label(TABLE, DESK, True)
    own = [label(TABLE, PEN, False, f"shop{number}") for number in range(3)]
    for each in own:
        corrections = held.get(each.catalog)
        assert corrections.label_of(TABLE, DESK) is held.get().label_of(TABLE, DESK)
        assert corrections.label_of(TABLE, PEN) == each
    assert held.get("unlabelled").label_of(TABLE, DESK) is held.get().label_of(TABLE, DESK)
    assert read == [general, *own]
