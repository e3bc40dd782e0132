"""Rebuild the starter language models and word vectors.

python -m training.starter.text PRODUCTS_FOLDER TEXT_FOLDER --shops SHOPS_FOLDER
"""

from typing import Any

import typer

from models.kinds import family_settings
from models.language.settings import TextSettings
from models.store.starters import STARTER_FOLDER
from training.language.train import train_on_text
from training.starter.command import (
    Folder,
    Kinds,
    Output,
    Shops,
    print_to_stderr,
    with_rounded_table,
    write_starter,
)
from training.starter.data import all_product_names, wikipedia

# The four that learn product names share a vocabulary, so that they can be mixed.
_NAMES = {"max_words": 40_000}
_SOFTMAX = _NAMES | {"epochs": 4, "hidden": 192, "dropout": 0.05, "table_decay": 3}
RECIPES: dict[str, dict[str, Any]] = {
    "ngram": _NAMES | {"order": 4, "prune": 2},
    "cw": _NAMES | {"dimensions": 50, "epochs": 5, "noise_power": 0.5},
    "bengio": _SOFTMAX,
    "rnn": _SOFTMAX,
    "skipgram": {"max_words": 25_000, "sample": 1e-4, "epochs": 4},
}
ROUNDING_STEPS = 10


def rebuild(
    products: Folder,
    text: Folder,
    shops: Shops = None,
    kind: Kinds = None,
    output: Output = STARTER_FOLDER,
) -> None:
    """Train the starter language models and word vectors on public data."""
    names = all_product_names(products, shops)
    for name in kind or RECIPES:
        settings = family_settings(TextSettings, name, RECIPES.get(name, {}))
        lines = wikipedia(text) if name == "skipgram" else names
        model = train_on_text(name, lines, settings, on_epoch=print_to_stderr)
        if name != "skipgram":
            model = with_rounded_table(model, ROUNDING_STEPS)
        write_starter(model, output)


if __name__ == "__main__":
    typer.run(rebuild)
