"""The shipped language models on names that they never saw, and the vectors on shop nouns.

`python -m benchmarks.product_text PRODUCTS_FOLDER SHOPS_FOLDER`.
"""

import csv
from pathlib import Path
from random import Random
from string import ascii_lowercase
from typing import Annotated

import numpy as np
import typer

from models.errors import NotFoundError
from models.kinds import load_model
from models.language.evaluation import order_preference, text_metrics
from models.language.model import MAX_IMPUTE_WORDS, LanguageModel, ProbabilityModel, impute
from models.language.words import MARKERS
from models.store.bundle import read_bundle
from models.store.starters import STARTER_FOLDER
from models.vectors import WordVectors
from models.version import Floats
from training.starter.command import Folder
from training.starter.data import read_offers, read_shop

IMPUTED_NAMES, GARBLED_NAMES = 200, 500
UNSEEN_SHOPS = ("books", "polish-grocery")
NOUNS = Path(__file__).parent / "data" / "shop-nouns.csv"


def main(
    folder: Folder,
    shops: Folder,
    starters: Annotated[Path, typer.Option(help="The folder of bundles.")] = STARTER_FOLDER,
) -> None:
    for name in ("products", "skipgram"):
        if (bundle := starters / f"{name}.samesku").exists():
            print(name, _kindred(load_model(read_bundle(bundle)).vectors))
    listings = {name: read_shop(shops, name) for name in UNSEEN_SHOPS}
    listings["pricerunner"] = read_offers(folder, "test")
    sets = {key: list(dict.fromkeys(x.product.name for x in of)) for key, of in listings.items()}
    names = sets["pricerunner"]
    for name, model in _models(starters).items():
        print(name, text_metrics(model, names))
        print("  imputation:", _imputation(model, Random(0).sample(names, IMPUTED_NAMES)))
        for shop, lines in sets.items():
            figures = _garbling(model, Random(0).sample(lines, GARBLED_NAMES))
            print(f"  {shop}: shuffled {order_preference(model, lines):.1%}, {figures}", flush=True)


def _kindred(vectors: WordVectors) -> str:
    """Count the nouns that have a kindred word among their ten neighbours."""
    with NOUNS.open(encoding="utf-8", newline="") as file:
        nouns = {row["word"]: set(row["kindred"].split()) for row in csv.DictReader(file)}
    missed = [word for word, kindred in nouns.items() if not kindred & _neighbours(vectors, word)]
    return f"has kindred words for {len(nouns) - len(missed)} of {len(nouns)}, but not {missed}"


def _neighbours(vectors: WordVectors, word: str) -> set[str]:
    try:
        return {each.word for each in vectors.neighbours(word, 10)}
    except NotFoundError:
        return set()


def _garbling(model: LanguageModel, lines: list[str]) -> str:
    """Measure how often a name outscores a garbled one, and what a new part number costs it."""
    random, known = Random(0), model.vocabulary.words[len(MARKERS) :]
    names = [words for words in map(model.vocabulary.tokenise, lines) if words]

    def scores(texts: list[list[str]]) -> Floats:
        return np.array([model.score(" ".join(words)).mean for words in texts])

    true = scores(names)
    letters = scores([[_letters(random, len(word)) for word in name] for name in names])
    words = scores([random.choices(known, k=len(name)) for name in names])
    numbered = scores([[*name, _part_number(random)] for name in names])
    return (
        f"random letters {np.mean(true > letters):.1%}, known words {np.mean(true > words):.1%}, "
        f"a part number moves the median by {np.median(numbered - true):+.2f}"
    )


def _letters(random: Random, count: int) -> str:
    return "".join(random.choices(ascii_lowercase, k=count))


def _part_number(random: Random) -> str:
    return f"{_letters(random, 3)}{random.randrange(1000, 10_000)}{_letters(random, 1)}"


def _imputation(model: LanguageModel, lines: list[str]) -> dict[str, float]:
    """Measure how often a removed word is restored.

    One word, never the first or the last, is taken from each line, as in the Billion Word task. A
    word that the model does not know counts as a failure.
    """
    random, outcomes = Random(0), []
    for words in map(model.vocabulary.tokenise, lines):
        if 3 <= len(words) <= MAX_IMPUTE_WORDS:
            gap = random.randrange(1, len(words) - 1)
            found = impute(model, " ".join(words[:gap] + words[gap + 1 :]), 5)
            restored = [candidate.text.split() == words for candidate in found]
            outcomes.append((restored[0] or found[0].position == gap, restored[0], any(restored)))
    shares = np.mean(outcomes, axis=0).round(4).tolist()
    return dict(zip(["position", "first", "first_five"], shares, strict=True))


def _models(folder: Path) -> dict[str, LanguageModel]:
    kinds = ("ngram", "bengio", "rnn", "cw")
    loaded = {kind: load_model(read_bundle(folder / f"{kind}.samesku")) for kind in kinds}
    rnn, ngram = loaded["rnn"], loaded["ngram"]
    assert isinstance(rnn, ProbabilityModel) and isinstance(ngram, ProbabilityModel)
    loaded["rnn + ngram"], _ = rnn.mixed_with(ngram)
    return {name: model for name, model in loaded.items() if isinstance(model, LanguageModel)}


if __name__ == "__main__":
    typer.run(main)
