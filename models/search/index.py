"""A tantivy index of listings, in a folder or in memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import tantivy

from models.listing import Listing
from models.search.schema import MARK_KEY, SCHEMA
from models.search.snapshot import Snapshot
from models.search.terms import filed_keys, weighted_terms

WRITER_HEAP_BYTES = 128_000_000


class Change(NamedTuple):
    """The listing that now has this id, or `None` if it was deleted."""

    id: str
    listing: Listing | None


class ProductIndex:
    """A folder allows one writer at a time. Snapshots may be searched from any thread."""

    def __init__(self, folder: Path | None = None) -> None:
        self._index = tantivy.Index(SCHEMA, str(folder) if folder else None)
        self._index.config_reader(reload_policy="manual")

    def snapshot(self) -> Snapshot:
        self._index.reload()
        return Snapshot(self._index.searcher())

    def apply(self, changes: Iterable[Change], mark: str = "") -> None:
        """Commit all the changes or none, together with a `mark` that says how far they reach."""
        # A writer holds its deletions in memory, so a first load must not ask for any.
        replacing = self.snapshot().size > 0
        writer = self._index.writer(WRITER_HEAP_BYTES, num_threads=1)
        try:
            # A commit that was cut short has left files under the names that this one will use.
            writer.garbage_collect_files()
            for change in changes:
                if replacing:
                    writer.delete_documents_by_term("id", change.id)
                if change.listing:
                    writer.add_document(_document(change.listing))
            _set_mark(writer, mark)
            writer.commit()
        finally:
            writer.wait_merging_threads()


def _document(listing: Listing) -> tantivy.Document:
    document = tantivy.Document()
    document.add_text("id", listing.id)
    document.add_text("terms", " ".join(weighted_terms(listing.product)))
    for key in filed_keys(listing.product):
        document.add_text("keys", key)
    if listing.source is not None:
        document.add_text("source", listing.source)
    return document


def _set_mark(writer: tantivy.IndexWriter, mark: str) -> None:
    writer.delete_documents_by_term("keys", MARK_KEY)
    writer.add_document(tantivy.Document(keys=MARK_KEY, mark=mark))
