"""Readers for the public product data and text, laid out as `docs/benchmarks.md` describes."""

from collections.abc import Iterable
from pathlib import Path

from models.files.options import ReadOptions
from models.files.pairs import read_pairs
from models.files.problems import RowProblem
from models.files.products import read_listings
from models.files.table import read_lines
from models.language.words import plain_words
from models.product import LabelledPair, Listing, Product

PAIR_SETS = (
    *("abt-buy", "amazon-google", "walmart-amazon"),
    *("wdc-computers", "wdc-cameras", "wdc-watches", "wdc-shoes", "wdc-products"),
)
# These stand for a new user's data, and stay out of every starter.
UNSEEN_SETS = ("polish-grocery", "ember-fashion-zh")

# The whole shops that the matcher learns from, each with the most pairs that are mined from it. The
# other shops are cut from the pair sets, test pairs included.
SHOP_PAIRS = {
    "croatia-food": 12_000,
    "croatia-drinks": 9_000,
    "croatia-beauty": 12_000,
    "israel-grocery": 9_000,
    "books": 4_000,
    "wine": 2_000,
}

# The whole shops that the models of text learn from. `books` is kept to test them in English.
TEXT_SHOPS = tuple(name for name in SHOP_PAIRS if name != "books")

# The barcode database's titles would outnumber the shops' names, so one in this many is taken.
TITLE_EVERY = 6


def split_path(folder: Path, name: str, split: str) -> Path:
    """Return the path of one split of a pair set.

    Where a set has several test files, it is the one whose products no training pair has.
    """
    unseen = split == "test" and name in ("wdc-products", "ember-fashion-zh")
    return folder / name / f"{'test-unseen' if unseen else split}.csv.gz"


def read_split(folder: Path, name: str, split: str) -> list[LabelledPair]:
    """Read one split of a pair set. Only Walmart-Amazon keeps its brands and part numbers."""
    # A few names of the extra training files are over the length limit.
    on_problem = _skip if split == "train-extra" else None
    pairs = read_pairs(split_path(folder, name, split), on_problem=on_problem)
    if name == "walmart-amazon":
        return list(pairs)
    return [
        LabelledPair(Product(left.name), Product(right.name), match) for left, right, match in pairs
    ]


def read_offers(folder: Path, split: str) -> list[Listing]:
    """Read one split of PriceRunner's clustered offers."""
    return list(read_listings(folder / "pricerunner" / f"offers-{split}.csv.gz"))


def read_shop(folder: Path, name: str) -> list[Listing]:
    """Read a whole shop with its true clusters, and with its barcodes hidden."""
    return list(read_listings(folder / f"{name}.csv.gz", ReadOptions({"gtin": ""})))


def read_titles(folder: Path) -> list[Product]:
    """Read the barcode database's titles, as names alone."""
    options = ReadOptions(columns={"brand": "", "gtin": ""})
    titles = read_listings(folder / "uhtt-titles" / "titles.csv.gz", options, on_problem=_skip)
    return [Product(listing.product.name) for listing in titles]


def product_names(folder: Path) -> list[str]:
    """List a sample of training names, most of them in English."""
    return _distinct_names([*_labelled(folder, "train"), *read_titles(folder)[::TITLE_EVERY]])


def all_product_names(folder: Path, shops: Path | None) -> list[str]:
    """List the names of every training split, of the barcode database, and of any whole shops."""
    listings = [each for name in TEXT_SHOPS for each in read_shop(shops, name)] if shops else []
    labelled = _labelled(folder, "train", "train-extra")
    return _distinct_names([*labelled, *read_titles(folder), *(each.product for each in listings)])


def _labelled(folder: Path, *splits: str) -> list[Product]:
    """List the products in these splits of the pair sets, and PriceRunner's training offers."""
    files = [(name, split) for split in splits for name in PAIR_SETS]
    present = (file for file in files if file[1] == "train" or split_path(folder, *file).exists())
    pairs = (pair for file in present for pair in read_split(folder, *file))
    offers = (offer.product for offer in read_offers(folder, "train"))
    return [*(product for pair in pairs for product in pair[:2]), *offers]


def _distinct_names(products: list[Product]) -> list[str]:
    """Give each name once, however often it is paired or however it is punctuated."""
    return list(dict.fromkeys(" ".join(plain_words(product.name)) for product in products))


def wikipedia(folder: Path) -> Iterable[str]:
    """Stream the paragraphs of English Wikipedia."""
    parts = sorted((folder / "wiki-en").glob("part-*.txt.gz"))
    return (line for part in parts for line in read_lines(part))


def read_tatoeba(folder: Path) -> list[tuple[str, str]]:
    """Read Tatoeba's pairs of an English and a Spanish sentence."""
    parts = (line.partition("\t") for line in read_lines(folder / "en-es/tatoeba.tsv.gz"))
    return [(english, spanish) for english, _, spanish in parts]


def _skip(_: RowProblem) -> None:
    pass
