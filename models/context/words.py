"""Hash a product into what the context model compares: words, and bit signatures of its texts."""

import re
import struct
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import chain, pairwise
from typing import Final, NamedTuple
from zlib import crc32

import numpy as np

from models.names.parsed import ParsedProduct
from models.names.parser import field_tokens, parse_product
from models.names.text import IDEOGRAPHS, normalise_name
from models.names.tokens import Token
from models.product import Product
from models.retrieval.terms import split_alphanumeric, unaccented, unsegmented_ngrams

MAX_WORDS: Final = 40
# A description opens with what the item is, and goes on to sell it.
_DESCRIPTION_CHARACTERS: Final = 300
SIGNATURE_BITS: Final = 1024
_NO_BITS: Final = bytes(SIGNATURE_BITS // 8)
GRAM_BUCKETS: Final = 1 << 12
_LARGEST_AMOUNT: Final = 1e30

_is_ideograph: Final = re.compile(f"[{IDEOGRAPHS}]").fullmatch
_VARIANT_KINDS: Final = frozenset(
    ["accessory", "colour", "condition", "edition", "flavour", "gender", "size", "tier"]
)
# What shop software and its users add to the name of a duplicate.
_RECORD_NOTES: Final = frozenset(
    ["new", "old", "duplicate", "test", "obsolete", "discontinued", "deleted", "do", "not", "use"]
) | frozenset(["copy", "kopie", "copie", "copia", "kopia", "kopija", "kopya", "копия", "コピー"])


class WordFlag(IntEnum):
    """The kinds of word, as bits. The members' names become part of stored feature names."""

    NUMBER = 1
    MEASURE = 2  # A number with a unit.
    CODE = 4
    VARIANT = 8  # A lexicon knows that it tells variants apart, as colours do.
    IDLE = 16  # A lexicon knows that it is uninformative, as sales talk is.
    BRAND_FIELD = 32  # It is in the field `brand`, and not in the name.
    OPTIONAL = 64  # A known brand, `new`, or a note on the record. Its absence makes no variant.


class Signature(IntEnum):
    """The sets that are hashed into bits. Two are compared by counting the bits that they share."""

    NAME = 0  # Trigrams, as are the next two.
    BRAND = 1
    CATEGORY = 2
    DESCRIPTION = 3  # Words.
    DESCRIPTION_NUMBERS = 4
    NAME_NUMBERS = 5


# A word's record. `key` hashes its meaning, and `spelling`, `start` and `end` its text. `bit` is
# its place in a signature. A number has its `amount` as written, and its `value` in base units.
# `form` tells apart the words of one meaning that differ in text, term or flags.
WORD_FIELDS = np.dtype(
    [(name, "<u4") for name in ("key", "spelling", "start", "end", "bit", "flags", "length")]
    + [("amount", "<f4"), ("value", "<f4"), ("form", "<u4")]
)
_pack = struct.Struct("<7I2fI").pack


class HashedWord(NamedTuple):
    """One word with its hashes.

    `term` is what the index files it under, and `record` its row of `WORD_FIELDS`. `triples` and
    `number_bit` are its bits in the name's signatures, and `grams` its buckets of sub-word vectors.
    """

    text: str
    term: str
    record: bytes
    triples: int
    number_bit: int
    grams: bytes


class ProductSketch(NamedTuple):
    """A product's hashed words and its signatures, one for each `Signature`.

    `compact` is its words run together, `compact_name` the same without the brand field, and
    `in_order` the name's words sorted. `twin_key` is equal, in every process, for products that say
    exactly the same.
    """

    words: tuple[HashedWord, ...]
    records: bytes
    signatures: bytes
    compact: str
    compact_name: str
    in_order: str
    twin_key: int

    def triples(self) -> int:
        """Return the name's signature as an integer."""
        return int.from_bytes(self.signatures[: SIGNATURE_BITS // 8], "little")


def sketch_product(
    product: Product, adapt: Callable[[ParsedProduct], ParsedProduct]
) -> ProductSketch:
    """Parse and hash a product. `adapt` applies the matcher's aliases and drops ignored kinds."""
    parsed = parse_product(product)
    brand_only = _brand_only(product.brand, parsed) if product.brand else []
    tokens = adapt(parsed).distinct
    named = _hash_tokens([token for token in tokens if token.meaning not in brand_only], False)
    brand = _hash_tokens([token for token in tokens if token.meaning in brand_only], True)
    words = (named + brand)[:MAX_WORDS]
    description, numbers = _description_bits((product.description or "")[:_DESCRIPTION_CHARACTERS])
    brand_bits = _text_bits(product.brand or "") if brand or not brand_only else 0
    signatures = [
        _union([word.triples for word in named]),
        brand_bits,
        _text_bits(product.category or ""),
        description,
        numbers,
        _union([word.number_bit for word in named if word.number_bit]),
    ]
    in_order = " ".join(sorted([word.text for word in named]))
    return ProductSketch(
        tuple(words),
        b"".join([word.record for word in words]),
        b"".join([_as_bytes(bits) for bits in signatures]),
        "".join([word.text for word in words]),
        "".join([word.text for word in named[:MAX_WORDS]]),
        in_order,
        hash((_hash(in_order), brand_bits, description, numbers)),
    )


def _brand_only(brand: str, parsed: ParsedProduct) -> list[str]:
    """Find the meanings that the brand field has and the name lacks. Its tokens come first."""
    count = _brand_length(brand)
    in_name = [token.meaning for token in parsed.tokens[count:]]
    return [token.meaning for token in parsed.tokens[:count] if token.meaning not in in_name]


@lru_cache(maxsize=1 << 12)
def _brand_length(brand: str) -> int:
    return len(field_tokens(Product("", brand))[0])


def _hash_tokens(tokens: list[Token], in_brand_field: bool) -> list[HashedWord]:
    """Turn tokens into words. Chinese is tokenised by character, but most of its words have two."""
    words = [word for token in tokens for word in _token_words(token, in_brand_field)]
    if any(len(token.text) == 1 and token.text > "\u3000" for token in tokens):
        pairs = [
            a.text + b.text
            for a, b in pairwise(tokens)
            if _is_ideograph(a.text) and _is_ideograph(b.text)
        ]
        paired = set(chain(*pairs))
        words = [word for word in words if word.text not in paired]
        words += [
            _hash_word(pair, pair, pair, WordFlag.BRAND_FIELD * in_brand_field) for pair in pairs
        ]
    return words


@lru_cache(maxsize=1 << 15)
def _token_words(token: Token, in_brand_field: bool) -> tuple[HashedWord, ...]:
    flags = WordFlag.BRAND_FIELD * in_brand_field
    flags |= WordFlag.VARIANT * (token.kind in _VARIANT_KINDS and not token.opens_a_clause)
    flags |= WordFlag.IDLE * (token.role in ("noise", "filler", "sign", "size_cue"))
    flags |= WordFlag.OPTIONAL * (token.role == "brand" or token.meaning in _RECORD_NOTES)
    return tuple(_split_token(token, flags))


def _split_token(token: Token, flags: int) -> Iterator[HashedWord]:
    """Yield a token's words. Most have one, but `24x36 in` and `3kom` each have two."""
    text, term = unaccented(token.compact), unaccented(token.meaning.replace(" ", ""))
    pieces = split_alphanumeric(text)
    if token.quantity and token.role != "word":
        units = token.quantity.units
        for amount, value in zip(token.quantity.amounts, token.quantity.values, strict=True):
            meaning = f"{value:g} {units[0].dimension}" if units else f"{value:g}"
            shown = text if len(token.quantity.amounts) == 1 else f"{amount:g}"
            kind = WordFlag.NUMBER | WordFlag.MEASURE * bool(units)
            yield _hash_word(shown, meaning, term, flags | kind, amount, value)
    elif token.role in ("code", "mpn") and _is_part_number(text, pieces):
        yield _hash_word(text, term, term, flags | WordFlag.CODE)
    elif token.role == "code" or unsegmented_ngrams(text):
        for piece in chain.from_iterable(unsegmented_ngrams(each) or [each] for each in pieces):
            yield _hash_piece(piece, flags)
    else:
        yield _hash_word(text, term, term, flags)


def _is_part_number(text: str, pieces: list[str]) -> bool:
    """Tell a part number from words and numbers that a till ran together."""
    if not (text.isascii() and text.isalnum()):
        return False
    return len(pieces) != 2 or (len(pieces[0]) <= 3 and pieces[0].isalpha())


def _hash_piece(text: str, flags: int) -> HashedWord:
    if not text[0].isdecimal():
        return _hash_word(text, text, text, flags)
    amount = float(text.replace(",", "."))
    return _hash_word(text, f"{amount:g}", text, flags | WordFlag.NUMBER, amount, amount)


def _hash_word(
    text: str, meaning: str, term: str, flags: int, amount: float = 0, value: float = 0
) -> HashedWord:
    is_number = flags & WordFlag.NUMBER
    edges = (1, 1) if is_number else (_hash(text[:1]), _hash(text[-2:]))
    bit = _bit(f"{value:f}" if is_number else text)
    amounts = min(amount, _LARGEST_AMOUNT), min(value, _LARGEST_AMOUNT)
    form = _hash(f"{text} {term} {flags}")
    record = _pack(_hash(meaning), _hash(text), *edges, bit, flags, len(text), *amounts, form)
    triples = [_hash(each) for each in _trigrams(f"{value:g}" if is_number else text)]
    grams = [_hash(f"={meaning}"), *([] if is_number else triples)]
    return HashedWord(
        text,
        term,
        record,
        _union([1 << triple % SIGNATURE_BITS for triple in triples]),
        1 << bit if is_number else 0,
        struct.pack(f"<{len(grams)}i", *[gram % GRAM_BUCKETS for gram in grams]),
    )


@lru_cache(maxsize=1 << 12)
def _description_bits(text: str) -> tuple[int, int]:
    """Hash a description into two signatures: its words, and its numbers."""
    bits = [0, 0]
    for piece in split_alphanumeric(unaccented(normalise_name(text))):
        bits[piece[0].isdecimal()] |= 1 << _bit(piece)
    return bits[0], bits[1]


@lru_cache(maxsize=1 << 12)
def _text_bits(text: str) -> int:
    triples = chain.from_iterable(
        map(_trigrams, split_alphanumeric(unaccented(normalise_name(text))))
    )
    return _union([1 << _hash(triple) % SIGNATURE_BITS for triple in triples])


def _bit(text: str) -> int:
    """Choose a word's bit. A number goes by its significant digits, so `0.09 kg` is `90 g`."""
    digits = text.replace(".", "").replace(",", "").strip("0") if text[:1].isdecimal() else text
    return _hash(digits) % SIGNATURE_BITS


def _trigrams(text: str) -> list[str]:
    marked = f" {text} "
    return [marked[start : start + 3] for start in range(len(text))]


def _hash(text: str) -> int:
    """Hash text alike in every process, and never to 0, which stands for no word."""
    return crc32(text.encode("utf-8", "replace")) or 1


def _union(bit_sets: list[int]) -> int:
    union = 0
    for bits in bit_sets:
        union |= bits
    return union


def _as_bytes(bits: int) -> bytes:
    return bits.to_bytes(SIGNATURE_BITS // 8, "little") if bits else _NO_BITS
