"""Find the negations in a text, and tell whether one of two texts denies the other.

Word vectors cannot: a sentence and its negation share nearly every word. A negation is a cue, such
as `not` or `-less`, with a scope: the content words that it governs. The rules are for English,
and know only the plainest cues of other languages.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

Words = Sequence[str]
# Whether two words mean much the same.
Alike = Callable[[str, str], bool]

# A text of up to this many words makes one statement, so a negation anywhere in it denies it.
_SHORT_TEXT = 12
_LONGEST_SCOPE = 4

# Every cue is rewritten as one of two marks, which no tokeniser gives. One governs its clause, and
# the other, an affix, the next word alone.
_NOT, _AFFIX = "<not>", "<un>"
_AUXILIARIES = "is|are|was|were|do|does|did|has|have|had|could|should|would|must|need"
_PRONOUNS = "i|you|he|she|it|we|they|there"
# The plain cues of other European languages, without accents. Spanish has `no`, and Italian `non`.
_FOREIGN_CUES = (
    r"nicht|kein(?:e[mnrs]?)?|ohne|niet|geen|zonder|pas|sans|senza|nao|nie|bez|не|без|"
    r"(?:sin|sem)(?= \S)"
)
_REWRITES = [
    (re.compile(rf"(?<!\S)(?:{pattern})(?!\S)"), replacement)
    for pattern, replacement in (
        (rf"({_AUXILIARIES})n ?t", r"\1 not"),
        (r"can ?t|cannot", "can not"),
        (r"won ?t|shan t", "will not"),
        (r"ain ?t", "is not"),
        # These deny nothing: a question tag, an answer's first word, a number's name and idioms.
        (rf"^(\S+ .+) (?:{_AUXILIARIES}|can|will) not (?:{_PRONOUNS})$", r"\1"),
        (rf"^no(?= (?:{_PRONOUNS}) )|no(?= \d+(?!\S))", ""),
        (r"not (?:only|just)(?= .*\b(?:but|also|too)\b)|or not$|(?<=whether )or not", ""),
        (r"(?:no|without(?: a)?) doubt|no matter|nothing but|free of charge", ""),
        (r"(?:not true|not the case|untrue|false) that(?: \S+){0,4}? not", ""),
        (r"(?:not true|not the case|untrue|false) that", "not"),
        (r"(?:fail|refus|declin)(?:e?s|ed?|ing|ure)? to|lack(?:s|ed|ing)?", "not"),
        (r"free (?:of|from)|no (?:one|longer)", "not"),
        (r"unable", "not able"),
        (r"out of(?= stock)", "not in"),
        (r"excl(ud(?:e[sd]?|ing))?", r"not incl\1"),
        (r"w o|zero(?= (?:sugar|calorie|alcohol|fat|caffeine)s?\b)", "without"),
        (_FOREIGN_CUES, _NOT),
        (r"not?|never|without|no(?:ne|body|thing|where)|n(?:either|or)|hardly|scarcely", _NOT),
        (r"non", _AFFIX),
        (r"(?<=\S )free(?= (?:shipping|delivery|returns?|gifts?|trial|samples?|to)\b)", "gratis"),
    )
]
# A word is split only if its stem stands in one of the texts, so `uniform` and `stainless` are not.
_AFFIXED = re.compile(
    r"(?:un(?!der|i[fotv]|less)|non)(\w{3,})|(\w{3,}?)(?:less|free)"
    r"|i(?:n(?!flam|valu|ten|form|st|cr)|m(?=[mp])(?!p[lr]o?v|port)|l(?=l)|r(?=r))"
    r"(\w{2,}(?:ble|al|ive|[ae]nt|[aei]te|ect|ous|ure|ar|id))"
    r"|dis(?!count|play|cover|clos|charg|pos|patch|ease|solv|miss|tribut)(\w{4,})"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|(?<!s)s|ly|ful)$")
_CONJUNCTIONS = (
    "but|and|because|although|though|while|whereas|which|who|if|when|unless|until|since|so|yet|"
    "only|just|instead"
)
_OBJECTS = "me|you|him|her|it|us|them"
_OTHER_FUNCTION_WORDS = (
    "a|an|the|this|that|these|those|my|your|his|its|our|their|am|be|been|being|will|can|may|might|"
    "s|d|m|ll|re|ve|to|of|in|on|at|by|for|from|with|as|or|any|anything|anyone|anybody|anymore|ever|"
    "all|very|really|too|even|quite|able|going"
)
_CLAUSE_STARTS = frozenset(f"{_CONJUNCTIONS}|{_PRONOUNS}|with|that".split("|"))
_FUNCTION_WORDS = frozenset(
    f"{_AUXILIARIES}|{_PRONOUNS}|{_OBJECTS}|{_OTHER_FUNCTION_WORDS}".split("|")
)
_MARKS = (_NOT, _AFFIX)


class Negation(NamedTuple):
    """The content words that a cue governs, and as `subject` the one before them, if any."""

    subject: list[str]
    scope: list[str]


class Statement(NamedTuple):
    """A text's words without its cues, and its negations."""

    words: list[str]
    negations: list[Negation]


def read_statements(left: Words, right: Words) -> tuple[Statement, Statement]:
    """Find the negations of two texts. An affix counts only if one of them has the bare word."""
    stems = set(map(_stem, [*left, *right]))
    return _statement(left, stems), _statement(right, stems)


def contradict(left: Statement, right: Statement, alike: Alike) -> bool:
    """Tell whether either text negates something that the other does not."""
    return _denies(left, right, alike) or _denies(right, left, alike)


def _denies(text: Statement, other: Statement, alike: Alike) -> bool:
    """Tell whether a text has a negation that the other lacks.

    A long text may negate in a clause that the other leaves out or words otherwise, so there the
    other must affirm that very clause.
    """
    is_short = max(len(text.words), len(other.words)) <= _SHORT_TEXT
    negated = {_stem(word) for each in other.negations for word in each.scope}
    for subject, scope in text.negations:
        if negated.intersection(map(_stem, scope)):
            continue
        if is_short:
            is_reworded = any(_mean_alike(scope, each.scope, alike) for each in other.negations)
            if not is_reworded or _holds(other.words, scope[:1]):
                return True
        elif _holds(other.words, [*subject, *scope]):
            return True
    return False


def _holds(words: Words, phrase: Words) -> bool:
    """Tell whether a phrase's words follow one another among a text's content words."""
    content, sought = (" ".join(map(_stem, filter(_is_content, each))) for each in (words, phrase))
    return bool(sought) and f" {sought} " in f" {content} "


def _mean_alike(first: Words, second: Words, alike: Alike) -> bool:
    return not (first and second) or any(alike(a, b) for a in first for b in second)


def _statement(words: Words, stems: set[str]) -> Statement:
    marked = _without_double_negations(list(_with_affixes_marked(_with_cues_marked(words), stems)))
    negations = [_negation(marked, at) for at, word in enumerate(marked) if word in _MARKS]
    return Statement([word for word in marked if word not in _MARKS], negations)


def _with_cues_marked(words: Words) -> list[str]:
    text = " ".join(words)
    for pattern, replacement in _REWRITES:
        text = " ".join(pattern.sub(replacement, text).split())
    return text.split()


def _with_affixes_marked(words: Words, stems: set[str]) -> Iterator[str]:
    """Write `unsalted` and `salt free` as the mark and the bare word."""
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        affixed = _AFFIXED.fullmatch(word)
        if affixed and _stem(bare := "".join(affixed.groups(""))) in stems:
            yield from (_AFFIX, bare)
        elif after == "free" and _is_content(word):
            yield from (_AFFIX, word)
        elif not (word == "free" and _is_content(before)):
            yield word


def _without_double_negations(words: Words) -> list[str]:
    """Drop two marks that no content word parts, as in `not unhappy` and `not without sugar`."""
    kept: list[str] = []
    last_mark = None
    for word in words:
        if word in _MARKS and last_mark is not None:
            del kept[last_mark]
            last_mark = None
            continue
        if word not in _FUNCTION_WORDS:
            last_mark = len(kept) if word in _MARKS else None
        kept.append(word)
    return kept


def _negation(words: Words, cue: int) -> Negation:
    """Read from a cue to its clause's end. With nothing there, it governs the word before it."""
    scope: list[str] = []
    for word in words[cue + 1 :]:
        if word in _MARKS or (scope and word in _CLAUSE_STARTS):
            break
        if _is_content(word):
            scope.append(word)
    scope = scope or [word for word in words[cue + 1 : cue + 2] if word in _OBJECTS.split("|")]
    longest = 1 if words[cue] == _AFFIX else _LONGEST_SCOPE
    before = list(filter(_is_content, words[:cue]))
    if scope:
        return Negation(before[-1:], scope[:longest])
    return Negation(before[-2:-1], before[-1:])


def _is_content(word: str) -> bool:
    return not (word in _FUNCTION_WORDS or word in _CLAUSE_STARTS or word in ("", *_MARKS))


def _stem(word: str) -> str:
    """Reduce `wires`, `wired` and `wire` to one form, which need not be a word."""
    stem = _ENDING.sub("", word).rstrip("e")
    return re.sub(r"(.)\1$", r"\1", stem).replace("y", "i")
