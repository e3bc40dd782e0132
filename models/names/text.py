"""Text normalisation: one spelling for all the ways to type the same text, in any script."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Final, Generic, TypeVar, final

from librt.strings import StringWriter, tolower
from mypy_extensions import i64

Value = TypeVar("Value")

_LONGEST_KEPT: Final = 100  # The capacity counts entries, so none may be large.

# Scripts that are written without spaces: Han and hiragana, then katakana.
IDEOGRAPHS: Final = "\u3005\u3041-\u309f\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KATAKANA: Final = "\u30a1-\u30fa\u30fc-\u30ff"

# Only with the semicolon, or "Pen&notebook" would lose its "&not".
_ENTITY: Final = re.compile(r"&(?:amp;)?(#?\w{1,10};)")

# NFKC would glue these to their neighbours: "1½" to "11⁄2", and "Lego™" to "LegoTM".
_BEFORE_NFKC: Final = (
    dict.fromkeys("™®©℠", " ")
    | {"´": "'", "″": '"', "№": "#", "º": "°"}
    | {fraction: f" {fraction}" for fraction in "¼½¾⅓⅔⅛⅜⅝⅞"}
)
_PLAIN_FORMS: Final = (
    dict(zip("łøđðıё×⁄∕٫٬٪أإآةى", "loddiеx//.,%اااهي", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th", "ـ": "", "−": "-"}
    | dict.fromkeys("‘’‚′ʼ", "'")
    | dict.fromkeys("“”„", '"')
)
_ASCII: Final = 0x80
_END_OF_LATIN: Final = 0x250
_NOT_ASCII: Final = re.compile("[^\x00-\x7f][^\x00-\x7f]*")
# Stray accents, Arabic vowel signs and variation selectors. Other marks are parts of letters.
_OPTIONAL_MARK: Final = re.compile("[\u0300-\u036f\u064b-\u065f\u0670\ufe00-\ufe0f]")

_RESPELT_SCRIPTS: Final = re.compile(f"[\u0591-\u05ea\u0620-\u06d5{IDEOGRAPHS}]+")
# Hebrew's final letters and vowel points, and Arabic letters with hamza or in their Persian forms.
_ONE_SPELLING: Final = dict(zip("ךםןףץؤئٱکیۀە", "כמנפצوياكيهه", strict=True)) | {
    chr(point): "" for point in range(0x591, 0x5C8)
}
# Cyrillic letters that pass for Latin ones in one case or the other.
_CYRILLIC, _LATIN = "авекмнорстухі", "abekmhopctyxi"
_TO_LATIN: Final = str.maketrans(_CYRILLIC, _LATIN)
_TO_CYRILLIC: Final = str.maketrans(_LATIN[:-1], _CYRILLIC[:-1])
_HAS_CYRILLIC: Final = re.compile("[а-яі]").search
_MIXED_OR_CODE: Final = re.compile(
    rf"\b[{_CYRILLIC}a-z]{{1,4}}-?\d[{_CYRILLIC}a-z\d]*\b"
    r"|(?<![a-zа-яі])(?:[a-z]+[а-яі]|[а-яі]+[a-z])[a-zа-яі]*"
)


@final
class Memo(Generic[Value]):
    """A cache of a function of one short string.

    It is cleared when full, as the common words soon return. `lru_cache` would spend as long on
    keeping its order as most of these functions take.
    """

    def __init__(self, work: Callable[[str], Value], capacity: int) -> None:
        self._work: Final = work
        self._capacity: Final = capacity
        self._known: Final[dict[str, Value]] = {}

    def of(self, text: str) -> Value:
        known = self._known.get(text)
        if known is not None:
            return known
        if len(self._known) >= self._capacity:
            self._known.clear()
        value = self._work(text)
        if len(text) <= _LONGEST_KEPT:
            self._known[text] = value
        return value


def normalise_text(text: str) -> str:
    """Fold to lower case, ASCII digits and punctuation, and Latin letters without accents."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text)
    if text.isascii():
        return text.lower()
    return _fold_latin(text) if _is_latin(text) else _fold(text)


def _is_latin(text: str) -> bool:
    at: i64 = 0
    while at < len(text) and ord(text[at]) < _END_OF_LATIN:
        at += 1
    return at == len(text)


def _fold_latin(text: str) -> str:
    """Fold as `_fold` does, but a character at a time, since none of these alters the next."""
    folded = StringWriter()
    for at in range(i64(len(text))):
        if ord(text[at]) < _ASCII:
            folded.append(tolower(ord(text[at])))
        else:
            folded.write(_FOLDED.of(text[at]))
    return folded.getvalue()


def _fold(text: str) -> str:
    for sign, spaced in _BEFORE_NFKC.items():
        text = text.replace(sign, spaced)
    return _NOT_ASCII.sub(_plain_run, unicodedata.normalize("NFKC", text).casefold())


def normalise_name(text: str) -> str:
    """Normalise a product's text, and spell each script in one way.

    Traditional Chinese becomes simplified, a Hebrew or Arabic letter has one form, and a word or a
    code that was typed on two keyboards is brought into one alphabet.
    """
    if text.isascii() or (_is_latin(text) and "&" not in text):
        return normalise_text(text)
    # Only its case tells mega from milli.
    folded = normalise_text(text.replace("M\u03a9", " megohm").replace("M\u2126", " megohm"))
    if _HAS_CYRILLIC(folded):
        folded = _MIXED_OR_CODE.sub(_in_one_alphabet, folded)
    return _RESPELT_SCRIPTS.sub(_respelt_run, folded)


def as_latin(text: str) -> str:
    """Replace the Cyrillic letters that look like Latin ones."""
    return text.translate(_TO_LATIN)


def _in_one_alphabet(word: re.Match[str]) -> str:
    latin, cyrillic = as_latin(word[0]), word[0].translate(_TO_CYRILLIC)
    if latin.isascii():
        return latin
    return word[0] if any(letter.isascii() for letter in cyrillic) else cyrillic


def _respelt_run(run: re.Match[str]) -> str:
    return "".join([_RESPELT.of(character) for character in run[0]])


def _respelt(character: str) -> str:
    if character < "\u3000":
        return _ONE_SPELLING.get(character, character)
    return _simplifier()(character)


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert


def _plain_run(run: re.Match[str]) -> str:
    return "".join([_PLAIN.of(character) for character in run[0]])


def _plain(character: str) -> str:
    if character in _PLAIN_FORMS:
        return _PLAIN_FORMS[character]
    category = unicodedata.category(character)
    if category == "Cf" or _OPTIONAL_MARK.match(character):
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category[0] in "LMN":
        base = unicodedata.normalize("NFD", character)[0]
        return base if base.isascii() else character
    if category[0] == "S":
        return f" {character} "
    return "-" if category == "Pd" else " "


_FOLDED: Final = Memo(_fold, capacity=_END_OF_LATIN)
_PLAIN: Final = Memo(_plain, capacity=1 << 15)
_RESPELT: Final = Memo(_respelt, capacity=1 << 15)
