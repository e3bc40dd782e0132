"""The jobs that import a file and that delete a source: all of it, or nothing.

The file is compared with the catalogue in batches, and the differences go into an unpublished
write. Unchanged products are neither stored nor indexed again, so a daily feed costs only its
differences.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import Connection

from app.catalog.differences import CHANGE_COLUMNS, ChangeList
from app.catalog.editing import SourceTakeover, find_takeover, shrink_refusal
from app.catalog.job_files import UploadedListings, csv_result
from app.catalog.journal import ImportRecord, PreviousProduct, UndoJournal, record_import
from app.catalog.known_files import KnownFile, remember_file
from app.catalog.publishing import ChangeCounts, publish_staged, staged_write
from app.jobs.queue import Json
from app.jobs.running import RunningJob
from app.jobs.tables import DAY_SECONDS, database_time
from app.options import ImportOptions
from app.storage.catalogs import Catalog, lock_catalog, lock_or_create, read_catalog
from app.storage.products import (
    IDS_AT_ONCE,
    NO_ORIGIN,
    RowValues,
    encode_listing,
    find_origins,
    find_products,
    listing_content,
    listing_fingerprint,
    listing_row,
    product_pages,
    to_listing,
    tombstone_row,
)
from app.storage.writes import CatalogWrite
from models.batches import batched
from models.errors import ConflictError, InvalidInputError, TooLargeError
from models.files.columns import MAX_ROW_VALUES
from models.files.options import ROW_SOURCE
from models.files.problems import quoted
from models.files.products import ListingUpdate, metadata_fault
from models.files.scratch import DiskMap, disk_map
from models.product import MAX_ID_LENGTH, Listing

NOTHING_REMOVED = "Nothing was removed, because a skipped row may be a product that should stay."
_KEEP_BOTH = "send an `id_prefix`, such as {source}/"


def run_import_job(job: RunningJob) -> Json:
    """Stage the upload and publish it. A dry run only reports what would change."""
    options = ImportOptions.model_validate(job.parameters["options"])
    with job.transaction() as connection:
        catalog = lock_or_create(connection, job.parameters["catalog"])
    with staged_write(job, catalog) as write, disk_map() as seen:
        staged = _StagedImport(job, catalog, write, options, seen)
        if options.dry_run:
            return _dry_run(job, options, staged)
        upload = UploadedListings(job)
        notes = _stage_file(upload, options, staged) | {"dry_run": False}
        if refusal := staged.refusal():
            raise refusal
        about = {"file": upload.name, "source": options.source, "mode": options.mode}
        reading = job.parameters["reading"]
        file = KnownFile(upload.name, reading, options.id_prefix, options.mode, options.currency)

        def finish(connection: Connection, published: Catalog) -> Json:
            remember_file(connection, published, job.id, options.source, file)
            return _record(connection, job, published, staged, about) | notes

        return publish_staged(job, catalog, staged, finish)


def run_delete_source_job(job: RunningJob) -> Json:
    """Remove a source's products as an import of none would, so that it can be undone likewise."""
    catalog = read_catalog(job.services.database, job.parameters["catalog"])
    about = {"file": "", "source": job.parameters["source"], "mode": "delete"}
    with staged_write(job, catalog) as write, disk_map() as seen:
        staged = _StagedImport(job, catalog, write, ImportOptions(allow_shrink=True), seen)
        staged.sources.add(about["source"])
        staged.remove_unseen()

        def finish(connection: Connection, published: Catalog) -> Json:
            return _record(connection, job, published, staged, about)

        return publish_staged(job, catalog, staged, finish)


class _Difference(NamedTuple):
    """A row to write, and the listing that it replaces if there is one."""

    row: RowValues
    stored: Listing | None


class _StagedImport:
    """The unpublished write of an import, with its undo journal.

    `seen` holds the id and row of every product in the file, and spills to a temporary file. It
    tells which products the file lacks, and lets a row be compared again if its product changes
    meanwhile. A dry run sets `listed`, which is then told of each change.
    """

    def __init__(
        self,
        job: RunningJob,
        start: Catalog,
        write: CatalogWrite,
        options: ImportOptions,
        seen: DiskMap,
    ) -> None:
        self.write = write
        self.changes = ChangeCounts("added", "replaced", "unchanged", "removed")
        self.sources: set[str | None] = set()
        self.listed: ChangeList | None = None
        self._job = job
        self._start = start
        self._journal = UndoJournal(write)
        self._options = options
        self._seen = seen
        self._replaces = False
        self._stored_counts: Counter[str | None] = Counter()
        self._removed_counts: Counter[str | None] = Counter()
        self._takeover_count = 0
        self._first_takeover: SourceTakeover | None = None

    def add(self, updates: Sequence[ListingUpdate]) -> None:
        """Compare a batch of the file's rows with the catalogue, and stage the differences."""
        for listing, stated in updates:
            self._seen.add(listing.id, to_json([encode_listing(listing), stated]).decode())
            self.sources.add(listing.source)
        with self._job.services.database.read() as connection:
            stored = find_products(connection, self._start, [each.listing.id for each in updates])
        self._store_in_own_transaction(self._compare(updates, stored))

    def remove_unseen(self) -> None:
        """Stage the removal of the products that the file lacks, within the file's sources."""
        self._replaces = True
        for page in product_pages(self._job.services.database, self._start):
            self._job.report("comparing", self._stored_counts.total())
            self._stored_counts.update(listing.source for listing in page)
            self._store_in_own_transaction(self._remove_absent(page))

    def refusal(self) -> ConflictError | None:
        """Return the error for a takeover or a shrink that the options do not allow, if any."""
        if self._first_takeover:
            return self._first_takeover.refusal(self._takeover_count, _KEEP_BOTH)
        if self._options.allow_shrink:
            return None
        share = self._job.services.settings.max_shrink_share
        return shrink_refusal(self._removed_counts, self._stored_counts, share)

    def rebase(self, connection: Connection, concurrent_ids: Sequence[str]) -> None:
        """Compare these ids again. The import counts as later than the concurrent writes."""
        for ids in batched(concurrent_ids, IDS_AT_ONCE):
            updates = {id: _decode_update(row) for id in ids if (row := self._seen.get(id))}
            self._uncount(updates, self._journal.find_previous(connection, ids))
            self.write.drop(connection, ids)
            self._journal.drop(connection, ids)
            stored = find_products(connection, self._start, ids)
            absent = self._remove_absent(list(stored.values())) if self._replaces else []
            self._store(connection, self._compare(list(updates.values()), stored) + absent)
        if refusal := self.refusal():
            raise refusal

    def _compare(
        self, updates: Sequence[ListingUpdate], stored: Mapping[str, Listing]
    ) -> list[_Difference]:
        differences = []
        for update in updates:
            id, present = update.listing.id, stored.get(update.listing.id)
            new = self._apply_update(update, present) if present else update.listing
            if present and listing_content(new) == listing_content(present):
                self.changes.add("unchanged", id)
            else:
                self._count("replaced" if present else "added", new, present)
                differences.append(_Difference(listing_row(new), present))
        return differences

    def _apply_update(self, update: ListingUpdate, stored: Listing) -> Listing:
        """Merge a row into its stored product. A takeover drops the old source's fields."""
        takeover = find_takeover(stored, update.listing)
        new = (
            update.listing if takeover or self._options.clear_missing else update.applied_to(stored)
        )
        _check_growth(stored, new, self._job.services.settings.max_metadata_bytes)
        if self._options.allow_takeover:
            return new
        if takeover:
            self._takeover_count += 1
            self._first_takeover = self._first_takeover or takeover
        return new._replace(source=new.source or stored.source)

    def _remove_absent(self, present: Sequence[Listing]) -> list[_Difference]:
        ours = (listing for listing in present if listing.source in self.sources)
        absent = [listing for listing in ours if self._seen.get(listing.id) is None]
        for listing in absent:
            self._count("removed", listing)
            self._removed_counts[listing.source] += 1
        return [_Difference(tombstone_row(listing.id), listing) for listing in absent]

    def _count(self, outcome: str, listing: Listing, before: Listing | None = None) -> None:
        self.changes.add(outcome, listing.id)
        if self.listed:
            self.listed.add(outcome, listing, before)

    def _uncount(
        self, updates: Mapping[str, ListingUpdate], previous: Mapping[str, PreviousProduct]
    ) -> None:
        for id in updates.keys() - previous.keys():
            self.changes.uncount("unchanged", id)
        for id, _, stored in previous.values():
            if stored is None:
                self.changes.uncount("added", id)
            elif id not in updates:
                self.changes.uncount("removed", id)
                self._removed_counts[stored.source] -= 1
            else:
                self.changes.uncount("replaced", id)

    def _store_in_own_transaction(self, differences: Sequence[_Difference]) -> None:
        if differences and not self._options.dry_run:
            with self._job.transaction() as connection:
                lock_catalog(connection, self._start)
                self._store(connection, differences)

    def _store(self, connection: Connection, differences: Sequence[_Difference]) -> None:
        """Stage the rows, and journal the products and clusters that they change."""
        origins = find_origins(connection, self._start, [row["id"] for row, _ in differences])
        self.write.add(connection, [row for row, _ in differences])
        previous = [
            PreviousProduct(row["id"], origins.get(row["id"], NO_ORIGIN), stored)
            for row, stored in differences
        ]
        self._journal.record_products(connection, previous)
        vacated = {
            int(stored.cluster)
            for row, stored in differences
            if stored and stored.cluster and row["fingerprint"] != listing_fingerprint(stored)
        }
        self._journal.record_clusters(connection, vacated)


def _dry_run(job: RunningJob, options: ImportOptions, staged: _StagedImport) -> Json:
    listing = csv_result(job, "changes.csv", CHANGE_COLUMNS) if options.list_changes else None
    with listing or nullcontext() as writer:
        staged.listed = listed = ChangeList(writer)
        notes = _stage_file(UploadedListings(job, listed.add_skipped), options, staged)
    refusal = staged.refusal()
    notes |= {"refusal": refusal and {"code": refusal.code, "detail": refusal.detail}}
    return staged.changes.result() | listed.result() | notes | {"dry_run": True}


def _stage_file(upload: UploadedListings, options: ImportOptions, staged: _StagedImport) -> Json:
    prefix = options.id_prefix.replace(ROW_SOURCE, options.source or ROW_SOURCE)
    for batch in batched(upload.updates(prefix), IDS_AT_ONCE):
        staged.add([_apply_options(update, options) for update in batch])
    if options.mode == "merge":
        return upload.summary()
    if upload.skipped:
        return {**upload.summary(), "warning": NOTHING_REMOVED}
    staged.remove_unseen()
    return upload.summary()


def _apply_options(update: ListingUpdate, options: ImportOptions) -> ListingUpdate:
    listing = update.listing
    if len(listing.id) > MAX_ID_LENGTH:
        raise InvalidInputError(
            f"With the prefix, the id {quoted(listing.id)} has more than {MAX_ID_LENGTH} "
            "characters. Use a shorter id_prefix."
        )
    product = listing.product
    if product.price is not None and not product.currency:
        product = product._replace(currency=options.currency)
    source = options.source or listing.source
    return ListingUpdate(listing._replace(product=product, source=source), update.stated)


def _record(
    connection: Connection, job: RunningJob, published: Catalog, staged: _StagedImport, about: Json
) -> Json:
    """Record the import so that it can be undone, and return its counts."""
    record = ImportRecord(
        id=job.id,
        catalog_id=published.id,
        write_id=staged.write.id,
        revision=published.revision,
        summary=about | staged.changes.counts,
        dedupe=published.dedupe,
        created_at=database_time(connection),
        expires_at=database_time(connection, job.services.settings.undo_days * DAY_SECONDS),
    )
    record_import(connection, record)
    return staged.changes.result()


def _decode_update(row: str) -> ListingUpdate:
    listing, stated = from_json(row)
    return ListingUpdate(to_listing(listing), stated)


def _check_growth(stored: Listing, merged: Listing, metadata_limit: int) -> None:
    """Refuse a merge that takes a product past the size limits.

    One that is past them already, having been stored under higher limits, can still be updated.
    """

    def is_too_large(listing: Listing) -> bool:
        has_too_many = len(listing.product.attributes) > MAX_ROW_VALUES
        return has_too_many or metadata_fault(listing.metadata, metadata_limit) is not None

    if is_too_large(merged) and not is_too_large(stored):
        raise TooLargeError(
            f"With what it has already, the product {quoted(stored.id)} would have over "
            f"{MAX_ROW_VALUES} attributes or {metadata_limit:,} bytes of metadata. To keep only "
            "what the file gives, send `clear_missing`."
        )
