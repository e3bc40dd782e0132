import pytest

from models.kinds import load_model
from models.matching.verdict import MatchOptions
from models.product import Product
from models.store.starters import read_starter


@pytest.fixture(scope="session")
def matcher():
    return load_model(read_starter("equivalence"))


@pytest.fixture(scope="session")
def judge(matcher):
    def one_verdict(left, right, ignore=(), **options):
        pair = tuple(side if isinstance(side, Product) else Product(side) for side in (left, right))
        return matcher.predict([pair], MatchOptions(frozenset(ignore), **options))[0]

    return one_verdict
