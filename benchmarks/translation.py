"""English to Spanish: `python -m benchmarks.translation TEXT_FOLDER`.

The starter translates shop nouns and MUSE's test words. Then the method of Mikolov et al. is
measured: two tables are trained apart on the two sides of Tatoeba, and each map is fitted on MUSE's
training words. Those are for non-commercial use, so no starter learnt from them.
"""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from models.kinds import load_text_model
from models.language.settings import SkipgramSettings
from models.store.bundle import read_bundle
from models.store.starters import STARTER_FOLDER
from models.translation import (
    TranslationSettings,
    Translator,
    WordPair,
    read_dictionary,
    translation_metrics,
)
from models.version import EmbeddingTable
from training.language.train import train_on_text
from training.starter.data import read_tatoeba
from training.translation import train_translation

SHOP_NOUNS = Path(__file__).parent / "data/shop-nouns.csv"
VECTORS = SkipgramSettings(tokeniser="accented", min_count=5, epochs=15, patience=15)
METHODS = {
    "Least squares": TranslationSettings(orthogonal=False, retrieval="cosine"),
    "Least squares, CSLS": TranslationSettings(orthogonal=False),
    "Orthogonal": TranslationSettings(retrieval="cosine"),
    "Orthogonal, CSLS": TranslationSettings(),
    "Orthogonal, CSLS, up to 5 epochs": TranslationSettings(epochs=5),
}


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    starters: Annotated[Path, typer.Option(help="The folder of bundles.")] = STARTER_FOLDER,
    maps: Annotated[bool, typer.Option(help="Also train tables apart, and fit maps.")] = True,
) -> None:
    starter = Translator(read_bundle(starters / "translation.samesku"))
    train, test = ([*read_dictionary(folder / f"en-es/{n}.tsv.gz")] for n in ("train", "test"))
    print("| Words | Known | Right first | Among three | Poor | Right if poor | Right if not |")
    _starter_row("shop nouns", starter, shop_nouns())
    _starter_row("of MUSE", starter, test)
    if maps:
        tables = [_vectors(side) for side in zip(*read_tatoeba(folder), strict=True)]
        _compare_maps(tables, _as_spelt(tables, train), _as_spelt(tables, test), starter)


def shop_nouns() -> list[WordPair]:
    with SHOP_NOUNS.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [(row["word"], spanish) for row in rows for spanish in row["spanish"].split()]


def _starter_row(name: str, model: Translator, pairs: list[WordPair]) -> None:
    """Score every word. An unknown one counts as wrong, and is left out of the last columns."""
    accepted, words = set(pairs), list(dict.fromkeys(source for source, _ in pairs))
    known = [each for each in model.translate(words, 3) if not each.unknown]
    hits = [[(each.word, c.word) in accepted for c in each.candidates] for each in known]
    poor, good = (
        [marks[0] for each, marks in zip(known, hits, strict=True) if bool(each.poor) == is_poor]
        for is_poor in (True, False)
    )
    counts = [len(known), sum(poor + good), sum(map(any, hits)), len(poor)]
    cells = [f"{count / len(words):.1%}" for count in counts]
    cells += [f"{sum(each)} of {len(each)}" for each in (poor, good)]
    print(f"| {len(words):,} {name} | {' | '.join(cells)} |", flush=True)


def _compare_maps(
    tables: Sequence[EmbeddingTable],
    train: list[WordPair],
    test: list[WordPair],
    starter: Translator,
) -> None:
    print(f"\n{len(train):,} training pairs, {len({source for source, _ in test})} test words")
    print("| Method | Precision at 1 | At 5 |")
    for name, settings in METHODS.items():
        _row(name, Translator(train_translation(tables[0], tables[1], train, settings)), test)
    _row("The starter as shipped", starter, test)


def _vectors(lines: Sequence[str]) -> EmbeddingTable:
    return load_text_model(train_on_text("skipgram", lines, VECTORS)).vectors.table


def _as_spelt(tables: Sequence[EmbeddingTable], pairs: list[WordPair]) -> list[WordPair]:
    """Keep the pairs that the tables hold letter for letter. Samesku also tries without accents."""
    sources, targets = (set(table.words) for table in tables)
    return [(source, target) for source, target in pairs if source in sources and target in targets]


def _row(name: str, model: Translator, test: list[WordPair]) -> None:
    figures = translation_metrics(model, test)
    first, five = (100 * figures[f"precision_at_{k}"] for k in (1, 5))
    print(f"| {name} | {first:.1f} | {five:.1f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
