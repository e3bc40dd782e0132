from hypothesis import given
from hypothesis import strategies as st

from models.product import Listing, Product
from models.resolution.records import golden_record
from models.store.starters import read_starter
from models.tagger.extraction import Extractor
from models.tagger.model import Tagger

EXTRACTOR = Extractor(Tagger(read_starter("titles")))
EAN, UPC, IN_STORE = "4006381333931", "036000291452", "2001234567893"
LISTINGS = [
    Listing("a", Product("FENWOLD KETTLE 1.7 L", "FENWOLD", gtins=(IN_STORE, "123")), "till"),
    Listing(
        "b",
        Product("Fenwold Kettle 1.7 L", "Fenwold", "n/a", (EAN,), (("Colour", "Black"),)),
        "shop",
    ),
    Listing(
        "c",
        Product(
            "Fenwold kettle 1.7 L best price free delivery",
            "Importers Ltd",
            "KT-110",
            (f"0{EAN}", UPC),
            (("Farbe", "weiß"), ("material", "steel")),
            description="A steel kettle that boils quickly.",
            category="Kitchen",
        ),
        "market",
    ),
    Listing(
        "d",
        Product("Kettle", "unbranded", None, (), (("color", "blk"),), description="A kettle."),
        "stall",
    ),
]


def chosen(value):
    return value.value, value.listing.id


def test_each_field_takes_its_best_value_and_names_its_listing():
    record = golden_record(LISTINGS)
    assert chosen(record.name) == ("Fenwold Kettle 1.7 L", "b")
    assert chosen(record.brand) == ("Fenwold", "b")
    assert chosen(record.mpn) == ("KT-110", "c")
    assert list(map(chosen, record.gtins)) == [(EAN, "b"), (UPC, "c"), (IN_STORE, "a")]
    attributes = {key: chosen(value) for key, value in record.attributes.items()}
    assert attributes == {"Colour": ("Black", "b"), "material": ("steel", "c")}
    assert record.description.listing.id == record.category.listing.id == "c"


def test_a_ranked_source_outweighs_the_majority_in_the_fields_that_it_states():
    record = golden_record(LISTINGS, ["absent", "stall", "market"])
    assert chosen(record.name) == ("Kettle", "d")
    assert chosen(record.description) == ("A kettle.", "d")
    assert chosen(record.brand) == ("Importers Ltd", "c")


def extracted(*products):
    listings = [Listing(str(at), product) for at, product in enumerate(products)]
    record = golden_record(listings, extractor=EXTRACTOR)
    values = {"brand": record.brand, **record.attributes}
    return {key: each.value for key, each in values.items() if each and each.extracted}


def test_the_names_give_the_fields_that_no_listing_states():
    names = [Product("BOSCH KETTLE 1700 ML BLK"), Product("Bosch Kettle 1.7 L Black")]
    assert extracted(*names) == {
        "brand": "Bosch",
        "type": "Kettle",
        "colour": "Black",
        "quantity": "1.7 L",
    }
    stated = Product("Kettle", "BSH", attributes=(("Farbe", "Onyx"), ("capacity", "1,7 l")))
    assert extracted(*names, stated) == {"type": "Kettle"}


def test_of_two_spellings_the_record_takes_that_of_the_clusters_name():
    names = ["Apple iPhone Five Blk", "Apple iPhone 5 Black"]
    listings = [Listing(str(at), Product(name)) for at, name in enumerate(names)]
    record = golden_record(listings, extractor=EXTRACTOR)
    assert (record.name.value, record.attributes["colour"].value) == (names[1], "Black")


def test_names_that_disagree_give_no_value():
    assert "colour" not in extracted(Product("Kettle black"), Product("Kettle white"))


@given(st.permutations(LISTINGS))
def test_the_order_of_the_listings_changes_nothing(listings):
    assert golden_record(listings, (), EXTRACTOR) == golden_record(LISTINGS, (), EXTRACTOR)


@given(st.lists(st.text(min_size=1, max_size=8), min_size=1, max_size=4))
def test_any_text_gives_a_record_of_the_listings_own_values(texts):
    listings = [
        Listing(str(at), Product(text, text, text, (text,), ((text, text),), category=text))
        for at, text in enumerate(texts)
    ]
    record = golden_record(listings)
    for value in filter(None, [record.name, record.brand, record.mpn, record.category]):
        assert value.value == texts[int(value.listing.id)]
