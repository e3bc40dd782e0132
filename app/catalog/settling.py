"""Keep a link run's doubtful rows, and let people settle them.

A settled row changes the run's download. It is also stored as labels, which outlive the run, so the
supplier's next file does not raise the same doubt.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    ForeignKey,
    Integer,
    Row,
    Table,
    Text,
    func,
    select,
)

from app.catalog.job_files import ResultTable
from app.catalog.learning import count_label_for_learning
from app.jobs.queue import Json
from app.jobs.running import RunningJob
from app.jobs.tables import jobs
from app.storage.catalogs import Catalog, lock_catalog, lock_catalog_by_name, refresh_catalog
from app.storage.labels import find_answers, find_labels_of_answers, record_label, withdraw_answer
from app.storage.products import (
    IDS_AT_ONCE,
    encode_listing,
    find_product,
    find_products,
    to_listing,
)
from app.storage.tables import catalogs
from models.batches import batched
from models.errors import ConflictError, NotFoundError
from models.files.problems import quoted
from models.product import LabelledPair, Listing
from models.resolution.policy import Resolution
from models.resolution.unit_prices import compare_prices
from models.store.database import Database
from models.store.tables import UtcDateTime, metadata, now

MAX_CANDIDATES = 4

# A run goes with its job or its catalogue, whichever is deleted first.
link_runs = Table(
    "catalog_link_runs",
    metadata,
    Column("job_id", ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("catalog_id", ForeignKey(catalogs.c.id, ondelete="CASCADE"), nullable=False, index=True),
)

# `number` counts from 1, the likeliest match first. A settled row has its new `cells`, the ids of
# the answers that it gave to `labels`, and a `match_id` unless it has no match.
link_rows = Table(
    "catalog_link_rows",
    metadata,
    Column("job_id", ForeignKey(link_runs.c.job_id, ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("offer", JSON, nullable=False),
    Column("candidates", JSON, nullable=False),
    Column("match_id", Text),
    Column("cells", JSON(none_as_null=True)),
    Column("labels", JSON(none_as_null=True)),
    Column("author", Text),
    Column("settled_at", UtcDateTime),
)

_IS_SETTLED = link_rows.c.settled_at.is_not(None)


class LinkRun(NamedTuple):
    """A link job that has succeeded, with the counts of its rows that were settled each way."""

    id: str
    number: int
    options: Json
    result: Json
    finished_at: datetime
    matched: int
    unmatched: int


class Candidate(NamedTuple):
    listing: Listing
    score: float


@dataclass(frozen=True)
class DoubtfulRow:
    """`candidates` are as they are now, and leave out those deleted since the run."""

    number: int
    offer: Listing
    candidates: list[Candidate]
    match_id: str | None
    labels: list[int] | None
    author: str | None
    settled_at: datetime | None


def save_doubtful_rows(job: RunningJob, catalog: Catalog, links: Sequence[Resolution]) -> None:
    """Store the rows that are left for review. They are listed once the job succeeds."""
    with job.transaction() as connection:
        locked = lock_catalog(connection, catalog)
        connection.execute(link_runs.delete().filter_by(job_id=job.id))  # An earlier attempt's.
        connection.execute(link_runs.insert().values(job_id=job.id, catalog_id=locked.id))
    doubtful = [(link.offer, _scores(link)) for link in links if link.decision == "review"]
    doubtful.sort(key=lambda each: (-each[1][0][1], each[0].id))
    rows = (
        {"job_id": job.id, "number": number, "offer": _encoded(offer), "candidates": scores}
        for number, (offer, scores) in enumerate(doubtful, 1)
    )
    for batch in batched(rows, IDS_AT_ONCE):
        with job.transaction() as connection:
            lock_catalog(connection, catalog)
            connection.execute(link_rows.insert(), batch)


def _scores(link: Resolution) -> list[tuple[str, float]]:
    hits = sorted(link.hits, key=lambda hit: hit is not link.best)[:MAX_CANDIDATES]
    return [(hit.listing.id, hit.verdict.score) for hit in hits]


def _encoded(offer: Listing) -> list[Any]:
    return encode_listing(offer._replace(metadata=None))


def list_runs(
    connection: Connection, catalog: Catalog, limit: int, before: int | None = None
) -> list[LinkRun]:
    """List the runs whose jobs are still kept, newest first."""
    return _runs(connection, catalog, jobs.c.number < (before or 2**63 - 1), limit)


def find_run(connection: Connection, catalog: Catalog, job_id: str) -> LinkRun:
    if found := _runs(connection, catalog, jobs.c.id == job_id, 1):
        return found[0]
    raise NotFoundError(
        f"The catalogue {catalog.name!r} has no finished link {job_id[:80]!r}. One is kept for "
        "SAMESKU_JOB_RETENTION_DAYS.",
        code="unknown_link",
    )


def _runs(
    connection: Connection, catalog: Catalog, condition: ColumnElement[bool], limit: int
) -> list[LinkRun]:
    settled = select(func.count()).where(link_rows.c.job_id == jobs.c.id, _IS_SETTLED)
    matched = link_rows.c.match_id.is_not(None)
    counts = [settled.where(each).scalar_subquery() for each in (matched, ~matched)]
    query = (
        select(*jobs.c["id", "number", "parameters", "result", "finished_at"], *counts)
        .join_from(link_runs, jobs)
        .where(link_runs.c.catalog_id == catalog.id, jobs.c.state == "succeeded", condition)
    )
    rows = connection.execute(query.order_by(jobs.c.number.desc()).limit(limit))
    return [LinkRun(id, number, given["options"], *rest) for id, number, given, *rest in rows]


def list_rows(
    connection: Connection,
    catalog: Catalog,
    run: LinkRun,
    *,
    settled: bool | None,
    limit: int,
    after: int,
) -> list[DoubtfulRow]:
    query = select(link_rows).filter_by(job_id=run.id).where(link_rows.c.number > after)
    if settled is not None:
        query = query.where(_IS_SETTLED if settled else ~_IS_SETTLED)
    rows = connection.execute(query.order_by(link_rows.c.number).limit(limit)).all()
    return _with_products(connection, catalog, rows)


def _find_row(connection: Connection, catalog: Catalog, run: LinkRun, number: int) -> DoubtfulRow:
    query = select(link_rows).filter_by(job_id=run.id, number=number)
    if rows := connection.execute(query).all():
        return _with_products(connection, catalog, rows)[0]
    raise NotFoundError(f"The link has no doubtful row {number}.", code="unknown_row")


def _with_products(
    connection: Connection, catalog: Catalog, rows: Sequence[Row[Any]]
) -> list[DoubtfulRow]:
    ids = {id for row in rows for id, _ in row.candidates}
    found = find_products(connection, catalog, ids, metadata=False)
    return [
        DoubtfulRow(
            row.number,
            to_listing(row.offer),
            [Candidate(found[id], score) for id, score in row.candidates if id in found],
            row.match_id,
            row.labels,
            row.author,
            row.settled_at,
        )
        for row in rows
    ]


def settle_row(
    database: Database,
    name: str,
    job_id: str,
    number: int,
    *,
    match_id: str | None,
    author: str | None,
) -> DoubtfulRow:
    """Match a row to any product of the catalogue, or with None to none of its candidates.

    Repeating an answer changes nothing, and another one is refused until the row is reopened.
    """
    with database.write() as connection:
        locked = lock_catalog_by_name(connection, name)
        run = find_run(connection, locked, job_id)
        row = _find_row(connection, locked, run, number)
        if row.settled_at:
            if row.match_id != match_id:
                raise _already_settled(row)
            return row
        match = None if match_id is None else find_product(connection, locked, match_id)
        if match and run.options["one_to_one"]:
            _check_not_taken(connection, run, match)
        labels = _give_labels(connection, locked, row, match, author)
        values = {"match_id": match_id, "cells": _cells(row, match), "labels": labels}
        _update_row(connection, run, row, **values, author=author, settled_at=now())
        return _find_row(connection, locked, run, number)


def reopen_row(database: Database, name: str, job_id: str, number: int) -> DoubtfulRow:
    """Take back a row's answer, and its part in any label. What others said of a pair stays."""
    with database.write() as connection:
        locked = lock_catalog_by_name(connection, name)
        run = find_run(connection, locked, job_id)
        row = _find_row(connection, locked, run, number)
        for answer_id in row.labels or ():
            for label in find_labels_of_answers(connection, [answer_id]):
                withdraw_answer(connection, label, answer_id)
        blank = dict.fromkeys(["match_id", "cells", "labels", "author", "settled_at"])
        _update_row(connection, run, row, **blank)
        return _find_row(connection, locked, run, number)


def _update_row(connection: Connection, run: LinkRun, row: DoubtfulRow, **values: Any) -> None:
    connection.execute(
        link_rows.update().filter_by(job_id=run.id, number=row.number).values(values)
    )


def _already_settled(row: DoubtfulRow) -> ConflictError:
    answer = "no match" if row.match_id is None else f"the product {quoted(row.match_id)}"
    return ConflictError(
        f"{row.author or 'Someone'} has settled this row already, with {answer}. To answer "
        "otherwise, undo that first.",
        code="already_settled",
    )


def _check_not_taken(connection: Connection, run: LinkRun, match: Listing) -> None:
    """Keep a run one-to-one. No candidate is the match of a row that the run itself accepted."""
    query = select(link_rows.c.offer).filter_by(job_id=run.id, match_id=match.id)
    if other := connection.scalar(query):
        raise ConflictError(
            f"This run gives each product to one row, and {quoted(to_listing(other).product.name)} "
            "has this one. Undo that answer first.",
            code="product_taken",
        )


def _give_labels(
    connection: Connection,
    locked: Catalog,
    row: DoubtfulRow,
    match: Listing | None,
    author: str | None,
) -> list[int]:
    """Label the match, or else every candidate, and return the ids of the new answers.

    A match's rivals may be the same item too. Nobody is overruled: a label shows the disagreement.
    """
    given: list[int] = []
    start = now()
    for listing in [match] if match else [each.listing for each in row.candidates]:
        pair = LabelledPair(row.offer.product, listing.product, match is not None)
        ids = None, listing.id
        label = record_label(connection, pair, locked.name, ids, author=author, overrule=False)
        answers = find_answers(connection, [label])[label.id]
        given += (each.id for each in answers if each.author == author and each.created_at >= start)
    count_label_for_learning(connection, refresh_catalog(connection, locked))
    return given


def _cells(row: DoubtfulRow, match: Listing | None) -> dict[str, str]:
    """Lay out a settled row as a run does one that a label decides."""
    cells = {"id": row.offer.id, "name": row.offer.product.name, "decision": "no_match"}
    if match:
        cells |= {"match_id": match.id, "match_name": match.product.name, "decision": "match"}
        cells |= {"score": "1.0000", "reason": "feedback"}
    return cells | compare_prices(row.offer.product, match and match.product, match is not None)


def settled_cells(database: Database, job_id: str) -> dict[str, dict[str, str]]:
    """Give the cells of a job's settled rows, by the offer's id."""
    query = select(link_rows.c.cells).filter_by(job_id=job_id).where(_IS_SETTLED)
    with database.read() as connection:
        return {cells["id"]: cells for cells in connection.scalars(query)}


def with_settled(table: ResultTable, settled: dict[str, dict[str, str]]) -> ResultTable:
    """Put the settled rows in place of the doubtful ones, and mark them in a last column."""

    def rows() -> Iterator[list[str]]:
        for row in table.rows:
            cells = settled.get(row[0])
            yield [*(cells.get(each, "") for each in table.header), "true"] if cells else [*row, ""]

    return ResultTable([*table.header, "settled"], rows()) if settled else table
