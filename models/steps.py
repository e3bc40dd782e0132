"""Taking a whole batch through one step before the next.

The processor then keeps that step's code at hand, and the batch takes less time.
"""

from collections.abc import Iterable
from typing import TypeVar

Result = TypeVar("Result")


def collect(results: Iterable[Result]) -> list[Result]:
    """Other threads get their turns meanwhile, as they would not in `list` or in compiled code."""
    return [result for result in results]  # noqa: C416
