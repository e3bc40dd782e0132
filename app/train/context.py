"""The context family: trained on shops, each one file of offers whose items are known.

A model is evaluated by linking and de-duplicating a shop with its barcodes hidden. The gate does
the same, and counts only held-out items.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from app.inference import choose_matcher
from app.jobs.running import RunningJob
from app.services import Services
from app.storage.model_cache import LoadedModel
from app.train.datasets import Dataset, choose_datasets, open_dataset
from app.train.family import Challenger, CommandContext, Family, TrainArguments, TrainingSpec
from app.train.gate import Gate, GateScores, group_into_blocks, mean_of_ratios
from models.batches import ProgressCallback, ignore_progress
from models.context.model import ContextModel, ContextSettings
from models.errors import InvalidInputError
from models.files.products import read_listings
from models.kinds import family_settings
from models.names.barcodes import extract_gtins, normalise_gtin
from models.names.text import normalise_text
from models.product import Listing, Product
from models.resolution.clusters import (
    Clustering,
    ClusterMerger,
    PartialCluster,
    cluster_listings,
    find_edges,
)
from models.resolution.linking import link_ranked
from models.resolution.pairs import PairClassifier
from models.resolution.policy import PolicyOptions, Resolution
from models.resolution.resolver import Resolver
from models.resolution.runs import resolve_offers
from models.retrieval.offers import group_listings
from models.retrieval.table import index_table
from models.store.starters import read_starter
from models.version import Flags, Floats, Integers

if TYPE_CHECKING:
    from training.loop import OnEpoch

# At least this many training offers must repeat an item.
MIN_REPEATS = 20
MAX_OFFERS = 50_000
MAX_OFFERS_PER_ITEM = 50

HELD_OUT_ONE_IN = 5
MIN_HELD_OUT_ITEMS = 5

# Maps counts of right, accepted and expected matches to the numerator and denominator of F0.5. F1
# would let a model buy recall with the precision that users ask for.
_F_HALF = np.array([[1.25, 0], [0, 1], [0, 0.25]])
# Clusters have no score to threshold, so their best F1 is the best over these target precisions.
PRECISIONS = (0.5, 0.8, 0.9, 0.95, 0.99)

# All the offers of one item.
ItemOffers = list[Listing]


def check_data(services: Services, spec: TrainingSpec) -> None:
    """Refuse a job unless every shop has enough repeated items to train on."""
    for dataset, items in _read_shops(services, spec):
        training_offers(items, dataset.name, holding_out=True)


def train_on_datasets(job: RunningJob, spec: TrainingSpec, on_epoch: "OnEpoch") -> Challenger:
    """Train on uploaded offers, holding out items for the gate.

    It always starts from the starter, which has seen more kinds of shop than any one user has.
    """
    from training.context.train import LabelledShop, train_context

    loaded, classifier = _read_shops(job.services, spec), _default_classifier(job.services)
    shops = [
        LabelledShop(training_offers(items, dataset.name, holding_out=True), classifier)
        for dataset, items in loaded
    ]
    settings = family_settings(ContextSettings, spec.kind, spec.settings)
    model = train_context(shops, settings, job.report, start=read_starter(spec.kind))
    gate = ContextGate([items for _, items in loaded], classifier, job.report)
    return Challenger(model, gate, {"datasets": [dataset.id for dataset, _ in loaded]})


def train_on_files(services: Services, args: TrainArguments) -> Challenger:
    """Train on the command's files, each of which is one shop."""
    from training.context.train import LabelledShop, train_context

    args.refuse("catalog", "start_from", "valid")
    settings = family_settings(ContextSettings, args.kind, args.settings)
    classifier = _default_classifier(services)
    shop_items, shops = [], []
    for file in args.files:
        items = _read_file(file, args.command)
        offers = sum(map(len, items))
        args.command.log(f"Read {offers:,} offers of {len(items):,} items from {file.name}.")
        shops.append(
            LabelledShop(training_offers(items, file.name, holding_out=args.gated), classifier)
        )
        shop_items.append(items)
    start = None if args.from_scratch else read_starter(args.kind)
    with args.command.progress() as report:
        model = train_context(shops, settings, report, start=start)
    return Challenger(model, ContextGate(shop_items, classifier), {})


def evaluate_file(
    services: Services, loaded: LoadedModel, file: Path, command: CommandContext
) -> dict[str, Any]:
    """Link and de-duplicate one shop's offers, and measure both against their known items."""
    assert isinstance(loaded.model, ContextModel)
    items = _read_file(file, command)
    resolver = Resolver(_default_classifier(services), loaded.model)
    with command.progress() as report:
        evaluations = {
            "link": _evaluate_link(items, resolver, report),
            "dedupe": _evaluate_dedupe(items, resolver, report, PRECISIONS),
        }
    tasks = {
        task: _precision_recall_f1(evaluation.counts) | {"best_f1": evaluation.best_f1}
        for task, evaluation in evaluations.items()
    }
    return {"offers": sum(map(len, items)), "items": len(items), **tasks}


FAMILY = Family(check_data, train_on_datasets, train_on_files, evaluate_file)


def _default_classifier(services: Services) -> PairClassifier:
    """Build the default matcher's classifier, without feedback, which would leak the answers."""
    return PairClassifier(choose_matcher(services).matcher)


# Training data


def _read_shops(services: Services, spec: TrainingSpec) -> list[tuple[Dataset, list[ItemOffers]]]:
    """Read the named datasets, or else all that hold offers."""
    with services.database.read() as connection:
        datasets = choose_datasets(connection, spec.datasets, "offers")
    if not datasets or spec.catalog is not None:
        raise InvalidInputError(
            "A context model learns from uploaded offers alone. Upload each shop's to "
            "/v1/admin/datasets, with a `cluster` or `gtin` column, and leave `catalog` out: a "
            "catalogue teaches itself.",
            code="no_labels",
        )
    return [(dataset, _read_dataset(services, dataset)) for dataset in datasets]


def _read_dataset(services: Services, dataset: Dataset) -> list[ItemOffers]:
    with open_dataset(services, dataset) as file:
        return group_offers_by_item(file.offers(), dataset.name)


def _read_file(file: Path, command: CommandContext) -> list[ItemOffers]:
    """Read one shop's file. Ids play no part, so a repeated or unclear one is not refused."""
    options = replace(command.options, columns={"id": "", **command.options.columns})
    with command.warnings() as warn:
        listings = read_listings(file, options, on_problem=command.on_problem, on_warning=warn)
        return group_offers_by_item(listings, file.name)


def group_offers_by_item(listings: Iterable[Listing], file_name: str) -> list[ItemOffers]:
    """Group offers by item, with their barcodes removed and the item as their `cluster`.

    Their order and new ids depend neither on the file's order nor on its ids, which may give the
    items away.
    """
    groups = (
        sorted(map(_without_barcodes, group), key=_digest_of)[:MAX_OFFERS_PER_ITEM]
        for group in group_listings(listings)
    )
    shuffled = sorted(groups, key=lambda group: _digest(list(map(_digest_of, group))))
    if max(map(len, shuffled), default=0) < 2:
        raise InvalidInputError(
            f"No two offers in {file_name} share a `cluster` or a valid `gtin`. Add one of those "
            "columns.",
            code="no_labels",
        )
    totals = accumulate(map(len, shuffled))
    kept = (group for group, total in zip(shuffled, totals, strict=True) if total <= MAX_OFFERS)
    return [
        [each._replace(id=_digest([item, at]), cluster=str(item)) for at, each in enumerate(group)]
        for item, group in enumerate(kept)
    ]


def _without_barcodes(listing: Listing) -> Listing:
    product = listing.product
    hidden = product._replace(
        name=_without_codes(product.name) or "?",
        mpn=None if _is_its_barcode(product.mpn, product) else product.mpn,
        gtins=(),
        attributes=tuple(
            each for each in product.attributes if not _is_its_barcode(each[1], product)
        ),
        description=_without_codes(product.description or "") or None,
    )
    return Listing("", hidden, listing.source)


def _is_its_barcode(value: str | None, product: Product) -> bool:
    """Tell whether a field's value gives the product's barcode.

    A valid check digit is not enough: one short part number in ten has one by chance.
    """
    gtin = normalise_gtin(value) if value else None
    is_stated = gtin is not None and gtin in map(normalise_gtin, product.gtins)
    return is_stated or bool(value and extract_gtins(value.lower())[1])


def _without_codes(text: str) -> str:
    rest, gtins = extract_gtins(normalise_text(text))
    return " ".join(rest.split()) if gtins else text


def _digest_of(listing: Listing) -> str:
    return _digest([*listing.product, listing.source])


def _digest(value: object) -> str:
    return blake2b(ascii(value).encode(), digest_size=8).hexdigest()


# Hold-out


def is_held_out(item: ItemOffers) -> bool:
    """Tell whether an item is held out for the gate.

    The hash is of its alphabetically first name, so that it stays on its side as the file grows.
    """
    name = min(" ".join(each.product.name.casefold().split()) for each in item)
    return int(_digest(name), 16) % HELD_OUT_ONE_IN == 0


def training_offers(
    items: Sequence[ItemOffers], file_name: str, *, holding_out: bool
) -> list[Listing]:
    """List a shop's offers to train on, refusing the shop if too few repeat an item."""
    kept = [item for item in items if not (holding_out and is_held_out(item))]
    if (repeats := sum(len(item) - 1 for item in kept)) < MIN_REPEATS:
        raise InvalidInputError(
            f"Only {repeats} offers to learn from in {file_name} repeat an item, and a context "
            f"model needs {MIN_REPEATS}. Give more offers, several to an item.",
            code="too_few_labels",
        )
    return [listing for item in kept for listing in item]


# Gate


@dataclass(frozen=True)
class ContextGate(Gate):
    """The context model's gate. `merit` is the mean F0.5 of link and dedupe.

    Each of the `shops` is run whole, so that a held-out item has all its look-alikes, but only
    held-out items are counted.
    """

    shops: Sequence[Sequence[ItemOffers]]
    classifier: PairClassifier
    report: ProgressCallback = ignore_progress

    examples = "offers"
    one_in = HELD_OUT_ONE_IN

    @property
    def size(self) -> int:
        return int(self._sizes[self._held_out].sum())

    @property
    def total(self) -> int:
        return int(self._sizes.sum())

    def scores(self, model: Any) -> GateScores | None:
        if (self._sizes[self._held_out] > 1).sum() < MIN_HELD_OUT_ITEMS:
            return None
        resolver = Resolver(self.classifier, model)
        counts = {
            task: np.concatenate([run(shop, resolver, self.report).counts for shop in self.shops])
            for task, run in {"link": _evaluate_link, "dedupe": _evaluate_dedupe}.items()
        }
        by_item = np.stack([task_counts @ _F_HALF for task_counts in counts.values()], axis=1)
        blocks = group_into_blocks(np.flatnonzero(self._held_out).tolist(), str)
        tallies = np.array([by_item[block].sum(axis=0) for block in blocks])
        tasks = {
            task: _precision_recall_f1(task_counts[self._held_out])
            for task, task_counts in counts.items()
        }
        overall = round(float(mean_of_ratios(tallies.sum(axis=0))), 4)
        return GateScores({"offers": self.size, "merit": overall, "tasks": tasks}, tallies)

    @cached_property
    def _held_out(self) -> Flags:
        return np.array([is_held_out(item) for shop in self.shops for item in shop], bool)

    @cached_property
    def _sizes(self) -> Integers:
        return np.array([len(item) for shop in self.shops for item in shop], int)


class _TaskEvaluation(NamedTuple):
    """The result of link or dedupe.

    `counts` has a row for each item: how many matches were right, accepted and expected.
    """

    counts: Floats
    best_f1: float


def _evaluate_link(
    items: Sequence[ItemOffers], resolver: Resolver, report: ProgressCallback = ignore_progress
) -> _TaskEvaluation:
    """Link the offers to a catalogue made of one offer of every second item.

    The other items are left out because real catalogues lack much that is offered.
    """
    item_of, in_catalogue = _items_by_id(items), _catalogue_items(items)
    offers = [each for at, item in enumerate(items) for each in item[at in in_catalogue :]]
    catalogue = sorted(_unlabelled(items[at][0] for at in in_catalogue), key=lambda each: each.id)
    retriever = index_table(catalogue)
    run = resolve_offers(
        _unlabelled(offers), retriever, resolver.with_retriever(retriever), report=report
    )
    links = link_ranked(run.ranked(), run.resolver)
    counts = np.zeros((len(items), 3))
    for link in links:
        item, accepted = item_of[link.offer.id], link.decision == "match"
        counts[item] += accepted and _is_right(link, item_of), accepted, item in in_catalogue
    scored = [(each.best.verdict.score, _is_right(each, item_of)) for each in links if each.best]
    return _TaskEvaluation(counts, _best_f1(scored, counts[:, 2].sum()))


def _catalogue_items(items: Sequence[ItemOffers]) -> set[int]:
    """Choose every second item for the catalogue.

    Items with one offer alternate separately, so that some offer can always be found.
    """
    several = [at for at, item in enumerate(items) if len(item) > 1]
    single = [at for at, item in enumerate(items) if len(item) == 1]
    return {*several[::2], *single[::2]}


def _is_right(link: Resolution, item_of: dict[str, int]) -> bool:
    return link.best is not None and item_of[link.best.listing.id] == item_of[link.offer.id]


def _best_f1(scored: Sequence[tuple[float, bool]], expected: float) -> float:
    """Find the best F1 that any one threshold on the score gives."""
    taken, right = Counter(score for score, _ in scored), Counter(s for s, ok in scored if ok)
    cuts = sorted(taken, reverse=True)
    found, accepted = (np.cumsum([counts[cut] for cut in cuts]) for counts in (right, taken))
    return round(float((2 * found / (accepted + expected)).max(initial=0)), 4)


def _evaluate_dedupe(
    items: Sequence[ItemOffers],
    resolver: Resolver,
    report: ProgressCallback = ignore_progress,
    precisions: Iterable[float] = (),
) -> _TaskEvaluation:
    """Cluster the offers and count pairs. Each of the extra `precisions` costs another merge."""
    listings = _unlabelled(each for item in items for each in item)
    clustering = cluster_listings(listings, resolver, report=report)
    counts = _count_pairs(clustering.clusters, items)
    others = (_count_pairs(_reclustered(clustering, each), items) for each in precisions)
    return _TaskEvaluation(
        counts, max(_precision_recall_f1(each)["f1"] for each in (counts, *others))
    )


def _count_pairs(clusters: Iterable[Sequence[Listing]], items: Sequence[ItemOffers]) -> Floats:
    """Count each item's right, accepted and expected pairs. A wrong pair counts half for each."""
    item_of, counts = _items_by_id(items), np.zeros((len(items), 3))
    counts[:, 2] = [len(item) * (len(item) - 1) / 2 for item in items]
    for cluster in clusters:
        for item, members in Counter(item_of[each.id] for each in cluster).items():
            counts[item, :2] += members * (members - 1) / 2, members * (len(cluster) - 1) / 2
    return counts


def _reclustered(clustering: Clustering, precision: float) -> Iterator[list[Listing]]:
    """Merge the same scored pairs again, at another target precision."""
    resolver = replace(clustering.run.resolver, options=PolicyOptions(precision))
    edges = find_edges(replace(clustering.run, resolver=resolver))
    groups = ClusterMerger(
        map(PartialCluster, clustering.exact_duplicates), resolver, one_per_source=False
    ).merge(edges)
    return (group.listings for group in groups)


def _precision_recall_f1(counts: Floats) -> dict[str, float]:
    right, accepted, expected = counts.sum(axis=0).tolist()
    ratios = {
        "precision": (right, accepted),
        "recall": (right, expected),
        "f1": (2 * right, accepted + expected),
    }
    return {
        name: round(part / whole, 4) if whole else 0.0 for name, (part, whole) in ratios.items()
    }


def _items_by_id(items: Sequence[ItemOffers]) -> dict[str, int]:
    return {listing.id: at for at, item in enumerate(items) for listing in item}


def _unlabelled(listings: Iterable[Listing]) -> list[Listing]:
    return [listing._replace(cluster=None) for listing in listings]
