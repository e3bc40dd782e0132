"""The index's schema, and the terms and keys that a product is filed and searched under.

Terms are scored by BM25, and include fragments by which other spellings are found in any script.
Keys are exact: a barcode, a hash of the name, or what only a person's lookup asks for.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Final

import tantivy

from models.names.parser import parse_product
from models.names.text import normalise_text
from models.names.tokens import Token
from models.product import Product

# The key of the one document that is not a listing. It holds the index's mark.
MARK_KEY: Final = "mark"

SCHEMA: Final = (
    tantivy.SchemaBuilder()
    .add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("keys", tokenizer_name="raw", index_option="basic")
    .add_text_field("source", tokenizer_name="raw", index_option="basic")
    .add_text_field("mark", stored=True, tokenizer_name="raw", index_option="basic")
    .build()
)

# Raise this when the terms change: indexes of another version are rebuilt.
TERMS_VERSION: Final = 4

# How much each kind of term counts in a query.
WORD_WEIGHT: Final = 1.0
STEM_WEIGHT: Final = 0.5
GRAM_WEIGHT: Final = 0.5
PAIR_WEIGHT: Final = 0.3
STEM_LENGTH: Final = 4
GRAM_LENGTH: Final = 4
# A longer code is filed under this much of it.
MAX_CODE_LENGTH: Final = 100

# Thai, Lao, Myanmar and Khmer leave no space between words, and no lexicon cuts them.
_UNSEGMENTED: Final = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{5}").search
_ACCENTS: Final = re.compile("[\u0300-\u036f\u0591-\u05c7]")
# Not `\w`, which leaves out the vowel signs of Indian scripts.
_PARTS: Final = re.compile(r"\d+(?:[.,]\d+)?|[^\x00-\x40\x5b-\x60\x7b-\x7f]+")


def weighted_terms(product: Product) -> dict[str, float]:
    """Weigh a product's terms: its words, their meanings, and fragments of them.

    Neighbouring words are also joined, so that `i Phone` finds `iPhone`, and so that a name made of
    common words still has rare terms.
    """
    tokens = parse_product(product).tokens
    words = [unaccented(token.compact) for token in tokens]
    pieces = [part for word in words if not word.isalpha() for part in split_alphanumeric(word)]
    terms = {words[at - 1] + words[at]: PAIR_WEIGHT for at in range(1, len(words))}
    for token in tokens:
        if token.kind == "model":
            _weigh(terms, _code_ngrams(token.compact), GRAM_WEIGHT)
    _weigh(terms, [piece for word in words for piece in unsegmented_ngrams(word)], GRAM_WEIGHT)
    _weigh(terms, [_stem(word) for word in words + pieces if _has_stem(word)], STEM_WEIGHT)
    meanings = [unaccented(token.meaning.replace(" ", "")) for token in tokens]
    _weigh(terms, words + meanings + pieces, WORD_WEIGHT)
    return terms


def _weigh(terms: dict[str, float], texts: list[str], weight: float) -> None:
    for text in texts:
        terms[text] = weight


def _code_ngrams(code: str) -> list[str]:
    marked = f"^{code}"
    starts = range(len(marked) - GRAM_LENGTH + 1)
    return [f"#{marked[start : start + GRAM_LENGTH]}" for start in starts]


def _has_stem(word: str) -> bool:
    return len(word) >= STEM_LENGTH and word.isalpha()


def _stem(word: str) -> str:
    """Keep a word's start, which survives inflection, shortening and most typos in any language."""
    return f"~{word[:STEM_LENGTH]}"


def index_keys(product: Product) -> list[str]:
    """List the keys that a product is filed under."""
    parsed = parse_product(product)
    return [name_key(product), *parsed.gtins, *_lookup_keys(product, parsed.tokens)]


def _lookup_keys(product: Product, tokens: tuple[Token, ...]) -> list[str]:
    """List what people look for and the terms lack: any stated code, and the words of phrases."""
    codes = [part_number_key(product.mpn)] if product.mpn else []
    keys = [code for code in codes + [barcode_key(gtin) for gtin in product.gtins] if code]
    for token in tokens:
        if not (token.text.isalnum() or token.quantity):
            keys += map(word_key, split_alphanumeric(unaccented(token.text)))
    return keys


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
