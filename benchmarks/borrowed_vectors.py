"""Whether better word vectors help `equivalence` in shops that it has not seen.

    python -m benchmarks.borrowed_vectors DATA_FOLDER SHOPS_FOLDER

Each start is trained by a short form of the starter's recipe, without four of the pair sets. It is
scored on their validation files, and on those of the two sets that no starter sees.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Annotated

import numpy as np
import typer
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.metrics import average_precision_score

from models.equivalence.model import EquivalenceScorer
from models.equivalence.vocabulary import GRAMS_PER_WORD
from models.kinds import load_matcher, load_model
from models.matching.labels import f1_score
from models.matching.matcher import MatcherSettings
from models.matching.verdict import MatchOptions
from models.names.parser import token_strings
from models.product import LabelledPair
from models.retrieval.offers import group_offers
from models.store.bundle import read_bundle
from models.store.starters import STARTER_FOLDER
from models.vectors import WordVectors, unit_vectors
from models.version import EmbeddingTable, Floats, TrainedModel
from training.matcher.data import TrainingSet
from training.matcher.equivalence import PRETRAINED_SPREAD, random_model
from training.matcher.train import fit_matcher
from training.starter.command import Folder, print_to_stderr
from training.starter.data import SHOP_PAIRS, UNSEEN_SETS, read_offers, read_shop, read_split
from training.starter.matchers import StarterData, starter_settings

LEFT_OUT = ("abt-buy", "amazon-google", "walmart-amazon", "wdc-products")
SHARE_OF_PAIRS, EPOCHS, DIMENSIONS = 0.25, 4, 64
# Contrastive training.
PASSES, ITEMS_AT_ONCE, TEMPERATURE, RATE = 4, 256, 0.1, 0.05

Items = list[list[str]]


def main(
    folder: Folder,
    shops: Folder,
    seed: Annotated[list[int] | None, typer.Option(help="By default 0 and 1.")] = None,
    starters: Annotated[Path, typer.Option(help="The folder of bundles.")] = STARTER_FOLDER,
) -> None:
    training_set = _sampled(StarterData(folder, shops).training_set(LEFT_OUT))
    frozen = replace(
        training_set, regularisation=training_set.regularisation._replace(table_pace=0)
    )
    valid = {name: read_split(folder, name, "valid") for name in (*LEFT_OUT, *UNSEEN_SETS)}
    products = load_model(read_bundle(starters / "products.samesku")).vectors
    items = _items(folder, shops)
    print("F1 and average precision:", *valid, "mean")
    for each in seed or range(2):
        settings = starter_settings("equivalence", each).model_copy(update={"epochs": EPOCHS})
        pretrained = _pretrained(products, settings)
        runs = {
            "random": (training_set, None),
            "products": (training_set, pretrained),
            "products, frozen": (frozen, pretrained),
            "contrastive": (training_set, _contrasted(random_model(settings), items, each)),
        }
        for name, (data, start) in runs.items():
            model = fit_matcher("equivalence", data, settings, start)
            scores = [_scores(model, pairs) for pairs in valid.values()]
            cells = (f"{f1:.1f}/{mean:.1f}" for f1, mean in (*scores, np.mean(scores, axis=0)))
            print(f"{name:17} seed {each}", *cells, flush=True)


def _sampled(whole: TrainingSet) -> TrainingSet:
    random = Random(0)
    parts = [
        part._replace(pairs=random.sample(part.pairs, int(SHARE_OF_PAIRS * len(part.pairs))))
        for part in whole.parts
    ]
    return replace(whole, parts=parts)


def _scores(model: TrainedModel, pairs: list[LabelledPair]) -> tuple[float, float]:
    """Give F1 at the model's own threshold, and average precision, which needs no threshold."""
    verdicts = load_matcher(model).predict([pair[:2] for pair in pairs], MatchOptions())
    labels = np.array([pair.match for pair in pairs])
    f1 = f1_score(np.array([verdict.match for verdict in verdicts]), labels)
    return 100 * f1, 100 * average_precision_score(labels, [each.score for each in verdicts])


def _pretrained(products: WordVectors, settings: MatcherSettings) -> TrainedModel:
    """Start with every word of `products`, so that a new shop's words have their vectors too."""
    model = random_model(settings.model_copy(update={"dimensions": DIMENSIONS}))
    words = tuple(dict.fromkeys([*model.table.words, *products.table.words]))
    directions = unit_vectors(np.array([each.vector for each in products.embed(words)]))
    vectors = PCA(DIMENSIONS, random_state=0).fit_transform(directions)
    table = EmbeddingTable(words, vectors * PRETRAINED_SPREAD / vectors.std())
    return replace(model, table=table, arrays=model.arrays | {"rarities": np.ones(len(words))})


def _items(folder: Path, shops: Path) -> Items:
    """List the names of each item that has several, in an order that puts look-alikes together."""
    sets = [read_offers(folder, "train"), *(read_shop(shops, name) for name in SHOP_PAIRS)]
    groups = (group for listings in sets for group in group_offers(listings))
    items = (sorted({product.name.casefold() for product in group}) for group in groups)
    return sorted(names for names in items if len(names) > 1)


def _contrasted(model: TrainedModel, items: Items, seed: int) -> TrainedModel:
    """Train the words and letter triples so that a name's sum picks out another of its item."""
    scorer, random = EquivalenceScorer(model), np.random.default_rng(seed)
    grams = scorer.vocabulary.grams(model.table.words)
    table = np.concatenate([model.table.vectors - scorer.grams[grams].mean(axis=1), scorer.grams])
    bags, squares = _bags(scorer, [name for item in items for name in item]), np.zeros(len(table))
    for _ in range(PASSES):
        losses = [_step(bags[rows], table, squares) for rows in _batches(items, random)]
        print_to_stderr(f"Contrastive loss {np.mean(losses):.3f}")
    own, triples = np.split(table, [len(grams)])
    words = replace(model.table, vectors=own + triples[grams].mean(axis=1))
    return replace(model, table=words, arrays=model.arrays | {"grams": triples})


def _bags(scorer: EquivalenceScorer, names: list[str]) -> csr_array:
    """Give each name its share of each row: of the words' own, and then of the triples'."""
    tokens, vocabulary = list(map(token_strings, names)), scorer.vocabulary
    words, size = [word for name in tokens for word in name], len(vocabulary.words)
    columns = np.column_stack([vocabulary.rows(words), vocabulary.grams(words) + size])
    shares = np.append(1, np.full(GRAMS_PER_WORD, 1 / GRAMS_PER_WORD)) * (columns >= 0)
    rows = np.repeat(np.arange(len(names)), [len(name) * columns.shape[1] for name in tokens])
    shape = len(names), size + vocabulary.buckets
    return csr_array((shares.ravel(), (rows, columns.clip(0).ravel())), shape)


def _batches(items: Items, random: np.random.Generator) -> Iterator[list[int]]:
    """Yield the rows of one name of each of some neighbouring items, and then of another."""
    sizes = np.array(list(map(len, items)))
    first = random.integers(sizes)
    pairs = sizes.cumsum() - sizes + [first, (first + random.integers(1, sizes)) % sizes]
    for start in random.permutation(range(0, len(items), ITEMS_AT_ONCE)):
        yield pairs[:, start : start + ITEMS_AT_ONCE].ravel().tolist()


def _step(bags: csr_array, table: Floats, squares: Floats) -> float:
    """Take one Adagrad step on the InfoNCE loss, whose negatives are the batch's other items."""
    used = np.unique(bags.indices)
    sums = bags[:, used] @ table[used]
    directions = unit_vectors(sums)
    left, right = np.split(directions, 2)
    chances = softmax(left @ right.T / TEMPERATURE, axis=1)
    errors = chances - np.eye(len(left))
    slopes = np.concatenate([errors @ right, errors.T @ left])
    slopes -= directions * (slopes * directions).sum(axis=1, keepdims=True)
    gradient = bags[:, used].T @ (slopes / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-6))
    squares[used] += (gradient**2).mean(axis=1)
    table[used] -= RATE * gradient / np.sqrt(squares[used, None] + 1e-8)
    return float(-np.log(chances.diagonal()).mean())


if __name__ == "__main__":
    typer.run(main)
