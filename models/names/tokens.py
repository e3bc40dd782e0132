"""The unit of a reading, and the part that it plays in a name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from models.names.kinds import KINDS, Kind
from models.names.quantities import Quantity


class Token(NamedTuple):
    """`text` is as written but folded, and `compact` is that without its spaces.

    Tokens with one `meaning` are the same thing spelled apart, as "blk" and "schwarz" are.
    A meaning may refine another after a slash, as "blue/navy" does.
    """

    text: str
    compact: str
    meaning: str
    role: str
    quantity: Quantity | None = None

    @property
    def kind(self) -> Kind | None:
        return KIND_OF_ROLE.get(self.role)

    @property
    def family(self) -> str:
        return self.meaning.partition("/")[0]


def make_token(
    text: str, role: str, meaning: str | None = None, quantity: Quantity | None = None
) -> Token:
    return Token(text, text.replace(" ", ""), meaning or text, role, quantity)


def columns(tokens: Sequence[Token]) -> list[tuple[Any, ...]]:
    """Each field of all the tokens, which is far quicker to get at once than one by one."""
    return list(zip(*tokens, strict=True)) or [()] * len(Token._fields)


KIND_OF_ROLE: dict[str, Kind] = {kind: kind for kind in KINDS} | {
    "code": "model",
    "mpn": "model",
    "number": "model",
    "generation": "model",
    "version": "edition",
    "platform": "edition",
    "format": "edition",
    "formula": "flavour",
    "memory": "storage",
    "alone": "bundle",
    "for": "accessory",
    "for_after": "accessory",
}
