"""Reading CoNLL files: a token a line, columns of tags, and a blank line after each sentence."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

from models.errors import SameskuError
from models.files.options import DEFAULT_OPTIONS, ReadOptions
from models.files.problems import BadFileError, OnProblem, RowProblem, quoted
from models.files.table import naming
from models.files.unpacking import has_suffix
from models.tagger.layout import PLAIN_TASK, Layout, find_layout
from models.tagger.rows import Row, read_rows
from models.tagger.spans import SPAN_TAG, find_spans, span_tags
from models.tagger.tasks import OUTSIDE, ROLES, Sentence

MOST_TOKENS = 2000
_SUFFIXES = {".conll", ".conllu", ".iob", ".iob2", ".bio"}
_ROWS_THAT_TELL = 5000


class _BadLineError(Exception):
    def __init__(self, row: Row, detail: str) -> None:
        self.line, self.detail = row.line, detail


def read_conll(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[tuple[str, Sentence]]:
    """Each sentence, once for each task. With `on_problem`, a bad line loses only its sentence."""
    name = options.name_of(path)
    with naming(name):
        rows = read_rows(path, options)
        start = list(islice(rows, _ROWS_THAT_TELL))
        layout = _layout_of(start, options)
        for block in _blocks(chain(start, rows)):
            try:
                yield from _sentences(block, layout)
            except _BadLineError as fault:
                if not on_problem:
                    raise BadFileError(f"Line {fault.line}: {fault.detail}") from None
                on_problem(RowProblem(name, fault.line, None, fault.detail))


def holds_tags(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """By its name, or by sentences whose tags are of a known sort."""
    if has_suffix(path, _SUFFIXES):
        return True
    try:
        start = list(islice(read_rows(path, options), _ROWS_THAT_TELL))
        layout = _layout_of(start, options)
    except SameskuError:
        return False
    is_regular = sum(len(row.cells) == layout.width for row in start) > len(start) / 2
    return is_regular and len(list(_blocks(iter(start)))) > 1 and PLAIN_TASK not in layout.tasks


def _layout_of(rows: Sequence[Row], options: ReadOptions) -> Layout:
    widths = Counter(len(row.cells) for row in rows if row.cells)
    if not widths:
        raise BadFileError("It is empty. Give a token and its tag on each line.")
    # A line that lacks its tag is a likelier fault than one that has a tag too many.
    width = max(widths, key=lambda width: (widths[width], width))
    columns = zip(*(row.cells for row in rows if len(row.cells) == width), strict=True)
    return find_layout(list(columns), options.columns)


def _blocks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    for is_filled, block in groupby(rows, key=lambda row: bool(row.cells)):
        if is_filled:
            yield list(islice(block, MOST_TOKENS + 1))


def _sentences(rows: list[Row], layout: Layout) -> list[tuple[str, Sentence]]:
    _check_shape(rows, layout)
    tokens = tuple(sys.intern(row.cells[layout.token]) for row in rows)
    predicate = _predicate(rows, layout) if ROLES in layout.tasks else 0
    return [(task, Sentence(tokens, _tags(rows, layout, task), predicate)) for task in layout.tasks]


def _check_shape(rows: list[Row], layout: Layout) -> None:
    if len(rows) > MOST_TOKENS:
        detail = f"The sentence has over {MOST_TOKENS:,} tokens. Put a blank line after each."
        raise _BadLineError(rows[0], detail)
    for row in rows:
        if len(row.cells) != layout.width:
            counts = f"Most lines have {layout.width} columns, and this has {len(row.cells)}"
            raise _BadLineError(row, f"{counts}. Give a token and each of its tags.")
        if not all(row.cells):
            raise _BadLineError(row, f"Column {row.cells.index('') + 1} is empty. Fill it.")


def _tags(rows: list[Row], layout: Layout, task: str) -> tuple[str, ...]:
    tags = [row.cells[layout.tasks[task]] for row in rows]
    if task in layout.prefixed:
        for row, tag in zip(rows, tags, strict=True):
            if tag != OUTSIDE and not SPAN_TAG.fullmatch(tag):
                raise _BadLineError(row, f"{quoted(tag)} is no tag of a span. Use O, B-X or I-X.")
    is_spans = task in layout.prefixed or task in layout.bare
    return tuple(map(sys.intern, span_tags(find_spans(tags), len(tags)) if is_spans else tags))


def _predicate(rows: list[Row], layout: Layout) -> int:
    assert layout.predicate is not None
    flags = [row.cells[layout.predicate] for row in rows]
    for row, flag in zip(rows, flags, strict=True):
        if flag not in ("0", "1"):
            raise _BadLineError(row, f"{quoted(flag)} stands where 1 or 0 marks the predicate.")
    if (count := flags.count("1")) != 1:
        detail = f"The sentence marks {count} predicates. Give it once for each, marking one."
        raise _BadLineError(rows[0], detail)
    return flags.index("1")
