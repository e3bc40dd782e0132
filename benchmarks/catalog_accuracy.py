"""How well search, link and dedupe do on the public catalogues, beside TF-IDF.

    python -m benchmarks.catalog_accuracy DATA_FOLDER [--bundle FILE] [--only SET]

With a bundle that was trained without a set, `--only` that set gives its left-out figures.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from app.feedback.corrections import Corrections
from app.verdicts import Judge
from benchmarks.baselines.catalogues import tfidf_components, tfidf_firsts
from benchmarks.support.scores import link_scores, pairwise_scores, read_matches
from models.files.products import read_listings
from models.kinds import load_matcher
from models.listing import Listing
from models.matching.verdict import MatchOptions
from models.product import Product
from models.search.clusters.dedupe import cluster_listings
from models.search.clusters.linkage import Linkage
from models.search.linking import link_offers
from models.search.ranking import rank
from models.search.shelf import shelve
from models.store.bundle import read_bundle
from models.store.starters import STARTER_FOLDER

SEARCH_TARGETS = {"abt-buy": 94, "amazon-google": 84, "walmart-amazon": 77}
SETS = [*SEARCH_TARGETS, "pricerunner"]
COSINES = (0.5, 0.6, 0.7, 0.8, 0.9)


def main(
    data_folder: Annotated[Path, typer.Argument(help=f"Holds {', '.join(SETS)}.")],
    bundle: Annotated[Path, typer.Option()] = STARTER_FOLDER / "equivalence.samesku",
    only: Annotated[list[str] | None, typer.Option(help="A set to score. Repeat for more.")] = None,
    offers: Annotated[str, typer.Option(help="The file of pricerunner.")] = "offers-test",
) -> None:
    matcher = load_matcher(read_bundle(bundle))
    judge = Judge(bundle.stem, 1, matcher, MatchOptions(), Corrections())
    for name in only or SETS:
        if name not in SETS:
            raise typer.BadParameter(f"The sets are {', '.join(SETS)}.")
        if name in SEARCH_TARGETS:
            _search(data_folder / name, judge)
        if name == "abt-buy":
            _link(data_folder / name, judge)
        if name == "pricerunner":
            _dedupe(data_folder / name / f"{offers}.csv.gz", judge)


def _search(folder: Path, judge: Judge) -> None:
    """Each left name that has a match is sought among all the right names."""
    matches = read_matches(folder)
    queries = [each for each in _names_only(folder / "left.csv.gz") if each.id in matches]
    catalogue = _names_only(folder / "right.csv.gz")
    ranked = rank([query.product for query in queries], shelve(catalogue), judge)
    firsts = [hits[0].listing.id if hits else "" for hits in ranked]
    ours, theirs = (
        sum(first in matches[query.id] for query, first in zip(queries, ids, strict=True))
        for ids in (firsts, tfidf_firsts(queries, catalogue))
    )
    print(
        f"Search {folder.name}: right first for {ours / len(queries):.1%} of {len(queries):,} "
        f"(target: {SEARCH_TARGETS[folder.name]}%; TF-IDF: {theirs / len(queries):.1%})"
    )


def _link(folder: Path, judge: Judge) -> None:
    """The two files as the command reads them by default, against every matching pair."""
    shelf = shelve(read_listings(folder / "right.csv.gz"))
    links = list(link_offers(read_listings(folder / "left.csv.gz"), shelf, judge))
    for decisions in (["match"], ["match", "review"]):
        made = {(o.id, hit.listing.id) for o, hit, verdict in links if hit and verdict in decisions}
        scores = link_scores(made, read_matches(folder))
        print(f"Link {folder.name}, counting {' and '.join(decisions)}: {scores} (target: F1 92)")


def _dedupe(path: Path, judge: Judge) -> None:
    offers = list(read_listings(path))
    linkage = Linkage(replace(judge, options=MatchOptions(ignore=frozenset(["colour"]))))
    groups = cluster_listings((offer._replace(cluster=None) for offer in offers), linkage)
    places = {offer.id: place for place, group in enumerate(groups) for offer in group}
    ours = pairwise_scores(offers, [places[offer.id] for offer in offers])
    print(f"Dedupe {path.name}, ignoring colour: {ours} (target: F1 75)")
    best = max(pairwise_scores(offers, labels) for labels in tfidf_components(offers, COSINES))
    print(f"  TF-IDF with connected components, at its best threshold on this file: {best}")


def _names_only(path: Path) -> list[Listing]:
    return [Listing(each.id, Product(each.product.name)) for each in read_listings(path)]


if __name__ == "__main__":
    typer.run(main)
