"""The public data, laid out as `docs/training.md` describes."""

from pathlib import Path

from models.files.options import ReadOptions
from models.files.pairs import read_pairs
from models.files.problems import RowProblem
from models.files.products import read_listings
from models.listing import Listing
from models.product import LabelledPair, Product

PAIR_SETS = (
    *("abt-buy", "amazon-google", "walmart-amazon"),
    *("wdc-computers", "wdc-cameras", "wdc-watches", "wdc-shoes", "wdc-products"),
)
# These stand for a new user's data, and stay out of every starter.
UNSEEN_SETS = ("polish-grocery", "ember-fashion-zh")


def split_path(folder: Path, name: str, split: str) -> Path:
    """Where a set has several test files, it is the one whose products no training pair has."""
    unseen = split == "test" and name in ("wdc-products", "ember-fashion-zh")
    return folder / name / f"{'test-unseen' if unseen else split}.csv.gz"


def read_split(folder: Path, name: str, split: str) -> list[LabelledPair]:
    """Names alone, but for Walmart-Amazon, which also gives the brand and the part number."""
    # A few names of the extra training files are over the length limit.
    on_problem = _skip if split == "train-extra" else None
    pairs = read_pairs(split_path(folder, name, split), on_problem=on_problem)
    if name == "walmart-amazon":
        return list(pairs)
    return [
        LabelledPair(Product(left.name), Product(right.name), match) for left, right, match in pairs
    ]


def read_offers(folder: Path, split: str) -> list[Listing]:
    return list(read_listings(folder / "pricerunner" / f"offers-{split}.csv.gz"))


def read_titles(folder: Path) -> list[Product]:
    options = ReadOptions(columns={"brand": "", "gtin": ""})
    titles = read_listings(folder / "uhtt-titles" / "titles.csv.gz", options, on_problem=_skip)
    return [Product(listing.product.name) for listing in titles]


def _skip(_: RowProblem) -> None:
    pass
