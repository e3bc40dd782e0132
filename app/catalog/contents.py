"""Count what a catalogue holds, which is what deleting it would lose."""

from typing import Any

from sqlalchemy import Table, func, select
from typing_extensions import TypedDict

from app.catalog.browsing import count_sources
from app.catalog.settling import link_runs
from app.jobs.queue import UNFINISHED
from app.jobs.tables import jobs
from app.services import Services
from app.storage.catalogs import find_catalog, job_subject
from app.storage.labels import feedback_labels
from app.storage.tables import HAS_PRODUCTS, clusters, decisions, glossaries, imports, in_catalog


class Contents(TypedDict):
    """`clusters` counts those of several products, and `jobs` those that have yet to end."""

    products: int
    sources: int
    clusters: int
    labels: int
    decisions: int
    glossary_entries: int
    imports: int
    links: int
    jobs: int


def count_contents(services: Services, name: str) -> Contents:
    sources = count_sources(services, name)
    with services.database.read() as connection:
        catalog = find_catalog(connection, name)

        def count(table: Table, *conditions: Any) -> int:
            query = select(func.count()).select_from(table).where(*conditions)
            return connection.execute(query).scalar_one()

        glossary = connection.scalar(select(glossaries.c.entries).filter_by(catalog_id=catalog.id))
        is_shared = HAS_PRODUCTS, clusters.c.size > 1
        is_unfinished = jobs.c.state.in_(UNFINISHED)
        return {
            "products": sum(sources.values()),
            "sources": len(sources.keys() - {None}),
            "clusters": count(clusters, in_catalog(clusters, catalog.id), *is_shared),
            "labels": count(feedback_labels, feedback_labels.c.catalog == name),
            "decisions": count(decisions, decisions.c.catalog == name),
            "glossary_entries": sum(
                len(entries) for kind, entries in (glossary or {}).items() if kind != "dismissed"
            ),
            "imports": count(imports, imports.c.catalog_id == catalog.id),
            "links": count(link_runs, link_runs.c.catalog_id == catalog.id),
            "jobs": count(jobs, jobs.c.subject == job_subject(name), is_unfinished),
        }
