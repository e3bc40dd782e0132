"""Rebuild the starter matchers.

python -m training.starter DATA_FOLDER --shops SHOPS_FOLDER
"""

from typing import Annotated

import typer

from models.store.starters import STARTER_FOLDER
from training.matcher.train import fit_matcher
from training.starter.command import Folder, Kinds, Output, Shops, print_to_stderr, write_starter
from training.starter.matchers import SETTINGS, StarterData, starter_settings


def rebuild(
    folder: Folder,
    shops: Shops = None,
    kind: Kinds = None,
    without: Annotated[list[str] | None, typer.Option(help="Leave this set out.")] = None,
    output: Output = STARTER_FOLDER,
    seed: int = 0,
) -> None:
    """Train the starter matchers on the public product data in FOLDER."""
    data = StarterData(folder, shops, seed)
    for name in kind or SETTINGS:
        build = data.training_set if name == "equivalence" else data.labelled_training_set
        training_set, settings = build(without or ()), starter_settings(name, seed)
        print_to_stderr(f"Training {name} on {len(training_set.pairs):,} pairs.")
        write_starter(fit_matcher(name, training_set, settings, on_epoch=print_to_stderr), output)


if __name__ == "__main__":
    typer.run(rebuild)
