"""Two shops that word the same range differently, with twins, near misses and barcodes."""

import csv
import io
import random
from itertools import product

RANGES = [
    ("Apple iPhone 12", ["64GB", "128GB"]),
    ("Samsung Galaxy S21", ["128GB", "256GB"]),
    ("Sony Bravia KD-X80J TV", ['43"', '55"']),
    ("Bosch TWK3A011 kettle", ["1.7 l", "1 l"]),
    ("Łowicz dżem kubek", ["280 g", "450 g"]),
]
ITEMS = [
    (name, size, colour)
    for name, sizes in RANGES
    for size, colour in product(sizes, ["Black", "White", "Red"])
]
WORDINGS = ["{0} {1} {2}", "{0} {2}, {1}", "NEW {0} {1} {2}", "{0} {1}", "{0} - {2}"]
BARCODE = "4006381333931"


def _offers():
    chance = random.Random(7)
    names = [each.format(*item) for item in ITEMS for each in chance.choices(WORDINGS, k=4)]
    rows = [(name, "") for name in names] + [("=1+1", ""), ("Stift", BARCODE), ("pen", BARCODE)]
    chance.shuffle(rows)
    return [
        {"id": f"o{n}", "name": name, "gtin": gtin, "source": chance.choice("abc")}
        for n, (name, gtin) in enumerate(rows)
    ]


OFFERS = _offers()
CATALOGUE = [
    {"id": f"p{n}", "name": " ".join(item), "gtin": ""} for n, item in enumerate(ITEMS[:-4])
] + [{"id": "pen", "name": "Stabilo point 88", "gtin": BARCODE}]


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def as_csv_rows(frame):
    """As the command would write them."""

    def cell(value):
        text = f"{value:.4f}" if isinstance(value, float) else "" if value is None else str(value)
        return f"'{text}" if text.startswith("=") else text

    return [{name: cell(value) for name, value in row.asDict().items()} for row in frame.collect()]
