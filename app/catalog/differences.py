"""What a dry run of an import found: the fields that would change, with their values."""

from collections import Counter
from collections.abc import Iterator

from typing_extensions import TypedDict

from app.catalog.publishing import MAX_EXAMPLES
from app.jobs.queue import Json
from models.files.grid import as_text
from models.files.problems import RowProblem
from models.files.writing import CsvWriter
from models.product import Listing

CHANGE_COLUMNS = ("change", "id", "name", "field", "before", "after", "row", "problem")

_PLAIN_FIELDS = ("name", "brand", "mpn", "price", "currency", "description", "category")
_LONGEST_VALUE = 1000


class FieldChange(TypedDict):
    field: str
    before: str
    after: str


class ChangeList:
    """Keeps a few products of each outcome, and counts the changes to each field.

    A `writer` gets them all, as a row for each changed field.
    """

    def __init__(self, writer: CsvWriter | None = None) -> None:
        self._writer = writer
        self._samples: dict[str, list[Json]] = {"added": [], "replaced": [], "removed": []}
        self._fields: Counter[str] = Counter()

    def add(self, outcome: str, listing: Listing, before: Listing | None = None) -> None:
        changes = list(changed_fields(before, listing)) if before else []
        self._fields.update(change["field"] for change in changes)
        if len(samples := self._samples[outcome]) < MAX_EXAMPLES:
            samples.append({"id": listing.id, "name": listing.product.name, "changes": changes})
        if self._writer:
            details = [list(change.values()) for change in changes] or [[None] * 3]
            start = [outcome, listing.id, listing.product.name]
            self._writer.write_all([*start, *each, None, None] for each in details)

    def add_skipped(self, problem: RowProblem) -> None:
        if self._writer:
            self._writer.write(
                ["skipped", None, None, problem.column, None, None, problem.row, problem.detail]
            )

    def result(self) -> Json:
        return {"samples": self._samples, "fields": dict(self._fields.most_common(MAX_EXAMPLES))}


def changed_fields(before: Listing, after: Listing) -> Iterator[FieldChange]:
    """Compare two versions of a product. Metadata that repeats a field counts as that field."""
    old, new = _values(before), _values(after)
    differing = [field for field in {**old, **new} if old.get(field, "") != new.get(field, "")]
    for field in differing:
        if not (field.startswith("metadata.") and field.removeprefix("metadata.") in differing):
            one, other = (side.get(field, "")[:_LONGEST_VALUE] for side in (old, new))
            yield {"field": field, "before": one, "after": other}


def _values(listing: Listing) -> dict[str, str]:
    product, metadata = listing.product, listing.metadata
    values = {field: getattr(product, field) for field in _PLAIN_FIELDS}
    values |= {"gtins": ", ".join(product.gtins), "source": listing.source}
    values |= {f"attributes.{name}": value for name, value in product.attributes}
    if isinstance(metadata, dict):
        values |= {f"metadata.{key}": value for key, value in metadata.items()}
    else:
        values["metadata"] = metadata
    return {field: as_text(value) for field, value in values.items()}
