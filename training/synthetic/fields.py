"""A labelled pair as it would look from shops that state a part number beside the name."""

from random import Random

from models.names.reader import read
from models.product import LabelledPair, Product

SHORTEST_PART_NUMBER = 5
# Each is a chance, for one listing.
_STATED, _ALSO_IN_NAME = 0.85, 0.5
# Some shops put a stock number of their own in the field.
_STOCK_NUMBER = 0.04


def with_part_numbers(pair: LabelledPair, random: Random) -> LabelledPair | None:
    """Codes in a name may be anyone's, but two stated part numbers are the makers' own."""
    left, right = (_codes(product) for product in pair[:2])
    if not (left or right):
        return None
    if pair.match:
        left = right = [code for code in left if code in right] or max(left, right)
    else:
        left, right = [c for c in left if c not in right], [c for c in right if c not in left]
    return LabelledPair(
        _stating(pair.left, left, random), _stating(pair.right, right, random), pair.match
    )


def _codes(product: Product) -> list[str]:
    return [code for code in read(product).codes if len(code) >= SHORTEST_PART_NUMBER]


def _stating(product: Product, codes: list[str], random: Random) -> Product:
    if random.random() < _STOCK_NUMBER:
        return product._replace(mpn=str(random.randrange(10**4, 10**7)))
    if not codes or random.random() > _STATED:
        return product
    code = max(codes, key=len)
    if random.random() < _ALSO_IN_NAME:
        return product._replace(mpn=code)
    rest = " ".join(token.text for token in read(product).tokens if token.text != code)
    return Product(rest or product.name, mpn=code)
