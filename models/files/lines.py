"""Files that are read by the line and not as a table."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO, TypeVar

from models.errors import InvalidInputError, TooLargeError
from models.files.decoding import CONTROL_CHARACTER, TextFile
from models.files.encodings import UNDECODED
from models.files.options import DEFAULT_OPTIONS, ReadOptions
from models.files.problems import BadFileError, OnProblem, RowProblem
from models.files.table import naming
from models.files.unpacking import open_unpacked

T = TypeVar("T")
_LINES_THAT_TELL = 20


def read_lines(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[str]:
    """The lines that are not blank. The file may be compressed, and a line of any length."""
    lines = (line for _, line in numbered_lines(path, options, on_problem))
    return filter(None, (line.strip().strip("\ufeff\x1a") for line in lines))


def numbered_lines(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[tuple[int, str]]:
    """Every line, with its indentation, for readers whose messages name one."""
    name = options.name_of(path)
    with naming(name), open_unpacked(path, options.limits) as file:
        text = TextFile.of(file, options)
        with text.open() as stream:
            for number, line in enumerate(_pieces(stream, text.max_line_length), start=1):
                if is_text(line):
                    yield number, line.strip("\ufeff").rstrip().rstrip("\x1a")
                elif on_problem:
                    on_problem(RowProblem(name, number, None, f"It is not {text.encoding} text."))
                else:
                    raise not_text(number, text.encoding)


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


def is_text(line: str) -> bool:
    return not (CONTROL_CHARACTER.search(line) or UNDECODED.search(line))


def not_text(number: int, encoding: str) -> BadFileError:
    return BadFileError(
        f"Line {number} is not {encoding} text. Save the file as plain UTF-8 text, or name its "
        "encoding."
    )


def _pieces(text: TextIO, longest: int) -> Iterator[str]:
    """Lines, of which one that is too long is cut after a word. text8 is a single line."""
    rest = ""
    while line := rest + text.readline(longest):
        cut = line.rfind(" ") + 1 if len(line) >= longest and line[-1] not in "\r\n" else 0
        line, rest = (line[:cut], line[cut:]) if cut else (line, "")
        yield line
