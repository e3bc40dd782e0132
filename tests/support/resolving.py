"""The starters as a resolver, with no database, and the runs that the commands make with one."""

from functools import cache

from app.storage.corrections import Corrections
from app.storage.labels import FeedbackLabel
from models.context.model import load_context
from models.kinds import load_matcher
from models.matching.verdict import MatchOptions
from models.product import LabelledPair, Listing, Product
from models.resolution.linking import link_ranked
from models.resolution.pairs import PairClassifier
from models.resolution.policy import PolicyOptions
from models.resolution.resolver import Resolver
from models.resolution.runs import resolve_offers
from models.retrieval.table import index_table
from models.store.starters import read_starter
from models.store.tables import now


@cache
def _starters():
    return load_matcher(read_starter("equivalence")), load_context(read_starter("context"))


def make_resolver(labels=(), explain=False, ignore=frozenset(), **policy):
    """`labels` are of two names, and whether they are the same item."""
    matcher, context = _starters()
    corrections = Corrections(
        FeedbackLabel(id, None, LabelledPair(Product(left), Product(right), match), now())
        for id, (left, right, match) in enumerate(labels)
    )
    judge = PairClassifier(matcher, MatchOptions(ignore=ignore, explain=explain), corrections)
    return Resolver(judge, context, PolicyOptions(**policy))


def run_link(offers, catalogue, one_to_one=False, **options):
    """The answers, and the run that gave them."""
    shelf = index_table(sorted(catalogue, key=lambda listing: listing.id))
    run = resolve_offers(offers, shelf, make_resolver(**options).with_retriever(shelf))
    return link_ranked(run.ranked(), run.resolver, one_to_one=one_to_one), run


def outcomes(links):
    return {link.offer.id: (link.best and link.best.listing.id, link.decision) for link in links}


def listings(*names):
    return [Listing(name, Product(name)) for name in names]
