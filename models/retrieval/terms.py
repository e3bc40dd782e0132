"""The index's schema, and the terms and keys that a product is filed and searched under.

Terms are scored by BM25, and include fragments by which other spellings are found in any script.
Keys are exact: a barcode, a hash of the name, or what only a person's lookup asks for.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

import tantivy

from models.names.parser import parse_product
from models.names.text import normalise_text
from models.product import Product

# The key of the one document that is not a listing. It holds the index's mark.
MARK_KEY = "mark"

SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("keys", tokenizer_name="raw", index_option="basic")
    .add_text_field("source", tokenizer_name="raw", index_option="basic")
    .add_text_field("mark", stored=True, tokenizer_name="raw", index_option="basic")
    .build()
)

# Raise this when the terms change: indexes of another version are rebuilt.
TERMS_VERSION = 4

# How much each kind of term counts in a query.
WORD_WEIGHT = 1.0
STEM_WEIGHT = 0.5
GRAM_WEIGHT = 0.5
PAIR_WEIGHT = 0.3
STEM_LENGTH = 4
GRAM_LENGTH = 4
# A longer code is filed under this much of it.
MAX_CODE_LENGTH = 100

# Thai, Lao, Myanmar and Khmer leave no space between words, and no lexicon cuts them.
_UNSEGMENTED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{5}").search
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7]")
# Not `\w`, which leaves out the vowel signs of Indian scripts.
_PARTS = re.compile(r"\d+(?:[.,]\d+)?|[^\x00-\x40\x5b-\x60\x7b-\x7f]+")


def weighted_terms(product: Product) -> dict[str, float]:
    """Weigh a product's terms: its words, their meanings, and fragments of them.

    Neighbouring words are also joined, so that `i Phone` finds `iPhone`, and so that a name made of
    common words still has rare terms.
    """
    tokens = parse_product(product).tokens
    words = [unaccented(token.compact) for token in tokens]
    meanings = [unaccented(token.meaning.replace(" ", "")) for token in tokens]
    pieces = [part for word in words if not word.isalpha() for part in split_alphanumeric(word)]
    unsegmented = [piece for word in words for piece in unsegmented_ngrams(word)]
    codes = [token.compact for token in tokens if token.kind == "model"]
    return {
        **dict.fromkeys(map("".join, pairwise(words)), PAIR_WEIGHT),
        **{gram: GRAM_WEIGHT for code in codes for gram in _code_ngrams(code)},
        **dict.fromkeys(unsegmented, GRAM_WEIGHT),
        **{_stem(word): STEM_WEIGHT for word in [*words, *pieces] if _has_stem(word)},
        **dict.fromkeys([*words, *meanings, *pieces], WORD_WEIGHT),
    }


def _code_ngrams(code: str) -> Iterator[str]:
    marked = f"^{code}"
    for start in range(len(marked) - GRAM_LENGTH + 1):
        yield f"#{marked[start : start + GRAM_LENGTH]}"


def _has_stem(word: str) -> bool:
    return len(word) >= STEM_LENGTH and word.isalpha()


def _stem(word: str) -> str:
    """Keep a word's start, which survives inflection, shortening and most typos in any language."""
    return f"~{word[:STEM_LENGTH]}"


def index_keys(product: Product) -> list[str]:
    """List the keys that a product is filed under."""
    return [name_key(product), *parse_product(product).gtins, *_lookup_keys(product)]


def _lookup_keys(product: Product) -> Iterator[str]:
    """Yield what people look for and the terms lack: any stated code, and the words of phrases."""
    codes = [part_number_key(product.mpn or ""), *map(barcode_key, product.gtins)]
    yield from filter(None, codes)
    for token in parse_product(product).tokens:
        if not (token.text.isalnum() or token.quantity):
            yield from map(word_key, split_alphanumeric(unaccented(token.text)))


def word_key(word: str) -> str:
    return f"word:{word}"


def part_number_key(text: str) -> str | None:
    return f"mpn:{code}" if (code := compact_code(text)) else None


def barcode_key(text: str) -> str | None:
    """Give the key of a barcode as it is stated, valid or not, with any number of leading zeros."""
    return f"gtin:{code}" if (code := compact_code(text).lstrip("0")) else None


def compact_code(text: str) -> str:
    """Fold a code's case, and drop its spaces and punctuation."""
    return "".join(filter(str.isalnum, normalise_text(text)))[:MAX_CODE_LENGTH]


def query_keys(product: Product, partners: Iterable[Product]) -> list[str]:
    """List the keys that make a listing a candidate, whatever its terms."""
    return [*parse_product(product).gtins, *map(name_key, partners)]


def name_key(product: Product) -> str:
    """Hash a product's name, ignoring case and spacing."""
    return fingerprint(product.name.casefold().split())


def fingerprint(value: object) -> str:
    """Hash a JSON value to a short digest, the same in every process."""
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=8).hexdigest()


def unaccented(word: str) -> str:
    """Drop the marks that folding keeps, since Greek capitals and most Hebrew go without them."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))


def split_alphanumeric(folded: str) -> list[str]:
    """Split into numbers and runs of letters: `wh1000xm5` gives `wh`, `1000`, `xm` and `5`."""
    return _PARTS.findall(folded)


def unsegmented_ngrams(word: str) -> list[str]:
    """Cut a run in an unsegmented script into overlapping pieces. Any other word gives none."""
    if word.isascii() or not _UNSEGMENTED(word):
        return []
    return [word[start : start + 4] for start in range(len(word) - 3)]
