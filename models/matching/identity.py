"""Conflicts that take whole names to see.

The two are different things: another model or type, an accessory, a bundle, another maker's
substitute or an add-on. Or they have the same words in an order that changes the meaning.
"""

import re
from typing import Final

from models.matching.alignment import MOST_COMPARED, Alignment, TokenDiff, cap_tokens
from models.matching.verdict import Conflict
from models.names.kinds import ConflictKind
from models.names.knowledge import Term
from models.names.measures import join_token_texts
from models.names.parsed import ParsedProduct
from models.names.quantities import quantity_ratio
from models.names.tokens import Token

_DIGITS: Final = re.compile(r"\d+(?:\.\d+)?")
_NUMBERED: Final = frozenset(["number", "generation", "version", "code", "mpn"])
# From this length a code identifies one product, and outweighs any other number.
_PART_NUMBER_LENGTH: Final = 6
# A variant adds a character or two to a code. A longer suffix tends to name a market.
_SHORTEST_STEM: Final = 4
_LONGEST_SUFFIX: Final = 2

# The waist and the leg of trousers, in inches.
_FEWEST_INCHES: Final = 24
_MOST_INCHES: Final = 48

# Words that give a direction: "HDMI to VGA", "black on white".
_DIRECTIONS: Final = frozenset(
    ["to", "on", "auf", "zu", "vers", "sur", "a", "para", "naar", "op", "na", "do", "на", "в", "转"]
)
# A cable between two of these works both ways. Many others do too, but not all.
_TWO_WAY_PLUGS: Final = ("usb", "lightning", "microusb", "miniusb", "typec", "typea")
_NAMING: Final = ("brand", "code", "mpn")
_NEGATIONS: Final = frozenset(["non", "not", "nicht"])
_PLAIN_WORDS: Final = frozenset(["word", "goods", "flavour", "form", "accessory", "tier", "colour"])
# Tokens that may differ beside two nouns, and leave those as the only difference in what is sold.
_BESIDE_THE_POINT: Final = frozenset(["filler", "noise", "quantity", "colour", "brand", "sign"])
_MOST_BESIDE_NOUNS: Final = 5
_FIRST_YEAR: Final = 1900
_LAST_YEAR: Final = 2050

# The tokens before a word, and those after it.
_Ends = tuple[tuple[Token, ...], tuple[Token, ...]]


def model_conflict(pair: Alignment) -> Conflict | None:
    """Find two model numbers that differ: "iPhone 5" and "iPhone 6", or two codes of a series."""
    left, right = _numbered(pair.left), _numbered(pair.right)
    if not (left and right) or share_a_part_number(pair):
        return None
    for a in left:
        for b in right:
            if conflict := _rival_models(a, b, pair):
                return conflict
    return None


def _rival_models(a: Token, b: Token, pair: Alignment) -> Conflict | None:
    if not (a.quantity and b.quantity):
        return Conflict("model", a.text, b.text) if _differ_in_one_number(a.text, b.text) else None
    if a.quantity.units or b.quantity.units:
        # A value such as "4k7" is exact, where "5k" may be short for "5.3k".
        least = 1.3 if a.text[-1] == b.text[-1] == "k" else 1.0
        differ = (
            a.quantity.units == b.quantity.units and quantity_ratio(a.quantity, b.quantity) > least
        )
        return Conflict("quantity", a.text, b.text) if differ else None
    lead = _leading_word(a, pair.left)
    if lead and lead == _leading_word(b, pair.right) and _are_siblings(a, b):
        return Conflict("model", f"{lead} {a.text}", f"{lead} {b.text}")
    return None


def _numbered(side: TokenDiff) -> list[Token]:
    return [token for token in cap_tokens(side.unshared) if token.role in _NUMBERED]


def share_a_part_number(pair: Alignment) -> bool:
    return any(
        token.role in ("code", "mpn") and len(token.text) >= _PART_NUMBER_LENGTH
        for token in pair.left.shared + pair.right.shared
    )


def _leading_word(number: Token, side: TokenDiff) -> str | None:
    """The shared word that stands before it: the "iphone" of "iphone 5"."""
    tokens = side.parsed.tokens
    before = tokens[max(tokens.index(number) - 1, 0)]
    named = before.role in ("word", "goods", "brand", "tier") and before not in side.unshared
    return before.meaning.rpartition("/")[2] if named else None


def _are_siblings(a: Token, b: Token) -> bool:
    """Whether two numbers are of a like length. Version 12 may well be the 2007 release."""
    return abs(len(a.meaning.partition(".")[0]) - len(b.meaning.partition(".")[0])) <= 1


def _differ_in_one_number(a: str, b: str) -> bool:
    """Whether two codes are alike but for one number, as WH-1000XM4 and WH-1000XM5 are."""
    if len(a) != len(b) or a[0].isdigit() or a[0] != b[0] or _DIGITS.split(a) != _DIGITS.split(b):
        return False
    return sum(x != y for x, y in zip(_DIGITS.findall(a), _DIGITS.findall(b), strict=True)) == 1


def suffix_conflict(pair: Alignment) -> Conflict | None:
    """Find a code's suffix that is the only difference: `X1161` and `X1161P`, or `X1161/2`.

    One shop mostly lists both because they differ. Another shop may well drop a suffix.
    """
    left, right = _informative(pair.left), _informative(pair.right)
    if not 0 < len(left) + len(right) <= 2:
        return None
    if codes := _stem_and_variant(left, right, pair.right):
        return Conflict("model", codes[0], codes[1], sure=False)
    codes = _stem_and_variant(right, left, pair.left)
    return Conflict("model", codes[1], codes[0], sure=False) if codes else None


def _informative(side: TokenDiff) -> list[Token]:
    return [token for token in side.unshared if token.role not in ("filler", "noise")]


def _stem_and_variant(
    plain: list[Token], longer: list[Token], side: TokenDiff
) -> tuple[str, str] | None:
    """Give both codes, if the one token of `longer` is a code with a suffix, or is the suffix."""
    if len(longer) != 1 or longer[0].role not in _NUMBERED:
        return None
    if plain:
        stem, variant = plain[0], longer[0].text
    else:
        tokens = side.parsed.tokens
        stem = tokens[max(tokens.index(longer[0]) - 1, 0)]
        variant = f"{stem.text} {longer[0].text}" if longer[0].role == "number" else ""
    start, found, suffix = variant.partition(stem.text)
    is_code = stem.role in _NUMBERED and len(found) >= _SHORTEST_STEM and found.isascii()
    is_suffix = not start and 0 < len(suffix.strip()) <= _LONGEST_SUFFIX
    return (stem.text, variant) if is_code and is_suffix else None


def lone_number_conflict(pair: Alignment) -> Conflict | None:
    """Find a size or a year that is the only number in which two names differ.

    It counts even under one part number, which all the sizes of a style may share.
    """
    left, right = _numbered(pair.left), _numbered(pair.right)
    if len(left) != 1 or len(right) != 1 or len(left[0].text) > 4 or len(right[0].text) > 4:
        return None
    a, b = left[0], right[0]
    if _is_year(a) and _is_year(b) and _are_terse(pair.left, pair.right):
        return Conflict("edition", a.text, b.text)
    is_worn = any(token.role in ("gender", "size_cue") for token in pair.left.shared)
    if share_a_part_number(pair) and (pair.differs_in_one_token or is_worn) and _are_sizes(a, b):
        return Conflict("size", a.text, b.text)
    return None


def _are_terse(*sides: TokenDiff) -> bool:
    """Whether the names are short and differ little. In others, much is the seller's own talk."""
    return all(len(side.unshared) <= 3 and len(side.parsed.distinct) <= 10 for side in sides)


def _is_year(token: Token) -> bool:
    return token.text.isdecimal() and _FIRST_YEAR <= int(token.text) <= _LAST_YEAR


def _are_sizes(a: Token, b: Token) -> bool:
    """Whether both are near numbers, or both are numbers with letters, as 34B and 34D are."""
    if a.quantity and b.quantity:
        low, high = sorted([a.quantity.amounts[0], b.quantity.amounts[0]])
        return low % 0.5 == high % 0.5 == 0 and high <= 1.5 * low
    return a.role == b.role and a.text[:2].isdigit() and b.text[:2].isdigit()


def type_conflict(pair: Alignment) -> Conflict | None:
    """Find two names that differ only in their nouns, as the desk and the bookcase of a range do.

    Sellers add nouns freely, so among other differences two nouns are only evidence.
    """
    if max(len(pair.left.unshared), len(pair.right.unshared)) > _MOST_BESIDE_NOUNS:
        return None
    left = _own_nouns(pair.left, pair.right)
    right = _own_nouns(pair.right, pair.left) if left else []
    if not right or share_a_part_number(pair) or not _are_other_nouns(left, right, pair):
        return None
    for side, nouns in ((pair.left, left), (pair.right, right)):
        if any(t.role not in _BESIDE_THE_POINT and t not in nouns for t in side.unshared):
            return None
    return Conflict("type", join_token_texts(left), join_token_texts(right))


def _are_other_nouns(left: list[Token], right: list[Token], pair: Alignment) -> bool:
    """Whether each side has a word of its own, or they are "table lamp" and "lamp table".

    One that the other merely cuts short, as "cap" does "capacitor", does not count.
    """
    ours = "".join([token.compact for token in left if token in pair.left.unshared])
    theirs = "".join([token.compact for token in right if token in pair.right.unshared])
    if not ours and not theirs:
        return join_token_texts(left).split()[::-1] == join_token_texts(right).split()
    return not ours.startswith(theirs) and not theirs.startswith(ours)


def _own_nouns(side: TokenDiff, other: TokenDiff) -> list[Token]:
    """List the tokens of the nouns that name a type which the other side does not."""
    tokens: list[Token] = []
    for term in side.parsed.terms:
        if term.types and not other.parsed.has_type(term.types):
            tokens += _tokens_of(term, side)
    return [token for token in tokens if token.meaning not in side.parsed.clauses]


def _tokens_of(term: Term, side: TokenDiff) -> list[Token]:
    return list(side.parsed.tokens[term.start : term.end])


def one_sided_conflicts(pair: Alignment) -> list[Conflict]:
    """Find the words that one name alone has, and that make it another thing than the other."""
    left, right = _marked(pair.left, pair.right), _marked(pair.right, pair.left)
    found = [left] if left else []
    return [*found, Conflict(right.kind, right.right, right.left, right.sure)] if right else found


def _marked(side: TokenDiff, other: TokenDiff) -> Conflict | None:
    if not side.unshared or len(other.unshared) == len(other.parsed.distinct):
        return None
    for term in side.parsed.terms:
        if term.marker and (kind := _marker_kind(term, side, other)):
            words = join_token_texts(_tokens_of(term, side))
            return Conflict(kind, words, _subject(other), sure=term.marker != "genre")
    if len(side.unshared) == 1 and not other.unshared and side.unshared[0].text == "bundle":
        return Conflict("bundle", "bundle", _subject(other), sure=False)
    return _negation(side, other) or _multipack(side, other)


def _marker_kind(term: Term, side: TokenDiff, other: TokenDiff) -> ConflictKind | None:
    """Give the kind of conflict that a marker makes, if it does."""
    theirs = [each.marker for each in other.parsed.terms if each.marker]
    if term.marker in theirs or all(t not in side.unshared for t in _tokens_of(term, side)):
        return None
    if term.start and side.parsed.tokens[term.start - 1].text in _NEGATIONS:
        return None
    if term.marker in ("companion", "genre"):
        return "edition"
    if term.marker == "expansion":
        is_titled = _are_terse(other) and _has_own_title(term, side)
        return "edition" if "base" in theirs or is_titled else None
    if term.marker == "base" or "substitute" in theirs or "compatible" in theirs:
        return None
    return "brand" if _imitates(term, side, other) else None


def _has_own_title(term: Term, side: TokenDiff) -> bool:
    """Whether a word that the other name lacks stands next to the marker, and is not the maker."""
    tokens = side.parsed.tokens
    if any(each.types and each.start == term.end for each in side.parsed.terms):
        return False  # An "expansion card" or an "extension lead".
    beside = tokens[max(term.start - 1, 1) : term.start] + tokens[term.end : term.end + 1]
    return any(token.role == "word" and token in side.unshared for token in beside)


def _imitates(term: Term, side: TokenDiff, other: TokenDiff) -> bool:
    """Whether this side stands in for the other, which is its maker's own product."""
    tokens, maker = side.parsed.tokens, _maker(other)
    at = side.parsed.find_synonym(maker) if maker else None
    if maker is None or at is None:
        return False
    place = tokens.index(at)
    if place < term.start:
        # "Dymo 99012 compatible" is a copy, but "Spigen case compatible with iPhone" is Spigen's.
        names_another = any(token.role in _NAMING for token in tokens[term.end :])
        follows_code = tokens[term.start - 1].role in ("code", "number")
        return not names_another and (term.marker == "substitute" or follows_code)
    if term.marker == "substitute":
        return True
    # "Compatible with Alexa" and "MagSafe compatible" say what it works with, as a line does.
    nouns = [token for each in side.parsed.terms if each.types for token in _tokens_of(each, side)]
    around = [t for t in tokens[: term.start] if t not in side.unshared] + list(
        tokens[term.end : place]
    )
    is_direct = place == term.end or all(
        t in nouns or t.role in ("colour", "for", "filler") for t in around
    )
    return is_direct and "/" not in maker.meaning and "for" not in other.parsed.clauses.values()


def _maker(side: TokenDiff) -> Token | None:
    """Find the brand that opens a name, or else a word after "genuine" or before a shared code."""
    opening = side.parsed.tokens[:3]
    for token in opening:
        if token.role == "brand":
            return token
    first = opening[0]
    if len(opening) > 1 and first.text in ("genuine", "original", "oem"):
        return opening[1]
    has_code = any(token.role in _NAMING and token not in side.unshared for token in opening)
    return first if has_code and first.role == "word" else None


def _negation(side: TokenDiff, other: TokenDiff) -> Conflict | None:
    """Find "non foil" against "foil". A word of the other's own may negate it too: "anti slip"."""
    if other.unshared:
        return None
    tokens = side.parsed.tokens
    for token in cap_tokens(side.unshared):
        if token.text in _NEGATIONS and (at := tokens.index(token) + 1) < len(tokens):
            denied = tokens[at]
            is_stated = denied.role in _PLAIN_WORDS and other.parsed.find_synonym(denied)
            if is_stated and tokens.count(denied) == 1:
                return Conflict("attribute", f"{token.text} {denied.text}", denied.text)
    return None


def _multipack(side: TokenDiff, other: TokenDiff) -> Conflict | None:
    """Find several of one size against that size alone: `6 x 330 ml` and `330 ml`.

    It is not sure, as wholesalers add the count of a case to the single item.
    """
    packs = [t for t in side.unshared if t.multiplies]
    if not packs or any(t.role in ("pack", "number") for t in other.unshared):
        return None
    if any(token.role == "quantity" for token in side.unshared):
        return None
    sizes = [token for token in other.shared if token.meaning.endswith((" mass", " volume"))]
    if len(sizes) != 1:
        return None
    return Conflict("pack", packs[0].text, sizes[0].text, sure=False)


def sign_conflict(pair: Alignment) -> Conflict | None:
    """Tell apart two names of signs alone, such as "???", which the network cannot weigh."""
    if not (_is_all_signs(pair.left) and _is_all_signs(pair.right)):
        return None
    return Conflict("model", pair.left.unshared[0].text, pair.right.unshared[0].text)


def _is_all_signs(side: TokenDiff) -> bool:
    return all(token.role == "sign" for token in side.parsed.distinct)


def accessory_conflict(pair: Alignment) -> Conflict | None:
    """Find a listing that is for the thing that the other one is."""
    left, right = pair.left, pair.right
    if accessory := _accessory_for(left, right):
        return Conflict("accessory", accessory, _subject(right))
    if accessory := _accessory_for(right, left):
        return Conflict("accessory", _subject(left), accessory)
    return None


def _accessory_for(side: TokenDiff, other: TokenDiff) -> str | None:
    clauses = side.parsed.clauses
    if not clauses or "for" in other.parsed.clauses.values():
        return None
    nouns = [t.text for t in side.unshared if t.role == "accessory" and t.meaning not in clauses]
    if not nouns or any(token.role == "accessory" for token in other.parsed.distinct):
        return None
    aimed_at_other = any(clauses.get(token.meaning) == "for" for token in side.shared)
    same_subject = any(t.role != "brand" and t.meaning not in clauses for t in side.shared)
    return f"{nouns[0]} for" if aimed_at_other and not same_subject else None


def _subject(side: TokenDiff) -> str:
    return " ".join(token.text for token in side.shared[:4])


def bundle_conflict(pair: Alignment) -> Conflict | None:
    """Find "body only" against "kit", or "with" against "without" the same thing."""
    left, right = pair.left, pair.right
    if stated := _alone_against_bundle(left, right):
        return Conflict("bundle", stated[0], stated[1])
    if stated := _alone_against_bundle(right, left):
        return Conflict("bundle", stated[1], stated[0])
    return None


def _alone_against_bundle(side: TokenDiff, other: TokenDiff) -> tuple[str, str] | None:
    for token in side.unshared:
        if token.role == "alone":
            extras = [t.text for t in other.unshared if t.role == "bundle"]
            return (token.text, extras[0]) if extras else None
        if token.role == "without":
            for thing in side.shared:
                stated = [s.parsed.clauses.get(thing.meaning) for s in (side, other)]
                if stated == ["without", "with"]:
                    return f"without {thing.text}", f"with {thing.text}"
    return None


def direction_conflict(pair: Alignment) -> Conflict | None:
    """Find a reversed direction: HDMI to VGA against VGA to HDMI."""
    for link in pair.left.parsed.distinct:
        is_link = len(link.text) <= 4 and link.text in _DIRECTIONS
        theirs = pair.right.parsed.find_synonym(link) if is_link else None
        if theirs and theirs.text == link.text:
            found = _reversed(_ends(pair.left.parsed, link), _ends(pair.right.parsed, theirs), link)
            if found:
                return found
    return None


def _reversed(left: _Ends, right: _Ends, link: Token) -> Conflict | None:
    forwards = [token for token in left[1][:1] if token in right[0][-3:]]
    backwards = [token for token in right[1][:1] if token in left[0][-3:]]
    if not (forwards and backwards) or forwards == backwards:
        return None
    source, target = backwards[0], forwards[0]
    is_cable = any(token.meaning == "cable" for token in left[0] + left[1])
    is_usb = all(end.compact.startswith(_TWO_WAY_PLUGS) for end in (source, target))
    if (is_cable and is_usb) or source.role == "gender" or target.role == "gender":
        return None
    words = [source.text, link.text, target.text]
    return Conflict("model", " ".join(words), " ".join(reversed(words)), sure=not is_cable)


def _ends(parsed: ParsedProduct, link: Token) -> _Ends:
    at = parsed.tokens.index(link)
    return parsed.tokens[:at], parsed.tokens[at + 1 :]


def crossed_colours_conflict(pair: Alignment) -> Conflict | None:
    """Find swapped colours: a black dial and white strap against a white dial and black strap."""
    if _colour_count(pair.left.parsed) < 2:
        return None
    left = _coloured_parts(pair.left.parsed)
    if len(left) != 2 or len(right := _coloured_parts(pair.right.parsed)) != 2:
        return None
    (part, colour), (other_part, other_colour) = left.items()
    if colour == other_colour or right != {part: other_colour, other_part: colour}:
        return None
    return Conflict("colour", f"{colour} {part}", f"{other_colour} {part}")


def _colour_count(parsed: ParsedProduct) -> int:
    return sum(token.role == "colour" for token in parsed.tokens)


def _coloured_parts(parsed: ParsedProduct) -> dict[str, str]:
    tokens = parsed.tokens
    return {
        tokens[at + 1].meaning: tokens[at].meaning
        for at in range(min(len(tokens) - 1, MOST_COMPARED))
        if tokens[at].role == "colour" and tokens[at + 1].role in ("word", "goods", "accessory")
    }


def trouser_size_conflict(pair: Alignment) -> Conflict | None:
    """Find another waist and leg, though the numbers may be the same: 32/34 against 34/32."""
    left = _waist_and_leg(pair.left.parsed)
    right = _waist_and_leg(pair.right.parsed) if left else []
    if right and left != right and not set(left).isdisjoint(right):
        return Conflict("size", "/".join(left), "/".join(right))
    return None


def _waist_and_leg(parsed: ParsedProduct) -> list[str]:
    tokens = parsed.tokens
    for at in range(len(tokens) - 1):
        if _may_be_inches(tokens[at]) and _may_be_inches(tokens[at + 1]):
            return [tokens[at].text, tokens[at + 1].text]
    return []


def _may_be_inches(token: Token) -> bool:
    two_digits = len(token.digits) == 2 and token.digits == token.text
    return two_digits and _FEWEST_INCHES <= int(token.text) <= _MOST_INCHES
