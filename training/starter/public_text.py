"""The public text that the starters of language learn from."""

from collections.abc import Iterable
from pathlib import Path

from models.files.lines import read_lines
from models.language.words import plain_words
from training.starter.public_sets import PAIR_SETS, read_offers, read_split, read_titles

# The barcode database's titles would outnumber the shops' names, so only every so many is taken.
TITLE_EVERY = 6


def product_names(folder: Path) -> list[str]:
    """Each once, however often it is paired or however it is punctuated."""
    pairs = [pair for name in PAIR_SETS for pair in read_split(folder, name, "train")]
    products = [
        *(product for pair in pairs for product in pair[:2]),
        *(offer.product for offer in read_offers(folder, "train")),
        *read_titles(folder)[::TITLE_EVERY],
    ]
    return list(dict.fromkeys(" ".join(plain_words(product.name)) for product in products))


def wikipedia(folder: Path) -> Iterable[str]:
    parts = sorted((folder / "wiki-en").glob("part-*.txt.gz"))
    return (line for part in parts for line in read_lines(part))


def read_tatoeba(folder: Path) -> list[tuple[str, str]]:
    parts = (line.partition("\t") for line in read_lines(folder / "en-es/tatoeba.tsv.gz"))
    return [(english, spanish) for english, _, spanish in parts]
