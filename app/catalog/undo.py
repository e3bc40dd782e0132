"""The job that undoes an import. A product that was written since is left as it is now."""

from collections.abc import Sequence

from sqlalchemy import Connection

from app.catalog.clustering import end_emptied_clusters, restore_cluster_batch
from app.catalog.journal import (
    ImportRecord,
    PreviousProduct,
    UndoJournal,
    find_undoable,
    update_import,
)
from app.catalog.known_files import forget_file
from app.catalog.publishing import ChangeCounts, publish_staged, staged_write
from app.jobs.queue import Json
from app.jobs.running import RunningJob
from app.jobs.tables import database_time
from app.options import UndoOptions
from app.storage.catalogs import Catalog, read_catalog
from app.storage.products import (
    IDS_AT_ONCE,
    find_origins,
    find_products,
    listing_row,
    tombstone_row,
)
from app.storage.writes import CatalogWrite
from models.batches import batched
from models.files.scratch import DiskMap, disk_map
from models.product import Listing

KEPT_WARNING = (
    "Products that were written after the import are left as they are now: {:,} of them. "
    "To restore those too, undo it again with `overwrite`."
)


def run_undo_job(job: RunningJob) -> Json:
    """Restore the products and clusters in an import's journal, as one new write."""
    services, options = job.services, UndoOptions.model_validate(job.parameters["options"])
    catalog = read_catalog(services.database, job.parameters["catalog"])
    with services.database.read() as connection:
        record = find_undoable(connection, catalog, job.parameters["import"])
    labels = services.corrections.get(catalog.name)
    with staged_write(job, catalog) as write, disk_map() as outcomes:
        staged = _StagedUndo(catalog, record, write, options, outcomes)
        staged.stage_all(job)
        if options.dry_run:
            return staged.result()

        def finish(connection: Connection, published: Catalog) -> Json:
            find_undoable(connection, published, record.id)  # Once expired, its rows may have gone.
            undone = {"undone_at": database_time(connection), "kept": staged.changes.counts["kept"]}
            update_import(connection, record, **undone, regrouped_to=0)
            forget_file(connection, record.id)
            restore_cluster_batch(connection, published, labels)
            end_emptied_clusters(connection, published, write)
            return staged.result()

        return publish_staged(job, catalog, staged, finish)


class _StagedUndo:
    """The unpublished write of an undo.

    `outcomes` keeps each product's outcome in a temporary file, so that `rebase` can uncount it.
    """

    def __init__(
        self,
        start: Catalog,
        record: ImportRecord,
        write: CatalogWrite,
        options: UndoOptions,
        outcomes: DiskMap,
    ) -> None:
        self.write = write
        self.changes = ChangeCounts("added", "replaced", "removed", "kept", "unchanged")
        self._start = start
        self._record = record
        self._journal = UndoJournal(CatalogWrite(start.id, record.write_id))
        self._options = options
        self._outcomes = outcomes

    def stage_all(self, job: RunningJob) -> None:
        total = sum(self._record.summary[each] for each in ("added", "replaced", "removed"))
        for page in self._journal.pages(job.services.database):
            job.report("comparing", self.changes.counts.total(), total)
            with job.transaction() as connection:
                self._stage(connection, page)

    def rebase(self, connection: Connection, concurrent_ids: Sequence[str]) -> None:
        for ids in batched(concurrent_ids, IDS_AT_ONCE):
            previous = self._journal.find_previous(connection, ids)
            for id in previous:
                self.changes.uncount(self._outcomes.pop(id), id)
            self.write.drop(connection, previous.keys())
            self._stage(connection, list(previous.values()))

    def result(self) -> Json:
        kept = self.changes.counts["kept"]
        result = {"import": self._record.id, "dry_run": self._options.dry_run}
        warning = {"warning": KEPT_WARNING.format(kept)} if kept else {}
        return result | self.changes.result() | warning

    def _stage(self, connection: Connection, previous: Sequence[PreviousProduct]) -> None:
        ids = [before.id for before in previous]
        present = find_products(connection, self._start, ids)
        origins = find_origins(connection, self._start, ids)
        rows = []
        for before in previous:
            outcome = self._outcome(before, present.get(before.id), origins.get(before.id))
            self.changes.add(outcome, before.id)
            self._outcomes.add(before.id, outcome)
            if outcome not in ("kept", "unchanged"):
                row = listing_row(before.listing) if before.listing else tombstone_row(before.id)
                rows.append(row | {"origin": before.origin})
        if not self._options.dry_run:
            self.write.add(connection, rows)

    def _outcome(self, before: PreviousProduct, present: Listing | None, origin: int | None) -> str:
        if (before.listing and listing_row(before.listing)) == (present and listing_row(present)):
            return "unchanged"
        if origin != self._record.write_id and not self._options.overwrite:
            return "kept"
        return "removed" if not before.listing else "replaced" if present else "added"
