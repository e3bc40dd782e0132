"""The options of requests and jobs, and the field types that requests are built from.

The field types admit only what both SQLite and PostgreSQL can store. A job keeps its options as its
parameters, so their names are stored.
"""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    WithJsonSchema,
)
from pydantic_core import PydanticCustomError

from models.files.prices import read_price
from models.names.kinds import ConflictKind
from models.product import MAX_NAME_LENGTH
from models.resolution.policy import LOWEST_PRECISION
from models.store.checks import UNSTORABLE

MAX_AUTHOR_LENGTH = 100
MAX_METADATA_DEPTH = 32
MAX_SOURCES = 1000
MAX_RESULTS = 100

_VISIBLE = re.compile(r"[^\s\x00-\x1f\x7f\xad\u200b-\u200f\u2060\ufeff]")
_TEXT_SCHEMA = {"type": "string", "maxLength": MAX_NAME_LENGTH}


def check_storable(text: str) -> str:
    """Refuse text with a NUL or a lone surrogate, which a database cannot store."""
    if found := UNSTORABLE.search(text):
        fault = "a NUL" if found[0] == "\0" else "half of a surrogate pair"
        message = f"Character {found.start() + 1} is {fault}, which is not text. Remove it"
        raise PydanticCustomError("invalid_text", message)
    return text


def check_text(text: str, longest: int = MAX_NAME_LENGTH) -> str:
    """Refuse text that is too long or cannot be stored."""
    if len(text) > longest:
        message = f"It is too long: {len(text):,} characters, and the limit is {longest:,}"
        raise PydanticCustomError("too_long", message)
    return check_storable(text)


def check_name(name: str) -> str:
    """Refuse a name that is blank, too long or cannot be stored."""
    if len(name) <= MAX_NAME_LENGTH and name.isprintable() and name.strip():
        return name  # Nearly every name, at a third of the cost of the checks below.
    if not _VISIBLE.search(check_text(name)):
        raise PydanticCustomError("blank", "It is blank. Give at least one visible character")
    return name


def _check_author(name: str) -> str:
    if len(name) > MAX_AUTHOR_LENGTH:
        raise ValueError(f"A person's name has up to {MAX_AUTHOR_LENGTH} characters")
    return " ".join(name.split())


def _check_currency(text: str) -> str:
    if code := read_price("", text).currency:
        return code
    raise PydanticCustomError("unknown_currency", "It is no currency. Give a code, such as EUR")


def _check_json(value: Any, depth: int = 0) -> Any:
    """Refuse JSON that is nested too deeply, or holds unstorable text or a non-finite number."""
    if depth > MAX_METADATA_DEPTH:
        message = f"It is nested more than {MAX_METADATA_DEPTH} levels deep"
        raise PydanticCustomError("too_deep", message)
    if isinstance(value, str):
        check_storable(value)
    elif isinstance(value, float) and not math.isfinite(value):
        raise PydanticCustomError("finite_number", "It holds a number that is not finite")
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_json(part, depth + 1)
    return value


Text = Annotated[str, AfterValidator(check_text), WithJsonSchema(_TEXT_SCHEMA)]
Name = Annotated[str, AfterValidator(check_name), WithJsonSchema({**_TEXT_SCHEMA, "minLength": 1})]
Author = Annotated[Name, AfterValidator(_check_author)]
Currency = Annotated[str, AfterValidator(_check_currency)]
Metadata = Annotated[Any, AfterValidator(_check_json)]
VersionNumber = Annotated[StrictInt, Field(ge=1, lt=2**31)]
Probability = Annotated[StrictFloat, Field(ge=0, le=1)]
Precision = Annotated[StrictFloat, Field(ge=LOWEST_PRECISION, le=1)]


class RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class ThresholdOverrides(RequestModel):
    """Scores from `reject` up to `accept` go to review, and `match` splits yes from no."""

    reject: Probability | None = None
    match: Probability | None = None
    accept: Probability | None = None


class VerdictOptions(RequestModel):
    model: Name | None = None
    """The matcher to ask: `equivalence` unless the service is set otherwise."""
    version: VersionNumber | None = None
    """A version other than the active one."""
    explain: StrictBool = False
    """Also give the evidence that moved the score."""
    thresholds: ThresholdOverrides | None = None
    ignore: list[ConflictKind] | None = Field(None, max_length=100, fail_fast=True)
    """Kinds of difference that do not count."""

    def given_thresholds(self) -> dict[str, float]:
        return self.thresholds.model_dump(exclude_none=True) if self.thresholds else {}


class CatalogOptions(VerdictOptions):
    """`model`, `ignore` and `precision` take the place of the catalogue's own."""

    precision: Precision | None = None
    """The share of accepted matches that should be right. `thresholds` are a floor under it."""

    def explains(self) -> bool:
        """Say whether verdicts need their evidence."""
        return self.explain

    def is_strict(self) -> bool:
        """Say whether a match needs the pair score's support as well as the context score's."""
        return False


class ScopedOptions(CatalogOptions):
    sources: list[Name] | None = Field(None, max_length=MAX_SOURCES, fail_fast=True)
    """Look only among the products of these sources."""


class DedupeOptions(CatalogOptions):
    one_per_source: bool = False
    """No cluster holds two products of one source."""
    fresh: bool = False
    """Cluster anew. By default a stored cluster holds unless the evidence is clearly against it."""

    def explains(self) -> bool:
        return False


class LinkOptions(ScopedOptions):
    explain: bool = False
    """Add the columns `reason` and `evidence`."""
    one_to_one: bool = False
    """No product is given to two offers."""
    strict: bool = False
    """Accept only what the pair alone supports too, however far ahead of its rivals it is."""

    def is_strict(self) -> bool:
        return self.strict


class ImportOptions(RequestModel):
    source: Name | None = None
    """The source of every product in the file, whatever its rows say."""
    id_prefix: Text = ""
    """Put before each id, to keep shops apart. `{source}` in it stands for the row's source."""
    currency: Currency | None = None
    """The currency of the file's prices that name none, such as `EUR`."""
    mode: Literal["merge", "replace"] = "merge"
    """`replace` also removes those products of the file's source that the file lacks."""
    dry_run: bool = False
    """Change nothing, and say what would be added, replaced and removed."""
    list_changes: bool = False
    """With `dry_run`, list every change and skipped row in the job's result file."""
    allow_shrink: bool = False
    """Let `replace` remove a large share of a source."""
    allow_takeover: bool = False
    """Let a row replace a product that has its id and another source."""
    clear_missing: bool = False
    """Clear the fields that the file has no column for, which are otherwise left alone."""


class UndoOptions(RequestModel):
    dry_run: bool = False
    """Change nothing, and say what would be restored."""
    overwrite: bool = False
    """Also restore the products that were written after the import, and lose those writes."""
