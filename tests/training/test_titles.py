"""Labelling titles, and training a tagger on them."""

from random import Random

import pytest

from models.product import Product
from models.tagger.extraction import Extractor
from models.tagger.gazetteer import BrandedName, Gazetteer
from models.tagger.model import Tagger, TaggerSettings
from models.tagger.tasks import find_spans
from training.starter.titles import Row, label_sources
from training.tagger import titles
from training.tagger.titles import Labelled
from training.tagger.train import train_tagger

BRANDS = ("Ostrel", "Vexo Labs", "Fenwold", "Marrun")


@pytest.mark.parametrize(
    ("name", "brand", "labelled"),
    [
        ("Sok COCA COLA 1 l", "Coca-Cola", Labelled("Sok ", "COCA COLA", " 1 l")),
        ("Pineapple juice", "Apple", None),
        ("Generic cable", "Generic", None),
    ],
)
def test_a_brand_is_labelled_where_it_stands_as_whole_words(name, brand, labelled):
    assert titles.stated_brand(name, brand) == labelled


def test_a_word_that_opens_several_brands_titles_is_a_type():
    branded = [Labelled(f"{word} ", brand) for word in ("Pašteta", "Black") for brand in BRANDS]
    openings = titles.opening_types([*branded, Labelled("Ajvar ", "Ostrel")], Gazetteer())
    assert openings == {"pasteta"}
    assert titles.labelled_type("PAŠTETA 50 g", openings) == Labelled("", "PAŠTETA", " 50 g")


def test_a_catalogues_name_gives_an_offers_model():
    labelled = titles.catalogued_model("new vexo gs 370 plus phone", "Vexo GS370 Plus 64GB Black")
    assert labelled.answer == "gs 370 plus"


def test_varying_a_title_keeps_its_tags_on_the_answer():
    title = Labelled("Шампунь ", "Vexo Labs", " 50 мл")
    sentences = list(titles.training_sentences("brand", [title] * 100, Gazetteer(), Random(0)))
    assert len({each.tokens for each in sentences}) > 40
    spans = [[each.tokens[a:b] for _, a, b in find_spans(each.tags)] for each in sentences]
    assert {tuple(len(word) for span in found for word in span) for found in spans} == {(4, 4), ()}
    assert all(word.isascii() for found in spans for span in found for word in span)


def test_a_tagger_learns_titles_and_keeps_its_gazetteer():
    rows = [
        Row(f"{noun} {brand} KT{number}00 black", brand)
        for noun in ("Kettle", "Toaster", "Sofa")
        for brand in BRANDS
        for number in range(9)
    ]
    gazetteer = Gazetteer.learn([BrandedName(*row[:2]) for row in rows], trusted=False)
    tasks = label_sources({"shop": rows}, gazetteer, Random(0))
    settings = TaggerSettings(epochs=2, hidden=16, dimensions=8, learning_rate=0.02)
    tagger = Tagger(train_tagger(tasks, settings, gazetteer=gazetteer))
    [fields] = Extractor(tagger).extract([Product("Kettle Quillon KT950 black")])
    assert (fields.brand, fields.model) == ("Quillon", "KT950")
    assert tagger.gazetteer == gazetteer
