"""Files that are read by the line and not as a table."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from models.errors import InvalidInputError, TooLargeError
from models.files.options import ReadOptions
from models.files.problems import OnProblem, RowProblem
from models.language.texts import read_lines

T = TypeVar("T")
_LINES_THAT_TELL = 20


def first_lines(path: Path, options: ReadOptions) -> list[str]:
    """To tell what a file holds. A pipe gives none, as it can be read only once."""
    try:
        lines = read_lines(path, options, on_problem=lambda _: None) if path.is_file() else ()
        return list(islice(lines, _LINES_THAT_TELL))
    except (InvalidInputError, TooLargeError):
        return []


def convert_lines(
    lines: Iterable[tuple[int, str]],
    convert: Callable[[str], T | None],
    name: str,
    on_problem: OnProblem | None,
) -> Iterator[T]:
    """None skips a line. A bad one stops the reading, unless there is an `on_problem`."""
    for number, line in lines:
        try:
            converted = convert(line)
        except InvalidInputError as error:
            if on_problem is None:
                detail = f"{name}, line {number}: {error.detail}"
                raise InvalidInputError(detail, code=error.code) from None
            on_problem(RowProblem(name, number, None, error.detail))
        else:
            if converted is not None:
                yield converted
