"""Remember how each source's file was imported, and recognise its next one.

A file is recognised by its name less any date, and by its first products: the same ids under the
same names. Either alone can mislead, as every Shopify export has one name and two shops may copy
one feed, so the caller learns which of the two held.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import JSON, Column, Connection, ForeignKey, Table, Text, select

from app.catalog.browsing import count_sources
from app.jobs.queue import Json
from app.jobs.tables import database_time
from app.services import Services
from app.storage.catalogs import Catalog, read_catalog
from app.storage.products import find_products, ids_with_code
from app.storage.tables import catalogs
from models.errors import InvalidInputError, NotFoundError
from models.files.options import ROW_SOURCE, ReadOptions
from models.files.problems import BadFileError
from models.files.products import PREVIEW_ROWS, Preview, preview_file
from models.product import Listing
from models.store.tables import UtcDateTime, metadata

# More than the last is kept, so that undoing an import brings back the one before it.
KEPT_FOR_A_SOURCE = 5
COMPARED_PRODUCTS = 40
MAX_TRIED_READINGS = 5
_MAX_SHARING_AN_ID = 200
_ROW_PREFIX = f"{ROW_SOURCE}/"

_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    "|oct(ober)?|nov(ember)?|dec(ember)?"
)
_DAY, _MONTH, _YEAR = r"(0[1-9]|[12]\d|3[01])", r"(0[1-9]|1[0-2])", r"20\d\d"
_SUFFIX = re.compile(r"\.[a-z]\w{1,6}(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)
# What changes from one export to the next. A number that is no date, as in `store-12`, stays.
_EDITION = re.compile(
    rf"""
      (?<!\d) ( {_YEAR}[-_.]\d\d?([-_.]\d\d?)? | \d\d?[-_.]\d\d?([-_.]\d{{2,4}})?
              | \d{{6,}} | {_MONTH}{_DAY} | {_DAY}{_MONTH} | {_YEAR} )
              ([T_\ -]\d\d[-_.]?\d\d([-_.]?\d\d)?Z?)? (?!\d)
    | (?<![^\W_]) ( (\d\d?[-_.\ ]?)?({_MONTHS})([-_.\ ]?\d\d?)? | (week|wk|kw|w|v)[-_\ ]?\d\d?
                  | copy ) (?![^\W_])
    | \(\d+\)
    """,
    re.IGNORECASE | re.VERBOSE,
)

# A row outlives the job that read the file. `source` is null for a file that gave its own, or none.
known_files = Table(
    "catalog_known_files",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("catalog_id", ForeignKey(catalogs.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("source", Text),
    Column("settings", JSON, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
)
_NEWEST_FIRST = known_files.c.created_at.desc()


@dataclass(frozen=True)
class KnownFile:
    """How a file was imported or linked. `reading` has the arguments of `ReadOptions`."""

    name: str = ""
    reading: Json = field(default_factory=dict)
    id_prefix: str | None = None
    mode: Literal["merge", "replace"] = "merge"
    currency: str | None = None


def remember_file(
    connection: Connection, locked: Catalog, job_id: str, source: str | None, file: KnownFile
) -> None:
    ours = {"catalog_id": locked.id, "source": source}
    row = {**ours, "job_id": job_id, "settings": asdict(file)}
    connection.execute(known_files.insert().values(**row, created_at=database_time(connection)))
    newest = select(known_files.c.job_id).filter_by(**ours).order_by(_NEWEST_FIRST)
    older = known_files.c.job_id.not_in(newest.limit(KEPT_FOR_A_SOURCE))
    connection.execute(known_files.delete().filter_by(**ours).where(older))


def forget_file(connection: Connection, job_id: str) -> None:
    connection.execute(known_files.delete().filter_by(job_id=job_id))


def source_name(file_name: str) -> str:
    """Name a shop after its file: `acme-0112.csv` gives `acme`."""
    stem = _SUFFIX.sub("", file_name)
    undated = re.sub(r"([-_. ])[-_. ]+", r"\1", _EDITION.sub("", stem)).strip("-_. ")
    return undated or stem or file_name


def _name_key(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", source_name(name).casefold())


class ImportPlan(NamedTuple):
    """How to import a file, and what that rests on.

    `owners` are the sources that have its products already. `lacking` are the remembered columns
    that this file does not have. The preview's ids have no prefix.
    """

    preview: Preview
    source: str | None
    id_prefix: str
    reading: Json
    known: KnownFile
    stored_sources: list[str]
    has_usual_name: bool
    owners: list[str | None]
    lacking: dict[str, str]


class _Attempt(NamedTuple):
    """One reading of the file. Its ids are the file's own. `prefixes` has each owner's."""

    preview: Preview
    reading: Json
    lacking: dict[str, str]
    prefixes: dict[str | None, str]


def plan_import(
    services: Services, name: str, path: Path, given: Json, source: str | None
) -> ImportPlan:
    """Choose a file's source, unless it is given, and read it as that source's last was read.

    The `given` reading options outrank the remembered ones. The catalogue need not exist.
    """
    planner = _Planner(services, name, path, given)
    named = planner.sources_named_alike()
    if source is None:
        source = planner.recognise(named)
    known, attempt = planner.known(source), planner.attempt(source)
    if "source" in attempt.preview.columns:
        source, known = None, planner.known(None)
    prefixes = attempt.prefixes.get(source), known.id_prefix, _usual_prefix(source, attempt.preview)
    prefix = next(each for each in prefixes if each is not None)
    return ImportPlan(
        replace(attempt.preview, listings=attempt.preview.listings[:PREVIEW_ROWS]),
        source,
        prefix,
        attempt.reading,
        known,
        stored_sources=sorted(filter(None, planner.stored)),
        has_usual_name=source in named,
        owners=list(attempt.prefixes),
        lacking=attempt.lacking,
    )


def _usual_prefix(source: str | None, preview: Preview) -> str:
    return _ROW_PREFIX if source or "source" in preview.columns else ""


class _Planner:
    """Reads one file in the ways that a catalogue remembers, each of them once."""

    def __init__(self, services: Services, name: str, path: Path, given: Json) -> None:
        self._services, self._path, self._given = services, path, given
        self._catalog: Catalog | None = None
        self._files: dict[str | None, list[KnownFile]] = {}
        self._attempts: dict[str, _Attempt] = {}
        self.stored: Collection[str | None] = ()
        with suppress(NotFoundError):
            self._catalog = read_catalog(services.database, name)
            self._load_files(self._catalog)
            self.stored = count_sources(services, name)

    def _load_files(self, catalog: Catalog) -> None:
        query = select(*known_files.c["source", "settings"]).filter_by(catalog_id=catalog.id)
        with self._services.database.read() as connection:
            for source, settings in connection.execute(query.order_by(_NEWEST_FIRST)):
                self._files.setdefault(source, []).append(KnownFile(**settings))

    def known(self, source: str | None) -> KnownFile:
        """Give the source's last file of a like name, or else its last."""
        files = self._files.get(source, [KnownFile()])
        return next((each for each in files if self._is_named_alike(each.name)), files[0])

    def sources_named_alike(self) -> list[str | None]:
        """List the sources whose name is like the file's, then those whose files' names were."""
        own = [each for each in sorted(filter(None, self.stored)) if self._is_named_alike(each)]
        files = [each for each in self._files if self._is_named_alike(self.known(each).name)]
        files.sort(key=lambda each: each not in self.stored)
        return list(dict.fromkeys([*own, *files]))

    def _is_named_alike(self, name: str) -> bool:
        return bool(name) and _name_key(name) == _name_key(self._path.name)

    def recognise(self, named: Sequence[str | None]) -> str | None:
        """Choose among the `named` sources, else among those with the products, else a new one."""
        new = source_name(self._path.name)
        owners: list[str | None] = []
        for source in named or [new, *self._files]:
            if len(self._attempts) < MAX_TRIED_READINGS and not owners:
                with suppress(InvalidInputError):  # Another source's reading may suit it.
                    owners = list(self.attempt(source).prefixes)
        choices: list[str | None] = [each for each in named if each in owners]
        return [*choices, *named, *owners, new][0]

    def attempt(self, source: str | None) -> _Attempt:
        reading = self.known(source).reading
        if (key := repr(reading)) not in self._attempts:
            self._attempts[key] = self._read_as(reading)
        return self._attempts[key]

    def _read_as(self, remembered: Json) -> _Attempt:
        """Use what still fits of a remembered reading."""
        *others, last = _layouts(remembered)
        for layout in others:
            with suppress(InvalidInputError):
                if not (attempt := self._read(layout, remembered)).preview.error:
                    return attempt
        return self._read(last, remembered)

    def _read(self, layout: Json, remembered: Json) -> _Attempt:
        chosen = self._given["columns"]
        columns = remembered.get("columns", {}) | chosen
        reading = layout | {option: value for option, value in self._given.items() if value}
        reading["columns"], lacking = columns, {}
        try:
            preview = self._preview(reading)
        except BadFileError:
            header = ["", *self._preview(reading | {"columns": chosen}).header]
            lacking = {k: v for k, v in columns.items() if v not in header and k not in chosen}
            reading["columns"] = {k: v for k, v in columns.items() if k not in lacking}
            preview = self._preview(reading)
        return _Attempt(preview, reading, lacking, self._find_owners(preview.listings))

    def _preview(self, reading: Json) -> Preview:
        """Read with a prefix, so that two shops may share an id, and then take it off."""
        limits = self._services.settings.file_limits
        options = ReadOptions(**reading, limits=limits, id_prefix=_ROW_PREFIX)
        preview = preview_file(self._path, options, COMPARED_PRODUCTS)
        own = [
            each._replace(id=each.id.removeprefix(f"{each.source or ''}/"))
            for each in preview.listings
        ]
        return replace(preview, listings=own)

    def _find_owners(self, listings: Sequence[Listing]) -> dict[str | None, str]:
        """Find the sources that have half of these products, and the prefix of their ids."""
        if not (catalog := self._catalog):
            return {}
        with self._services.database.read() as connection:
            votes = Counter(
                owner for each in listings for owner in _owners_of(connection, catalog, each)
            )
        most = sorted(votes, key=lambda owner: (-votes[owner], owner[0] or "", owner[1]))
        owners: dict[str | None, str] = {}
        for source, prefix in most:
            if 2 * votes[source, prefix] >= len(listings):
                owners.setdefault(source, prefix)
        return owners


def _layouts(remembered: Json) -> list[Json]:
    """List the sheets, delimiters and encodings to try.

    A remembered encoding is for a file that cannot be read without one: any bytes may pass for it.
    """
    layout = {key: value for key in ("sheet", "delimiter") if (value := remembered.get(key))}
    encoding = {"encoding": value} if (value := remembered.get("encoding")) else {}
    layouts = [layout] * bool(layout or encoding) + [layout | encoding] * bool(encoding)
    return [*layouts, {}]


def _owners_of(
    connection: Connection, catalog: Catalog, row: Listing
) -> Iterator[tuple[str | None, str]]:
    """Yield the source and prefix of each stored product that has the row's id and name.

    A row that names its source counts for None, which stands for such a file.
    """
    ids = ids_with_code(connection, catalog, row.id, row.source, _MAX_SHARING_AN_ID)
    for id, stored in find_products(connection, catalog, ids, metadata=False).items():
        if id.endswith(row.id) and stored.product.name.casefold() == row.product.name.casefold():
            prefix = id.removesuffix(row.id)
            if row.source:
                yield None, prefix.replace(row.source, ROW_SOURCE)
            else:
                yield stored.source, prefix
