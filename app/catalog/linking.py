"""The job that links a file of offers to a catalogue."""

from sqlalchemy import Connection

from app.catalog.job_files import UploadedListings, csv_result, report_summary
from app.catalog.known_files import KnownFile, remember_file, source_name
from app.catalog.settling import save_doubtful_rows
from app.inference import catalog_resolver, model_reference
from app.jobs.queue import Json, save_report
from app.jobs.running import RunningJob
from app.options import CatalogOptions, LinkOptions
from app.services import Services
from app.storage.catalogs import Catalog, lock_catalog, read_catalog
from app.storage.products import any_priced
from app.storage.profiles import StoredProfile, save_profile
from models.resolution.linking import LinkTable, has_prices, link_ranked
from models.resolution.report import report_links
from models.resolution.runs import resolve_offers
from models.retrieval.index import Scope


def run_link_job(job: RunningJob) -> Json:
    """Link the upload, and store a CSV, the doubtful rows, the report and what was learnt."""
    services, options = job.services, LinkOptions.model_validate(job.parameters["options"])
    catalog = read_catalog(services.database, job.parameters["catalog"])
    configured = catalog_resolver(services, catalog, options, "offers")
    retriever, upload = services.indexes.retriever(catalog, patient=True), UploadedListings(job)
    offers = list(upload)
    resolver = configured.resolver.with_retriever(retriever)
    run = resolve_offers(offers, retriever, resolver, Scope(options.sources), job.report)
    links = link_ranked(run.ranked(), run.resolver, one_to_one=options.one_to_one)
    report = report_links(links, run, one_to_one=options.one_to_one)
    with_prices = has_prices(offers) and any_priced(services.database, catalog)
    table = LinkTable(options.explain, with_prices)
    with csv_result(job, "links.csv", table.columns) as writer:
        writer.write_all(map(table.row, links))
    save_doubtful_rows(job, catalog, links)
    result = {
        "file": upload.name,
        "offers": len(links),
        **report["decisions"],
        **upload.summary(),
        **report_summary(report),
        "model": model_reference(configured.configured_matcher),
    }
    learnt = StoredProfile(run.resolver.profile, configured.fingerprint)
    is_new = learnt.profile is not configured.resolver.profile
    is_kept = is_new and _is_worth_keeping(services, catalog, learnt)
    with job.transaction() as connection:
        _lock_and_save_profile(connection, catalog, learnt if is_kept else None)
        if any((reading := job.parameters["reading"]).values()):
            file = KnownFile(upload.name, reading)
            remember_file(connection, catalog, job.id, source_name(upload.name), file)
        save_report(connection, job.id, report)
        return job.succeed(connection, result)


def _is_worth_keeping(services: Services, catalog: Catalog, learnt: StoredProfile) -> bool:
    """Say whether a run's profile should replace the stored one.

    Neither a small file nor a run with options of its own may change what searches answer.
    """
    usual = catalog_resolver(services, catalog, CatalogOptions()).fingerprint
    before = services.profiles.stored(catalog, "offers").profile.habits.pairs
    return learnt.learnt_with == usual and learnt.profile.habits.pairs > before / 2


def _lock_and_save_profile(
    connection: Connection, catalog: Catalog, learnt: StoredProfile | None
) -> None:
    """Save the profile, if any. Taking the lock also fails the job if the catalogue was deleted."""
    locked = lock_catalog(connection, catalog)
    if learnt:
        save_profile(connection, locked, "offers", learnt)
