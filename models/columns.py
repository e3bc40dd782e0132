"""Tables that are named tuples of equally long arrays, or of further such tables.

A million rows held so take a fraction of the memory of as many objects, and cross between
processes in a few copies.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from models.version import Flags, Floats, Integers

Objects = NDArray[np.object_]
Rows = Integers | Flags | slice
Table = TypeVar("Table", bound=tuple[Any, ...])


def objects(values: Iterable[object]) -> Objects:
    """Make a column of objects. `np.array` would unpack those that are tuples."""
    return np.fromiter(values, object)


def take_rows(table: Table, rows: Rows) -> Table:
    return _by_column(lambda columns: columns[0][rows], [table])


def stack_rows(tables: Sequence[Table]) -> Table:
    """Join one or more tables of one kind, end to end."""
    return _by_column(np.concatenate, tables) if len(tables) > 1 else tables[0]


def _by_column(function: Callable[[Sequence[Any]], Any], tables: Sequence[Table]) -> Table:
    return type(tables[0])(
        *(
            _by_column(function, columns) if isinstance(columns[0], tuple) else function(columns)
            for columns in zip(*tables, strict=True)
        )
    )


def group_starts(sizes: Integers) -> Integers:
    """Give the first row of each group, where groups of these sizes follow each other."""
    starts: Integers = np.cumsum(sizes) - sizes
    return starts


def group_of_rows(sizes: Integers) -> Integers:
    """Give each row's group, where groups of these sizes follow each other."""
    return np.repeat(np.arange(len(sizes)), sizes)


def rows_of_groups(starts: Integers, sizes: Integers) -> Integers:
    """List the rows of the groups that have these starts and sizes, group by group."""
    rows: Integers = np.repeat(starts - group_starts(sizes), sizes) + np.arange(sizes.sum())
    return rows


def maximum_by_group(values: Floats, groups: Integers, count: int) -> Floats:
    """Find the greatest value of each of `count` groups: minus infinity for an empty one."""
    greatest = np.full(count, -np.inf, values.dtype)
    np.maximum.at(greatest, groups, values)
    return greatest
