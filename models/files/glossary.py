"""Read a glossary: the JSON that the API takes and gives, or a table with an entry in each row."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from models.errors import InvalidInputError, TooLargeError
from models.files.columns import Column
from models.files.decoding import TextFile, head, open_unpacked
from models.files.grid import Cells, heading_key
from models.files.options import DEFAULT_OPTIONS, ReadOptions
from models.files.problems import BadFileError, BadRowError, quoted
from models.files.table import open_table, prefix_errors_with_file
from models.names.glossary import NO_GLOSSARY, Glossary
from models.names.glossary_entries import GlossaryEntries, PhrasePair, phrase_fault

_COLUMNS = ("left", "right", "kind")
_KINDS = ("same", "different", "noise")
# An object, after any byte-order mark, unless it is the first row of JSON Lines.
_IS_DOCUMENT = re.compile(rb'[\s\xef\xbb\xbf\xfe\xff]*\{(?!\s*"(?:left|right|kind)")').match


class _Document(BaseModel, extra="forbid"):
    same: list[PhrasePair] = []
    different: list[PhrasePair] = []
    noise: list[str] = []
    # The API's answer has these too, and they change no score.
    suggestions: Any = None
    dismissed: Any = None


def load_glossary(
    source: Path | str | Mapping[str, object] | None, options: ReadOptions = DEFAULT_OPTIONS
) -> Glossary:
    """Read and check a glossary, from a file or a dictionary. None gives the empty one.

    A table may be in any format that holds products.
    """
    if source is None:
        return NO_GLOSSARY
    return _read_file(source, options) if isinstance(source, Path | str) else _parse(source)


def _read_file(path: Path | str, options: ReadOptions) -> Glossary:
    name = options.name_of(path)
    with prefix_errors_with_file(name), open_unpacked(Path(path), options.limits) as file:
        if _IS_DOCUMENT(head(file, 4096).replace(b"\0", b"")):
            return _parse(_load_json(TextFile.of(file, options), options))
    lists = _read_table(path, options)
    with prefix_errors_with_file(name):
        return Glossary.checked(GlossaryEntries.of(lists))


def _parse(document: object) -> Glossary:
    """Check a dictionary of `same`, `different` and `noise`, and make its glossary."""
    try:
        lists = _Document.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{at}]" if isinstance(at, int) else at[:80] for at in first["loc"][:2])
        raise InvalidInputError(
            f"{place or 'The glossary'} is not as expected. A glossary is "
            '{"same": [["a", "b"]], "different": [["a", "c"]], "noise": ["d"]}.',
            code="invalid_glossary",
        ) from None
    return Glossary.checked(GlossaryEntries.of(dict(lists)))


def _load_json(text: TextFile, options: ReadOptions) -> object:
    limit = options.limits.max_json_document_bytes
    with text.open() as stream:
        content = stream.read(limit + 1)
    if len(content) > limit:
        raise TooLargeError(f"The glossary is over the limit of {limit:,} bytes. Remove entries.")
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise BadFileError(f"The file is not valid JSON: {error}.") from None


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key, whose first entries would otherwise be dropped."""
    if len(found := dict(members)) < len(members):
        raise BadFileError("A key is given twice. Put its entries in one list.")
    return found


def _read_table(path: Path | str, options: ReadOptions) -> dict[str, list[Any]]:
    lists: dict[str, list[Any]] = defaultdict(list)
    with open_table(path, options) as table:
        with prefix_errors_with_file(table.name):
            left, right, kinds = (_column(table.header, name) for name in _COLUMNS)

        def convert(_: int, cells: Cells) -> tuple[str, list[Any]]:
            if (kind := kinds.read(cells, _kind)) != "noise":
                return kind, [(left.read(cells, _phrase), right.read(cells, _phrase))]
            filled = [each for each in (left, right) if cells[each.index].strip()]
            return kind, [each.read(cells, _phrase) for each in filled or [left]]

        for kind, entries in table.read(convert):
            lists[kind] += entries
    return lists


def _column(header: Cells, name: str) -> Column:
    if not (found := [at for at, heading in enumerate(header) if heading_key(heading) == name]):
        raise BadFileError(
            f"There is no column `{name}`. A glossary has the columns `left`, `right` and `kind`."
        )
    return Column(found[0], header[found[0]], tuple(found[1:]))


def _kind(cell: str) -> str:
    if (kind := cell.strip().lower()) not in _KINDS:
        raise BadRowError(f"{quoted(cell)} is no kind of entry. Write same, different or noise.")
    return kind


def _phrase(cell: str) -> str:
    if fault := phrase_fault(phrase := cell.strip()):
        raise BadRowError(fault)
    return phrase
