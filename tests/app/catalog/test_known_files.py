"""A shop's next file is recognised, and read as its last was."""

import pytest

from app.catalog.known_files import source_name
from tests.app.catalog.feeds import counts, feed, undo

pytestmark = pytest.mark.both_databases

PUZZLING = "Nr;Ware;Netto;Brutto\n1;Wasserkocher;10;12\n2;Stabmixer;20;24\n"
COLUMNS = ["name=Ware", "id=Nr", "price=Brutto"]
MALL = "id,name,shop\n1,Kettle,north\n1,Toaster,south\n"


def plan(shop, name, content, **fields):
    return shop.call("POST", "/import/preview", files={"file": (name, content)}, data=fields)


def import_as_planned(shop, name, content, **fields):
    options = plan(shop, name, content, **fields)["options"]
    given = {option: value for option, value in options.items() if value}
    return shop.finish(shop.call("POST", "/import", files={"file": (name, content)}, data=given))


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("acme", "acme-0105.csv|acme_2027-01-12.xlsx|acme 12.01.2027.csv|20270112_acme.csv.gz"),
        ("acme", "acme (2).csv|acme-2027-01-12T09_30_00Z.xml|acme week 3.csv|acme-12-Jan.csv|acme"),
        ("store-12", "store-12.csv|store-12-20270112.csv"),
        ("store-4711", "store-4711.csv"),
        ("acme.co.uk", "acme.co.uk.csv"),
        ("Mayfair", "Mayfair May 2027.csv"),
        ("שופרסל", "שופרסל-0112.csv"),
        ("2027-01-12", "2027-01-12.csv"),
    ],
)
def test_a_shop_is_named_after_its_file_without_the_date(name, files):
    assert set(map(source_name, files.split("|"))) == {name}


def test_next_weeks_file_has_the_same_shop_and_columns(shop):
    assert plan(shop, "acme-0105.csv", PUZZLING)["unsettled"]
    import_as_planned(shop, "acme-0105.csv", PUZZLING, column=COLUMNS, source="Acme Ltd")
    found = plan(shop, "acme-0112.csv", PUZZLING)
    assert (found["options"]["source"], found["options"]["column"]) == ("Acme Ltd", COLUMNS)
    assert (found["owners"], found["last_file"]) == (["Acme Ltd"], "acme-0105.csv")
    assert found["named_as_usual"] and found["source_exists"]
    job = import_as_planned(shop, "acme-0112.csv", PUZZLING.replace("24", "25"))
    assert counts(job) == {"replaced": 1, "unchanged": 1}
    assert list(shop.products()) == ["Acme Ltd/1", "Acme Ltd/2"]


def test_the_columns_of_a_linked_file_are_remembered_too(phones):
    phones.upload("link", PUZZLING, column=COLUMNS)
    assert plan(phones, "feed-0112.csv", PUZZLING)["options"]["column"] == COLUMNS


def test_a_renamed_file_is_known_by_its_products(shop):
    import_as_planned(shop, "acme.csv", PUZZLING, column=COLUMNS)
    found = plan(shop, "export_8f3a.csv", PUZZLING)
    assert (found["options"]["source"], found["named_as_usual"]) == ("acme", False)
    other = plan(shop, "beta.csv", PUZZLING.replace("er;", "erlein;"))
    assert (other["options"]["source"], other["options"]["column"]) == ("beta", [])
    assert not other["source_exists"]


def test_shops_whose_exports_have_one_name_are_told_apart_by_their_products(shop):
    files = {"north": "id,name\n1,Kettle\n", "south": "id,name\n1,Toaster\n"}
    for source, content in files.items():
        import_as_planned(shop, "products_export.csv", content, source=source)
    for source, content in files.items():
        assert plan(shop, "products_export (1).csv", content)["options"]["source"] == source
    assert plan(shop, "products_export.csv", "id,name\n1,Jug\n")["owners"] == []


@pytest.mark.parametrize("source", ["acme", None])
def test_products_that_were_put_without_a_prefix_keep_their_ids(shop, source):
    shop.put({"id": "0", "name": "Desk lamp 0 W", "source": source})
    assert counts(import_as_planned(shop, "lamps.csv", feed(2))) == {"added": 1, "unchanged": 1}


def test_a_file_that_names_its_shops_keeps_their_ids_apart(shop):
    assert plan(shop, "mall.csv", MALL)["problems"] == []
    assert counts(import_as_planned(shop, "mall.csv", MALL)) == {"added": 2}
    assert shop.products() == {"north/1": "Kettle", "south/1": "Toaster"}
    assert counts(import_as_planned(shop, "north.csv", "id,name\n1,Kettle\n")) == {"unchanged": 1}


def test_a_remembered_column_gives_way_if_it_is_gone_or_another_is_chosen(shop):
    import_as_planned(shop, "acme.csv", PUZZLING, column=COLUMNS)
    found = plan(shop, "acme.csv", PUZZLING.replace("Brutto", "Gross"))
    assert (found["lacking"], found["options"]["column"]) == ({"price": "Brutto"}, COLUMNS[:2])
    assert plan(shop, "acme.csv", PUZZLING, column="price=Netto")["products"][0]["price"] == 10


def test_a_remembered_encoding_or_delimiter_does_not_spoil_a_file_that_has_changed(shop):
    text = "id;name\n1;Crème brûlée\n"
    import_as_planned(shop, "acme.csv", text.encode("cp1252"), encoding="cp1252", delimiter=";")
    for changed in (text, text.replace(";", ",")):
        assert counts(import_as_planned(shop, "acme.csv", changed.encode())) == {"unchanged": 1}


def test_undoing_an_import_forgets_its_columns(shop, monkeypatch):
    monkeypatch.setattr("app.catalog.known_files.KEPT_FOR_A_SOURCE", 2)
    for _ in range(2):
        import_as_planned(shop, "acme.csv", PUZZLING, column=COLUMNS)
    undo(shop, import_as_planned(shop, "acme.csv", PUZZLING, column="price=Netto"))
    assert plan(shop, "acme.csv", PUZZLING)["options"]["column"] == COLUMNS
    assert shop.stored_rows("catalog_known_files") == 1
    shop.call("DELETE")
    assert shop.stored_rows("catalog_known_files") == 0
