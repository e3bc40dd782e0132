"""An invented market: a catalogue with sibling products, and a rival shop's offers of them.

The rival has habits of its own to be learnt: a noise word, other words for some things, and higher
prices. An id ends in the number of its item, which is the truth.
"""

import csv
from random import Random
from typing import NamedTuple

from stdnum import ean

from models.product import Listing, Product
from tests.support.shop import invented_word

THINGS = ["biscuits", "wafers", "crackers", "muesli", "pretzels", "toffees"]
RIVAL_WORDS = {"biscuits": "keks", "wafers": "oblea"}
NOISE_WORD = "akcija"
MARKUP = 1.3
GRAMS = [80, 100, 150, 200, 250, 400]


class Market(NamedTuple):
    catalogue: list[Listing]
    offers: list[Listing]

    @property
    def listings(self):
        return self.catalogue + self.offers


def make_market(ranges=100, seed=0, barcodes=0.0, sloppy=0.0):
    """A range has four items, of which the catalogue stocks three and the rival about three.

    `barcodes` is the share of rows that have one. The `sloppy` share of offers leaves a word out.
    """
    random, market = Random(seed), Market([], [])
    for first in range(0, 4 * ranges, 4):
        maker, thing = invented_word(random), random.choice(THINGS)
        for item in range(first, first + 4):
            line, grams = invented_word(random), random.choice(GRAMS)
            price = round(grams * random.uniform(0.008, 0.03), 2)
            ours = Product(f"{maker} {line} {thing} {grams} g".title(), price=price)
            words = [maker, RIVAL_WORDS.get(thing, thing), line, f"{grams}g"]
            if random.random() < sloppy:
                words.pop(random.randrange(4))
            words += [NOISE_WORD] * (random.random() < 0.3)
            price = round(price * MARKUP * random.uniform(0.97, 1.03), 2)
            theirs = Product(" ".join(words).upper(), price=price)
            for listings, source, product, is_listed in [
                (market.catalogue, "ours", ours, item != first),
                (market.offers, "rival", theirs, random.random() < 0.75),
            ]:
                gtins = (barcode(item),) * (random.random() < barcodes)
                if is_listed:
                    listing = Listing(f"{source}-{item}", product._replace(gtins=gtins), source)
                    listings.append(listing)
    return market


def item_of(id):
    return id.rpartition("-")[2]


def barcode(number, prefix="400638", digits=13):
    body = prefix + str(number).zfill(digits - 1 - len(prefix))
    return body + ean.calc_check_digit(body)


def unrelated(count, **fields):
    """Listings whose names have nothing in common, each with the same `fields`."""
    random = Random(count)
    names = (" ".join(invented_word(random) for _ in range(3)) for _ in range(count))
    return [Listing(f"odd-{n}", Product(name, **fields)) for n, name in enumerate(names)]


def skewed_products(count, seed):
    """Some words are common and most are rare. Long names test how lengths are rounded."""
    chance = Random(seed)
    words = ["".join(Random(n).choices("bcdfgklmnprst", k=6)) for n in range(120)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    names = (chance.choices(words, weights, k=chance.randint(3, 40)) for _ in range(count))
    return [Product(" ".join(name)) for name in names]


def as_rows(listings):
    """As the products of a request."""
    return [
        {"id": id, "name": product.name, "source": source, "price": product.price}
        | {"gtins": list(product.gtins), "mpn": product.mpn}
        for id, product, source, *_ in listings
    ]


def write_table(path, listings):
    """The column `item` holds the truth."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "name", "source", "price", "gtin", "mpn", "item"])
        for id, product, source, *_ in listings:
            codes = [";".join(product.gtins), product.mpn]
            writer.writerow([id, product.name, source, product.price, *codes, item_of(id)])
    return path
