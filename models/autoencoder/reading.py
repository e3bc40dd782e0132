"""Reading a treebank, a table of labelled pairs or plain text as an autoencoder's examples."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from models.autoencoder.brackets import MAX_TREE_LENGTH, parse_tree
from models.autoencoder.examples import Example, Paraphrase, line_of, pair_of
from models.autoencoder.trees import Tree
from models.errors import InvalidInputError
from models.files.lines import convert_lines, first_lines, numbered_lines
from models.files.options import DEFAULT_OPTIONS, ReadOptions
from models.files.pairs import holds_pairs, read_pairs
from models.files.problems import OnProblem
from models.files.unpacking import has_suffix
from models.language.texts import holds_text, read_text

_TREEBANK_SUFFIXES = {".mrg", ".ptb", ".tree", ".trees"}


def read_examples(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[Example]:
    if holds_trees(path, options):
        return read_trees(path, options, on_problem)
    if holds_text(path, options) or not holds_pairs(path, options):
        return map(line_of, read_text(path, options, on_problem))
    return read_paraphrases(path, options, on_problem)


def read_paraphrases(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[Paraphrase]:
    pairs = read_pairs(path, options, on_problem=on_problem)
    return filter(None, (pair_of(left.name, right.name, same) for left, right, same in pairs))


def read_trees(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[Tree]:
    """A tree may go on over indented lines. A fault names the line on which its tree starts."""
    texts = _tree_texts(numbered_lines(path, options, on_problem))
    return convert_lines(texts, _tree_with_words, options.name_of(path), on_problem)


def holds_trees(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """By its name, or by most of its first lines. `(New) iPhone 5` is no start of a tree."""
    if has_suffix(path, _TREEBANK_SUFFIXES):
        return True
    lines = first_lines(path, options)
    opened = [line for line in lines if line.startswith("(")]
    return 2 * sum(line.endswith(")") or _depth(line) > 0 for line in opened) > len(lines)


def _tree_texts(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    start, text, depth = 0, "", 0
    for number, line in lines:
        if not line or (depth <= 0 and line.startswith("#")):
            continue
        if depth <= 0 or line.startswith("(") or len(text) > MAX_TREE_LENGTH:
            yield from [(start, text)] if text else ()
            start, text, depth = number, "", 0
        text, depth = f"{text} {line}".lstrip(), depth + _depth(line)
    yield from [(start, text)] if text else ()


def _depth(text: str) -> int:
    return text.count("(") - text.count(")")


def _tree_with_words(text: str) -> Tree | None:
    """Treebanks have sentences of punctuation alone, which are no fault."""
    try:
        return parse_tree(text)
    except InvalidInputError as error:
        if error.code == "no_words":
            return None
        raise
