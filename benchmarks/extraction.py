"""Brands on families left out, every field on a model-labelled sample, and the matcher's gain.

`python -m benchmarks.extraction DATA_FOLDER WORK_FOLDER`, where DATA_FOLDER holds `products` and
`shops`. The left-out tagger is kept in WORK_FOLDER.
"""

import csv
import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Annotated

import numpy as np
import typer

from models.kinds import load_matcher
from models.matching.labels import f1_score
from models.product import Product
from models.store.bundle import read_bundle, write_bundle
from models.store.starters import STARTER_FOLDER
from models.tagger.extraction import Extractor, Fields, learn_brands
from models.tagger.gazetteer import letters
from models.tagger.model import Tagger
from training.starter.command import Folder
from training.starter.data import read_split
from training.starter.titles import FAMILIES, Row, read_rows, read_table, train_on_titles
from training.tagger.titles import stated_brand

SETS = (*(name for names in FAMILIES.values() for name in names), "polish-grocery")
PAIR_SETS = ("abt-buy", "amazon-google", "walmart-amazon", "wdc-products", "polish-grocery")
SAMPLE = Path(__file__).parent / "data" / "title-fields.csv"
MOST_TITLES = 1500


def main(
    data: Folder,
    work: Path,
    starters: Annotated[Path, typer.Option(help="The folder of bundles.")] = STARTER_FOLDER,
    tuning: Annotated[bool, typer.Option(help="Score the half that is for tuning.")] = False,
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    if not (path := work / "titles.samesku").exists():
        write_bundle(train_on_titles(data / "products", data / "shops", FAMILIES), path)
    left_out, shipped = (Tagger(read_bundle(each / path.name)) for each in (work, starters))
    report_brands(data, left_out, tuning)
    report_fields(data, {"Left out": left_out, "Starter": shipped})
    report_matching(data, Extractor(shipped))


def report_brands(data: Path, tagger: Tagger, tuning: bool) -> None:
    """Score one half of each shop's titles. The other half is the catalogue that teaches."""
    print("| Set | Titles | First word | Left out | No answer | Taught | Invented |")
    table = []
    for name in SETS:
        rows = read_rows(data / "shops" / f"{name}.csv.gz")
        scored = [row for row in rows if _is_for_tuning(row) == tuning]
        catalogue = [Product(*row[:2]) for row in rows if _is_for_tuning(row) != tuning]
        count, shares = _brand_scores(tagger, scored, catalogue)
        table.append(shares)
        _print_row(name, f"{count:,}", *shares)
    _print_row("Mean", "", *map(fmean, zip(*table, strict=True)))


def _is_for_tuning(row: Row) -> bool:
    return zlib.crc32(letters(row.name).encode()) % 2 == 0


def _brand_scores(
    tagger: Tagger, rows: Sequence[Row], catalogue: Sequence[Product]
) -> tuple[int, list[float]]:
    """Score the titles that hold their brand column as whole words.

    A brand is invented if one is still found once that is cut out.
    """
    titles = [each for row in rows if (each := stated_brand(row.name, row.brand))][:MOST_TITLES]
    names, alone = ["".join(title) for title in titles], Extractor(tagger)

    def right(answers: Iterable[str | None]) -> float:
        pairs = zip(titles, answers, strict=True)
        return fmean(letters(answer or "") == letters(title.answer) for title, answer in pairs)

    found = _brands(alone, names)
    invented = _brands(alone, ((title.before + title.after).strip() for title in titles))
    return len(titles), [
        right(name.split()[0] for name in names),
        right(found),
        fmean(brand is None for brand in found),
        right(_brands(Extractor(tagger, learn_brands(catalogue)), names)),
        fmean(brand is not None for brand in invented),
    ]


def _brands(extractor: Extractor, names: Iterable[str]) -> list[str | None]:
    return [fields.brand for fields in extractor.extract(map(Product, names))]


def report_fields(data: Path, taggers: dict[str, Tagger]) -> None:
    """Score each field of the sample, whose cells list the right answers with `|` between them."""
    with SAMPLE.open(encoding="utf-8", newline="") as file:
        labels = list(csv.DictReader(file))
    products = [Product(_names(data / f"{e['file']}.csv.gz")[int(e["row"])]) for e in labels]
    print("\n| Tagger | Field | Stated | Precision | Recall | Overlapping recall |")
    for name, tagger in taggers.items():
        answers = list(Extractor(tagger).extract(products))
        for field, found in zip(Fields._fields, zip(*answers, strict=True), strict=True):
            _print_row(name, field, *_field_scores([each[field] for each in labels], found))


@cache
def _names(path: Path) -> list[str]:
    return [cells.get("name") or cells["left"] for cells in read_table(path)]


def _field_scores(labels: Sequence[str], found: Sequence[str | None]) -> list[object]:
    """Count exact answers, and then also those that hold a right one or are a part of it."""
    both = [
        (letters(answer), list(map(letters, label.split("|"))))
        for label, answer in zip(labels, found, strict=True)
        if label and answer
    ]
    exact = sum(answer in right for answer, right in both)
    near = sum(any(answer in each or each in answer for each in right) for answer, right in both)
    stated, given = sum(map(bool, labels)), sum(map(bool, found))
    return [stated, exact / max(given, 1), exact / stated, near / stated]


def report_matching(data: Path, extractor: Extractor) -> None:
    """Score the starter matcher on validation pairs, given their names, and then a brand too."""
    matcher = load_matcher(read_bundle(STARTER_FOLDER / "equivalence.samesku"))
    print("\n| Set | F1 by names | With the extracted brand |")
    for name in PAIR_SETS:
        pairs = read_split(data / "products", name, "valid")
        names = list(dict.fromkeys(product.name for pair in pairs for product in pair[:2]))
        scores = []
        for brands in ({}, dict(zip(names, _brands(extractor, names), strict=True))):
            sides = [[Product(p.name, brands.get(p.name)) for p in pair[:2]] for pair in pairs]
            verdicts = matcher.predict([(left, right) for left, right in sides])
            answers = np.array([verdict.match for verdict in verdicts])
            scores.append(f1_score(answers, np.array([pair.match for pair in pairs])))
        _print_row(name, *scores)


def _print_row(*cells: object) -> None:
    shown = (f"{100 * cell:.1f}" if isinstance(cell, float) else cell for cell in cells)
    print("|", " | ".join(map(str, shown)), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
