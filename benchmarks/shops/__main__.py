"""The tables of whole shops, each set scored by a model that has not seen its family.

python -m benchmarks.shops SHOPS_FOLDER DATA_FOLDER [--models FOLDER] [--table NAME] [--only SET]
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import typer

from benchmarks.shops import measures
from benchmarks.shops.measures import Figures
from benchmarks.shops.sets import ELECTRONICS, UNSEEN, LeftOutModels, ShopSet, read_set
from models.resolution.pairs import PairClassifier
from models.resolution.policy import DEFAULT_PRECISION, PolicyOptions
from models.resolution.resolver import Resolver


class Table(NamedTuple):
    measure: Callable[[ShopSet, Resolver], Figures]
    sets: tuple[str, ...] = UNSEEN
    barcodes: bool = False


TABLES = {
    "link": Table(measures.link),
    "barcodes": Table(measures.link_with_barcodes, barcodes=True),
    "dedupe": Table(measures.dedupe),
    "unsourced": Table(measures.dedupe_without_sources),
    "electronics": Table(measures.link, ELECTRONICS),
    "search": Table(measures.search),
    "small": Table(measures.small_catalogues),
}


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    data_folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    models: Annotated[Path | None, typer.Option(help="Keep the left-out models here.")] = None,
    table: Annotated[list[str] | None, typer.Option(help=f"Of {', '.join(TABLES)}.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="A set to score. Repeat for more.")] = None,
    precision: float = DEFAULT_PRECISION,
) -> None:
    if not {*(table or ())} <= TABLES.keys() or not {*(only or ())} <= {*UNSEEN, *ELECTRONICS}:
        raise typer.BadParameter(f"The sets are {', '.join(UNSEEN + ELECTRONICS)}. See --help.")
    chosen = {
        name: [s for s in TABLES[name].sets if s in (only or [s])] for name in table or TABLES
    }
    with TemporaryDirectory() as scratch:
        (kept := models or Path(scratch)).mkdir(parents=True, exist_ok=True)
        left_out = LeftOutModels(folder, data_folder, kept)
        resolvers = {
            each: Resolver(
                PairClassifier(left_out.matcher(each)),
                left_out.context(each),
                PolicyOptions(precision),
            )
            for each in dict.fromkeys(chain(*chosen.values()))
        }
    for name, sets in chosen.items():
        measure, _, barcodes = TABLES[name]
        if rows := {s: measure(read_set(folder, s, barcodes=barcodes), resolvers[s]) for s in sets}:
            _show(name, rows)


def _show(title: str, rows: Mapping[str, Figures]) -> None:
    columns = list(next(iter(rows.values())))
    means = {column: fmean(row[column] for row in rows.values()) for column in columns}
    print(_line([title.capitalize(), *columns]), _line(["---"] + ["---:"] * len(columns)), sep="\n")
    for name, row in {**rows, "Mean": means}.items():
        print(_line([name, *(f"{row[column]:.1f}" for column in columns)]))
    print(flush=True)


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    typer.run(main)
