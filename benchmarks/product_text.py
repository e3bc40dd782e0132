"""The shipped language models on product names that they never saw.

`python -m benchmarks.product_text PRODUCTS_FOLDER`.
"""

from pathlib import Path
from random import Random
from typing import Annotated

import typer

from models.kinds import load_model
from models.language.model import LanguageModel, ProbabilityModel
from models.language.text_tests import imputation_figures, order_preference, text_figures
from models.store.bundle import read_bundle
from models.store.starters import STARTER_FOLDER
from training.starter.public_sets import read_offers

IMPUTED_NAMES = 200


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    starters: Annotated[Path, typer.Option(help="The folder of bundles.")] = STARTER_FOLDER,
) -> None:
    names = list(dict.fromkeys(offer.product.name for offer in read_offers(folder, "test")))
    sample = Random(0).sample(names, IMPUTED_NAMES)
    for name, model in _models(starters).items():
        print(name, text_figures(model, names))
        print(f"  prefers the true order: {order_preference(model, names):.1%}")
        print("  imputation:", imputation_figures(model, sample), flush=True)


def _models(folder: Path) -> dict[str, LanguageModel]:
    kinds = ("ngram", "bengio", "rnn", "cw")
    loaded = {kind: load_model(read_bundle(folder / f"{kind}.samesku")) for kind in kinds}
    rnn, ngram = loaded["rnn"], loaded["ngram"]
    assert isinstance(rnn, ProbabilityModel) and isinstance(ngram, ProbabilityModel)
    loaded["rnn + ngram"], _ = rnn.mixed_with(ngram)
    return {name: model for name, model in loaded.items() if isinstance(model, LanguageModel)}


if __name__ == "__main__":
    typer.run(main)
