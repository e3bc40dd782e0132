"""Rules that find a title's fields among the name parser's tokens.

Each rule gives its candidates, the best first. They also label the titles that the tagger learns
from, which is how it comes to find what no lexicon lists.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile

from models.names.tokens import Token
from models.tagger.titles import Extent, PlacedToken, Title, is_product_line

_MODEL_ROLES = frozenset(["code", "number", "tier", "generation"])
_LONGEST_NAMED_MODEL = 4
_BETWEEN_COLOURS = re.compile(r" ?[/&+-] ?| and ", re.IGNORECASE)
_NUMBER = r"(?<![\w.,/])\d+(?:[.,]\d+)? ?"
# Notations that the lexicons lack: Hebrew units, and the Croatian `6 kom` and `30/1` for a pack.
_OTHER_QUANTITY = re.compile(rf"""{_NUMBER}(?:ק["״]?ג|מ["״]?ל|גרם|גר|ג|ליטר|ל)(?!\w)""")
_OTHER_PACK = re.compile(
    rf"{_NUMBER}(?:kom(?:ada)?|יחידות|יח)(?!\w)|(?<![\w.,/])\d{{1,3}}/1(?![\w/]|[.,]\d)", re.I
)
_OTHER_SIZE = re.compile(rf"""{_NUMBER}(?:ס["״]?מ(?!\w)|מטר(?!\w))|\d\d(?:\.5)?码""")


def brands(title: Title) -> Iterator[Extent]:
    """Find the lexicon's brands, except one that the product is only made for."""
    for token, extent in _main_clause(title):
        if token.role == "brand" and not is_product_line(token):
            yield extent


def lines(title: Title) -> Iterator[Extent]:
    """Find the lexicon's product lines and sub-brands."""
    return (extent for token, extent in _main_clause(title) if is_product_line(token))


def types(title: Title) -> Iterator[Extent]:
    """Find the nouns of the main clause. Nouns in a row are one, as `laptop bag` is."""
    clause = _main_clause(title)
    nouns = [noun for noun in title.nouns if clause and noun.start < clause[-1].extent.end]
    return _joined(title, nouns, lambda gap: gap == " ")


def line_models(title: Title) -> Iterator[Extent]:
    """Find a product line with the numbers and tiers that follow it, as in `iPhone 15 Pro`."""
    clause = _main_clause(title)
    for at, (token, extent) in enumerate(clause):
        if is_product_line(token):
            yield _extended(extent, clause[at + 1 :], _MODEL_ROLES)


def models_after_lines(title: Title) -> Iterator[Extent]:
    """Find the numbers and tiers alone, for a line that is the brand, as in `Linksys WRT54GL`."""
    clause = _main_clause(title)
    for at, (line, first) in enumerate(pairwise(clause)):
        if is_product_line(line.token) and first.token.role in _MODEL_ROLES:
            yield _extended(first.extent, clause[at + 2 :], _MODEL_ROLES)


def named_models(title: Title) -> Iterator[Extent]:
    """Find a name in capitals and its number just after a known brand, as in `Nike Air Max 90`."""
    clause = _main_clause(title)
    for at in (at for at, each in enumerate(clause) if each.token.role == "brand"):
        after = clause[at + 1 : at + 1 + _LONGEST_NAMED_MODEL]
        count = len(list(takewhile(partial(_may_name_a_model, title), after)))
        number = after[count].token.text if count < len(after) else ""
        # Alone, a short number is more often a size.
        if number.isdecimal() and (count or len(number) > 2):
            yield Extent(after[0].extent.start, after[count].extent.end)


def _may_name_a_model(title: Title, placed: PlacedToken) -> bool:
    return (
        placed.token.role in ("word", "tier")
        and title.text[placed.extent.start].isupper()
        and not any(map(placed.extent.overlaps, title.nouns))
    )


def compatible_products(title: Title) -> Iterator[Extent]:
    """Find the other product in `for Apple iPhone 5`, whose brand and model are not this one's."""
    for at, (cue, maker) in enumerate(pairwise(title.parsed)):
        if (cue.token.role, maker.token.role) == ("for", "brand"):
            yield _extended(maker.extent, title.parsed[at + 2 :], _MODEL_ROLES | {"brand"})


def colours(title: Title) -> Iterator[Extent]:
    """Find colours, with `Black/White` as one. `Orange juice` has none."""
    found = [each for each in _having(title, _has_role("colour")) if not _is_noun(title, each)]
    return _joined(title, found, lambda gap: bool(_BETWEEN_COLOURS.fullmatch(gap)))


def sizes(title: Title) -> Iterator[Extent]:
    """Find a garment's size, and then dimensions or a length."""
    yield from _having(title, _has_role("size"))
    yield from _having(title, _is_length)
    yield from _matches(title, _OTHER_SIZE)


def quantities(title: Title) -> Iterator[Extent]:
    """Find how much there is: a mass or a volume, and then a storage capacity or a dose."""
    yield from _having(title, _measures("mass", "volume"))
    yield from _matches(title, _OTHER_QUANTITY)
    yield from _having(title, _has_role("storage"))
    yield from _having(title, _measures("dose"))


def packs(title: Title) -> Iterator[Extent]:
    yield from _having(title, _has_role("pack"))
    yield from _matches(title, _OTHER_PACK)


def _main_clause(title: Title) -> Sequence[PlacedToken]:
    """Give the tokens before the first `for` or `with`, which name what is sold."""
    first, rest = title.parsed[:1], title.parsed[1:]
    return [*first, *takewhile(lambda each: each.token.role not in ("for", "with"), rest)]


def _extended(extent: Extent, after: Sequence[PlacedToken], roles: frozenset[str]) -> Extent:
    """Extend over the next tokens, for as long as they have these roles."""
    run = list(takewhile(lambda each: each.token.role in roles, after))
    return extent._replace(end=run[-1].extent.end) if run else extent


def _having(title: Title, wanted: Callable[[Token], bool]) -> Iterator[Extent]:
    return (extent for token, extent in title.parsed if wanted(token))


def _matches(title: Title, pattern: re.Pattern[str]) -> Iterator[Extent]:
    return (Extent(*found.span()) for found in pattern.finditer(title.text))


def _has_role(role: str) -> Callable[[Token], bool]:
    return lambda token: token.role == role


def _measures(*dimensions: str) -> Callable[[Token], bool]:
    return lambda token: _dimension(token) in dimensions


def _dimension(token: Token) -> str | None:
    return token.quantity.units[0].dimension if token.quantity and token.quantity.units else None


def _is_length(token: Token) -> bool:
    """Tell whether a token is a length, or dimensions without a unit, as `205/55 R16` is."""
    return token.role == "quantity" and (
        _dimension(token) == "length" or (_dimension(token) is None and " x " in token.text)
    )


def _is_noun(title: Title, extent: Extent) -> bool:
    """Tell whether a word is a part of a longer noun, or a noun that another follows."""
    starts = {noun.start for noun in title.nouns}
    return any(
        noun.overlaps(extent) and (noun != extent or extent.end + 1 in starts)
        for noun in title.nouns
    )


def _joined(
    title: Title, extents: Sequence[Extent], joins: Callable[[str], bool]
) -> Iterator[Extent]:
    """Merge each extent into the one before it, if the text between them `joins` them."""
    merged: list[Extent] = []
    for extent in extents:
        if merged and joins(title.text[merged[-1].end : extent.start]):
            merged[-1] = merged[-1]._replace(end=extent.end)
        else:
            merged.append(extent)
    return iter(merged)
