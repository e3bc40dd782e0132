"""The files that the docs' examples name, filled with an invented shop's data."""

import csv
import gzip
from pathlib import Path

import pandas as pd

from tests.support.market import make_market, write_table
from tests.support.shop import shop_labels
from tests.support.texts import NAMES


def write_files():
    """Write them to the current folder."""
    market = make_market(12, barcodes=0.3)
    _write_listings(market.offers, "offers.csv", "theirs.csv", "products.csv", "names.csv")
    _write_listings(market.catalogue, "ours.csv", "catalogue.csv", "catalogue.xlsx", "feed.xlsx")
    for seed, name in enumerate(("shop-a.csv", "shop-b.csv", "other-shop.csv")):
        _write_clusters(make_market(40, seed=seed).listings, name)
    _write_labels()
    _write_texts()


def _write_listings(listings, *names):
    table = pd.read_csv(write_table(Path("listings.csv"), listings), dtype=str)
    table = table.drop(columns=["item", "source"])
    for name in names:
        (table.to_excel if name.endswith(".xlsx") else table.to_csv)(name, index=False)


def _write_clusters(listings, name):
    table = pd.read_csv(write_table(Path(name), listings), dtype=str)
    table.rename(columns={"item": "cluster"}).to_csv(name, index=False)


def _write_labels():
    for seed, name in enumerate(("labels.csv", "other-labels.csv")):
        # This shop sells all colours as one item, so a model trained here beats the starter.
        labels = shop_labels(600, seed, colours_matter=False)
        rows = [(left.name, right.name, int(match)) for left, right, match in labels]
        with Path(name).open("w", newline="") as stream:
            csv.writer(stream).writerows([("left", "right", "label"), *rows])
    pairs = pd.DataFrame([row[:2] for row in rows[:5]], columns=["Our name", "Their name"])
    pairs.to_excel("pairs.xlsx", index=False)


def _write_texts():
    words = sorted({word for name in NAMES for word in name.split() if word.isalpha()})
    texts = {
        "names.txt": NAMES,
        "test.txt": NAMES[::20],
        "trees.txt": ["(({} {}) {})".format(*name.split()) for name in NAMES[::10]],
        "german.txt": NAMES,
        "french.txt": [name[::-1] for name in NAMES],
        "de-fr.tsv": [f"{word}\t{word[::-1]}" for word in words],
        "questions-words.txt": [": family", "boy girl brother sister", "man woman king queen"],
        "wordsim353.tsv": ["cat\tdog\t7.5", "car\tautomobile\t9.0", "king\tcabbage\t0.2"],
    }
    for name, lines in texts.items():
        Path(name).write_text("\n".join(lines) + "\n")
    vectors = [f"{word} {len(word)} {row} 0.5" for row, word in enumerate(words)]
    with gzip.open("cc.en.300.vec.gz", "wt") as stream:
        stream.write("\n".join([f"{len(words)} 3", *vectors]))
