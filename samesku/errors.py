"""What the package and its clients raise, and warn of."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple


class RowProblem(NamedTuple):
    """A fault in a row. `row` counts from 0, or in a file as a spreadsheet does.

    `label` is the row's place in a pandas index, where that is not its number.
    """

    table: str
    row: int
    column: str | None
    detail: str
    label: Hashable = None

    def __str__(self) -> str:
        label = "" if self.label is None else f" (index {self.label!r})"
        column = f", column {self.column!r}" if self.column else ""
        return f"{self.table}, row {self.row}{label}{column}: {self.detail}"


class SameskuError(Exception):
    """The base of every failure. `code` is stable, and the same as over HTTP.

    From a service, `status` is the HTTP status and `position` the index of a batch's bad item.
    `problems` has a table's first bad rows.
    """

    def __init__(
        self,
        detail: str,
        code: str = "error",
        *,
        status: int | None = None,
        position: int | None = None,
        problems: Sequence[RowProblem] = (),
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code
        self.status = status
        self.position = position
        self.problems = problems


class InvalidInputError(SameskuError, ValueError):
    """A table, a product or an option cannot be used."""


class TooLargeError(InvalidInputError):
    """The input is over a limit, which is a setting."""


class NotFoundError(SameskuError, LookupError):
    """There is no such model, catalogue, product or job."""


class ConflictError(SameskuError):
    """The request is valid, but the present state forbids it."""


class AccessError(SameskuError):
    """The service needs an API key, or one that allows more."""


class UnavailableError(SameskuError):
    """The service, its database or the package's own process did not answer."""


class JobError(SameskuError):
    """A job failed or was cancelled, and changed nothing."""


class SameskuWarning(UserWarning):
    """A row or a cell was left out, or a run doubts its own precision."""
