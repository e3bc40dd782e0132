"""`python -m training.starter.text PRODUCTS_FOLDER TEXT_FOLDER`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from models.files.lines import read_lines
from models.kinds import family_settings
from models.language.settings import TextSettings
from models.language.words import plain_words
from models.store.bundle import write_bundle
from models.store.starters import STARTER_FOLDER
from training.language.train import train_on_text
from training.starter.public_sets import PAIR_SETS, read_offers, read_split, read_titles

Folder = Annotated[Path, typer.Argument(exists=True, file_okay=False)]

# The four that learn product names share a vocabulary, so that they can be mixed.
_NAMES = {"max_words": 16_000}
RECIPES: dict[str, dict[str, Any]] = {
    "ngram": _NAMES | {"order": 4, "prune": 2},
    "cw": _NAMES | {"dimensions": 50, "epochs": 8},
    "bengio": _NAMES | {"epochs": 6, "dropout": 0.1, "table_decay": 3},
    "rnn": _NAMES | {"epochs": 6, "dropout": 0.1, "table_decay": 3},
    "skipgram": {"max_words": 25_000, "sample": 1e-4, "epochs": 4},
}
# The barcode database's titles would outnumber the shops' names, so only every so many is taken.
TITLE_EVERY = 6


def rebuild(
    products: Folder,
    text: Folder,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind.")] = None,
    output: Annotated[Path, typer.Option(help="The folder for the bundles.")] = STARTER_FOLDER,
) -> None:
    """Train the starter language models and word vectors on public data."""
    output.mkdir(parents=True, exist_ok=True)
    names = product_names(products)
    for name in kind or RECIPES:
        settings = family_settings(TextSettings, name, RECIPES.get(name, {}))
        lines = wikipedia(text) if name == "skipgram" else names
        model = train_on_text(name, lines, settings, on_epoch=_show)
        write_bundle(model, output / f"{name}.samesku")
        _show(f"{name}: {model.metrics}")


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


def _show(report: object) -> None:
    print(report, file=sys.stderr)


if __name__ == "__main__":
    typer.run(rebuild)
