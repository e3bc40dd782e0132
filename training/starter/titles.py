"""Rebuild `titles`, the starter tagger of product titles.

python -m training.starter.titles DATA_FOLDER SHOPS_FOLDER

It needs the package wordfreq.
"""

import csv
import gzip
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Annotated, NamedTuple, TypeVar

import typer

from models.product import MAX_NAME_LENGTH
from models.store.bundle import write_bundle
from models.store.starters import STARTER_FOLDER
from models.tagger.everyday import EverydayWords
from models.tagger.gazetteer import BrandedName, Gazetteer, letters
from models.tagger.model import TaggerSettings
from models.tagger.tasks import Sentences
from models.tagger.titles import BRAND, MODEL, TYPE
from models.version import TrainedModel
from training.starter.command import Folder, Output, print_to_stderr
from training.tagger import titles as labels
from training.tagger.titles import Labelled
from training.tagger.train import train_tagger

Item = TypeVar("Item")

# The families of whole shops. The books' brand is a publisher, which their titles do not state.
FAMILIES = {
    "croatia": ("croatia-food", "croatia-drinks", "croatia-beauty"),
    "israel": ("israel-grocery",),
    "electronics": ("walmart-amazon", "abt-buy", "amazon-google"),
    "wine": ("wine",),
}
# Their numbers are shades, vintages and shops' own codes, and never a model.
_GROCERS = ("croatia", "israel", "wine")

# wordfreq lists words by how rare they are. This is about one word in 60,000.
_FREQUENT_CENTIBELS = 480

RECIPE = TaggerSettings(
    epochs=4,
    epoch_tokens=1_500_000,
    dimensions=24,
    hidden=64,
    min_count=4,
    max_words=28_000,
    batch_size=768,
    ranking=0.1,
)
# A source gives at most so many titles of one brand, and so many for each other task.
TITLES_PER_BRAND, TITLES_PER_SOURCE = 30, 6000
# So many titles with a blank brand are read, and about a third are taken to state none.
BLANK_TITLES = 50_000


class Row(NamedTuple):
    """A title, and whatever its table says of its brand, part number and name in a catalogue."""

    name: str
    brand: str = ""
    mpn: str = ""
    catalogued: str = ""


def rebuild(
    products: Folder,
    shops: Folder,
    without: Annotated[list[str] | None, typer.Option(help="Leave this family out.")] = None,
    output: Output = STARTER_FOLDER,
) -> None:
    """Train the starter tagger of titles on public data."""
    model = train_on_titles(products, shops, without or ())
    write_bundle(model, output / "titles.samesku")
    print_to_stderr(model.metrics)


def train_on_titles(products: Path, shops: Path, without: Collection[str]) -> TrainedModel:
    """Train on every source but those of the families `without`."""
    sources = read_sources(products, shops, without)
    branded = [BrandedName(*row[:2]) for rows in sources.values() for row in rows if row.brand]
    gazetteer = replace(Gazetteer.learn(branded, trusted=False), everyday=everyday_words())
    tasks = label_sources(sources, gazetteer, Random(RECIPE.seed))
    print_to_stderr({task: len(sentences) for task, sentences in tasks.items()})
    return train_tagger(tasks, RECIPE, gazetteer=gazetteer, on_epoch=print_to_stderr)


def everyday_words() -> EverydayWords:
    """Gather wordfreq's words that occur once in a million, in each language that has spaces."""
    import wordfreq  # type: ignore[import-not-found, unused-ignore]

    in_use, frequent = set[str](), set[str]()
    for language in wordfreq.available_languages("small").keys() - {"ja", "zh"}:
        for centibels, words in enumerate(wordfreq.get_frequency_list(language, "small")):
            keys = list(filter(str.isalpha, map(letters, words)))
            in_use.update(keys)
            frequent.update(keys if centibels < _FREQUENT_CENTIBELS else ())
    return EverydayWords.of(in_use, frequent)


def read_sources(products: Path, shops: Path, without: Collection[str]) -> dict[str, list[Row]]:
    """Read each source's distinct rows. Of the pair sets, only training pairs are read."""
    sources = {
        "uhtt": read_rows(products / "uhtt-titles" / "titles.csv.gz"),
        "wdc": _pair_rows(products / "wdc-products" / "train-medium.csv.gz"),
        "pricerunner": read_rows(products / "pricerunner" / "offers-train.csv.gz"),
    }
    for family in [each for each in FAMILIES if each not in without]:
        paths = (shops / f"{name}.csv.gz" for name in FAMILIES[family])
        pairs = (products / name / "train.csv.gz" for name in FAMILIES[family])
        # The electronics shops are cut from the pair sets, test pairs included.
        tables = map(_pair_rows, pairs) if family == "electronics" else map(read_rows, paths)
        sources[family] = [row for table in tables for row in table]
    return sources


def read_rows(path: Path) -> list[Row]:
    columns = ("name", "brand", "mpn", "cluster_name")
    return _distinct(Row(*(cells.get(each, "") for each in columns)) for cells in read_table(path))


def _pair_rows(path: Path) -> list[Row]:
    return _distinct(
        Row(cells[side], cells.get(f"{side}_brand", ""), cells.get(f"{side}_mpn", ""))
        for cells in read_table(path)
        for side in ("left", "right")
    )


def read_table(path: Path) -> Iterator[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def _distinct(rows: Iterable[Row]) -> list[Row]:
    return [row for row in dict.fromkeys(rows) if 0 < len(row.name) <= MAX_NAME_LENGTH]


def label_sources(sources: dict[str, list[Row]], gazetteer: Gazetteer, random: Random) -> Sentences:
    """Label each source's titles for the three tasks."""
    titles: dict[str, list[Labelled]] = {BRAND: [], TYPE: [], MODEL: []}
    for source, rows in sources.items():
        rows = random.sample(rows, len(rows))
        branded = _found(labels.stated_brand(*row[:2]) for row in _few_of_each_brand(rows))
        openings = labels.opening_types(branded, gazetteer)
        # The barcode database covers far more trades and languages than any other source.
        some = rows[: TITLES_PER_SOURCE * (8 if source == "uhtt" else 2)]
        titles[BRAND] += branded
        if source == "uhtt":  # The shops leave the brand of whole chains blank.
            blank = [row.name for row in rows if not row.brand][:BLANK_TITLES]
            titles[BRAND] += _found(labels.without_brand(name, gazetteer) for name in blank)
        titles[TYPE] += _found(labels.labelled_type(row.name, openings) for row in some)
        titles[MODEL] += _models(source, some[: len(some) // 2] if len(rows) > len(some) else some)
    return {
        task: list(labels.training_sentences(task, each, gazetteer, random))
        for task, each in titles.items()
    }


def _few_of_each_brand(rows: Iterable[Row]) -> Iterator[Row]:
    counts = Counter[str]()
    for row in rows:
        counts[row.brand] += 1
        if row.brand and counts[row.brand] <= TITLES_PER_BRAND:
            yield row


def _models(source: str, rows: list[Row]) -> list[Labelled]:
    if source in _GROCERS:
        return [Labelled(row.name) for row in rows[::2]]
    return _found(map(_model, rows))


def _model(row: Row) -> Labelled | None:
    if row.catalogued:
        return labels.catalogued_model(row.name, row.catalogued)
    return labels.stated(row.name, letters(row.mpn)) or labels.labelled_model(row.name)


def _found(items: Iterable[Item | None]) -> list[Item]:
    return [item for item in items if item is not None]


if __name__ == "__main__":
    typer.run(rebuild)
