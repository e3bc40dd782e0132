"""The job that links a file of offers to a catalogue."""

from collections import Counter

from app.api.schemas.verdicts import model_reference
from app.catalog.catalogs import look_up
from app.catalog.job_files import UploadedListings, csv_result
from app.catalog.options import LinkOptions
from app.jobs.records import Json
from app.jobs.running import RunningJob
from models.search.linking import link_columns, link_offers
from models.search.snapshot import Scope


def run(job: RunningJob) -> Json:
    options = LinkOptions.model_validate(job.parameters["options"])
    catalog = look_up(job.services.database, job.parameters["catalog"])
    judge = options.judge_in(job.services, catalog)
    shelf = job.services.indexes.shelf(catalog, patient=True)
    offers = UploadedListings(job)
    scope, strict = Scope(options.sources), options.is_strict()
    links = link_offers(offers, shelf, judge, scope, one_to_one=options.one_to_one, strict=strict)
    decisions = Counter(match=0, review=0, no_match=0)
    with csv_result(job, "links.csv", link_columns(options.explain)) as writer:
        for link in links:
            writer.write(link.cells(options.explain))
            decisions[link.decision] += 1
    counts = {"offers": decisions.total(), **decisions, **offers.summary()}
    return {**counts, "model": model_reference(judge)}
