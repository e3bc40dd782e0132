"""Paraphrases and negations: `python -m benchmarks.paraphrase TEXT_FOLDER`.

The MSR corpus is for non-commercial use, so the weights that are fitted on it here are not shipped.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from models.autoencoder.examples import Paraphrase, line_of, read_paraphrases
from models.autoencoder.model import (
    THRESHOLD,
    WORD_FEATURES,
    Autoencoder,
    paraphrase_score,
    probabilities,
)
from models.kinds import load_model
from models.matching.labels import f1_score
from models.store.bundle import read_bundle
from models.store.starters import STARTER_FOLDER
from models.translation import l2_normalise
from models.vectors import WordVectors
from models.version import Flags, Floats
from training.autoencoder.train import fit_logistic, pair_features
from training.starter.data import read_tatoeba

VALID_EVERY = 4


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    valid: Annotated[bool, typer.Option(help="Score a part of the training file.")] = False,
    starters: Annotated[Path, typer.Option(help="The folder of bundles.")] = STARTER_FOLDER,
) -> None:
    model = Autoencoder(read_bundle(starters / "autoencoder.samesku"))
    skipgram = load_model(read_bundle(STARTER_FOLDER / "skipgram.samesku"))
    pairs = list(read_paraphrases(folder / "msrp/train.csv.gz"))
    is_train = np.arange(len(pairs)) % VALID_EVERY > 0 if valid else np.ones(len(pairs), bool)
    pairs += [] if valid else read_paraphrases(folder / "msrp/test.csv.gz")
    is_train = np.pad(is_train, (0, len(pairs) - len(is_train)))
    found, labels = pair_features(model, pairs)
    feature_sets = {
        "Averaged `skipgram` vectors": _cosines(skipgram.vectors, pairs),
        "Averaged vectors of the autoencoder": _cosines(model.vectors, pairs),
        "Without phrase vectors": found[:, :WORD_FEATURES],
        "The autoencoder": found,
    }
    print(f"{is_train.sum():,} pairs to fit, {(~is_train).sum():,} to score\n| | Accuracy | F1 |")
    _row("Always yes", np.ones((~is_train).sum()), labels[~is_train])
    for name, features in feature_sets.items():
        weights = fit_logistic(features[is_train], labels[is_train])
        _row(name, probabilities(weights, features[~is_train]), labels[~is_train])
    variants = {
        "The starter, with `negation` off": Autoencoder(replace(model.trained, settings={})),
        "The starter as shipped": model,
    }
    scored = [pair for pair, is_fitted in zip(pairs, is_train, strict=True) if not is_fitted]
    for name, starter in variants.items():
        _row(name, _scores(starter, scored), labels[~is_train])

    denied, reworded = _negated_pairs(folder, valid)
    print(f"\n| Called paraphrases | {len(denied)} negations | {len(reworded)} rewordings |")
    for name, starter in variants.items():
        shares = [np.mean(_scores(starter, each) >= THRESHOLD) for each in (denied, reworded)]
        print(f"| {name} | {shares[0]:.1%} | {shares[1]:.1%} |")


def _negated_pairs(folder: Path, valid: bool) -> tuple[list[Paraphrase], list[Paraphrase]]:
    """Pair Tatoeba's negative sentences with their affirmations, and with their rewordings.

    The Spanish side gives the labels: the same words but for one `no`, or the very same words.
    Half of the sentences, by hash, are for validation.
    """
    meanings: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for english, spanish in read_tatoeba(folder):
        meanings.setdefault(line_of(spanish).words, []).append(line_of(english).words)
    denied, reworded = [], []
    for meaning, texts in meanings.items():
        if "no" not in meaning or (zlib.crc32(" ".join(meaning).encode()) % 2 == 0) != valid:
            continue
        affirmed = tuple(word for word in meaning if word != "no")
        if meaning.count("no") == 1 and affirmed in meanings:
            denied.append(Paraphrase(texts[0], meanings[affirmed][0], False))
        if texts[0] != texts[-1]:
            reworded.append(Paraphrase(texts[0], texts[-1], True))
    return denied, reworded


def _scores(model: Autoencoder, pairs: Sequence[Paraphrase]) -> Floats:
    return np.array([paraphrase_score(model, pair.left, pair.right) for pair in pairs])


def _cosines(vectors: WordVectors, pairs: Sequence[Paraphrase]) -> Floats:
    lefts, rights = (
        l2_normalise(np.array([each.vector for each in vectors.embed([" ".join(w) for w in side])]))
        for side in ([pair.left for pair in pairs], [pair.right for pair in pairs])
    )
    cosines: Floats = (lefts * rights).sum(axis=1, keepdims=True)
    return cosines


def _row(name: str, scores: Floats, labels: Flags) -> None:
    answers = scores >= THRESHOLD
    accuracy, f1 = 100 * np.mean(answers == labels), 100 * f1_score(answers, labels)
    print(f"| {name} | {accuracy:.1f} | {f1:.1f} |")


if __name__ == "__main__":
    typer.run(main)
