"""Which column of a CoNLL file holds what: as the caller says, or else as its values suggest."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from models.files.problems import BadFileError, quoted
from models.tagger.tasks import CHUNKS, ENTITIES, OUTSIDE, POS, PREDICATES, ROLES

# The task of a column whose tags belong to no known set, when the file has no better one.
PLAIN_TASK = "tags"
_TASK_NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")
_UPOS = re.compile("ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SCONJ|SYM|VERB|X")
_CHUNK_TAG = re.compile(r".-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP)")
# Misspelt ones too, such as b_brand, so that they are refused and not learnt as labels.
_MEANT_AS_SPAN = re.compile(r"[ELSU]-.+|[BIbi][-_].+")
_ROW_NUMBER = re.compile(r"\d+([-.]\d+)?")
_FLAG = re.compile("[01]")
_FILLER = re.compile(r"[\d_-]*")

Column = Sequence[str]


class Layout(NamedTuple):
    """Columns count from 0. `prefixed` and `bare` name the tasks of spans, by their scheme."""

    width: int
    token: int
    predicate: int | None
    tasks: dict[str, int]
    prefixed: set[str]
    bare: set[str]


def find_layout(columns: Sequence[Column], chosen: Mapping[str, str]) -> Layout:
    """`chosen` maps `token`, `predicate` or a task to the number of its column, from 1."""
    tasks = {name: _position(name, number, len(columns)) for name, number in chosen.items()}
    is_numbered = len(columns) > 2 and _mostly(_ROW_NUMBER, columns[0], 0.99)
    token = tasks.pop("token", int(is_numbered))
    others = {at: column for at, column in enumerate(columns) if at > token}
    flags = (at for at, column in others.items() if "1" in column and _mostly(_FLAG, column, 0.9))
    predicate = tasks.pop("predicate", next(flags, None))
    if "token" not in chosen and _is_prefixed(columns[token]):
        raise BadFileError(
            f"Column {token + 1} holds tags. Put the tokens first, or name the columns, as in "
            "token=2 and entities=1."
        )
    tasks = tasks or _guess_tasks(others, predicate)
    if ROLES in tasks and predicate is None:
        raise BadFileError("Roles need a column that is 1 on the predicate, and 0 elsewhere.")
    prefixed = {task for task, at in tasks.items() if _is_prefixed(columns[at])}
    bare = {task for task, at in tasks.items() if _is_bare(task, columns[at])} - prefixed
    return Layout(len(columns), token, predicate, tasks, prefixed, bare)


def _position(name: str, number: str, width: int) -> int:
    if not _TASK_NAME.fullmatch(name) or name == PREDICATES:
        raise BadFileError(
            f"{quoted(name)} cannot name a task. Use up to 32 ASCII letters, digits, dashes and "
            f"underscores, other than {PREDICATES!r}."
        )
    if number.strip() not in map(str, range(1, width + 1)):
        raise BadFileError(
            f"There is no column {quoted(number)} for {name}. Give a number from 1 to {width}."
        )
    return int(number) - 1


def _guess_tasks(columns: Mapping[int, Column], predicate: int | None) -> dict[str, int]:
    filled = {at: c for at, c in columns.items() if _is_prefixed(c) or not _mostly(_FILLER, c)}
    if not filled:
        raise BadFileError("It has no column of tags. Put a tab and a tag after each token.")
    tasks: dict[str, int] = {}
    for at, column in filled.items():
        task = _guess_task(column, follows_flag=predicate is not None and predicate < at)
        if task in tasks:
            raise BadFileError(
                f"Columns {tasks[task] + 1} and {at + 1} both look like {task}. Name the task of "
                f"each column to learn, as in {task}={tasks[task] + 1} and other={at + 1}."
            )
        if task:
            tasks[task] = at
    return tasks or {PLAIN_TASK: max(filled)}


def _guess_task(column: Column, follows_flag: bool) -> str | None:
    if _is_prefixed(column):
        is_chunk = _mostly(_CHUNK_TAG, [tag for tag in column if tag != OUTSIDE])
        return ROLES if follows_flag else CHUNKS if is_chunk else ENTITIES
    if _mostly(_UPOS, column, 0.8):
        return POS
    return ENTITIES if column.count(OUTSIDE) > len(column) / 20 else None


def _is_prefixed(column: Column) -> bool:
    tags = [tag for tag in column if tag != OUTSIDE and not _FILLER.fullmatch(tag)]
    return _mostly(_MEANT_AS_SPAN, tags)


def _is_bare(task: str, column: Column) -> bool:
    return task in (CHUNKS, ENTITIES, ROLES) or (task != POS and OUTSIDE in column)


def _mostly(pattern: re.Pattern[str], values: Column, share: float = 0.5) -> bool:
    return sum(bool(pattern.fullmatch(value)) for value in values) > share * len(values)
