"""The job in which a catalogue learns from its own products, barcodes and labels.

Writes and labels add to the catalogue's `unlearnt` count, and enough of them queue the job.
"""

from heapq import nsmallest
from itertools import chain

from sqlalchemy import Connection

from app.inference import catalog_resolver
from app.jobs.queue import JobRequest, Json, enqueue_job, list_jobs
from app.jobs.running import RunningJob
from app.options import DedupeOptions
from app.storage.catalogs import Catalog, job_subject, lock_catalog, read_catalog, update_catalog
from app.storage.products import product_pages
from app.storage.profiles import MAX_UNLEARNT_PRODUCTS, StoredProfile, save_profile
from models.batches import track_progress
from models.resolution.report import summarise_profile
from models.resolution.runs import LEARNING_OFFERS, learn_from_sample
from models.resolution.screening import sampling_order

# A catalogue learns again when this share of its products has changed, and at least this many.
CHANGED_SHARE = 0.2
FEWEST_CHANGES = MAX_UNLEARNT_PRODUCTS
# This many labels have the same effect.
LABELS_TO_LEARN = 20


def run_learn_job(job: RunningJob) -> Json:
    """Learn and store the catalogue's "peers" profile.

    It learns from a sample, so only reading the products takes longer in a large catalogue.
    """
    services = job.services
    catalog = read_catalog(services.database, job.parameters["catalog"])
    options = DedupeOptions.model_validate(catalog.dedupe or {})
    configured = catalog_resolver(services, catalog, options)
    retriever = services.indexes.retriever(catalog, patient=True)
    labels = configured.configured_matcher.corrections
    products = track_progress(
        chain.from_iterable(product_pages(services.database, catalog)), "reading", job.report
    )
    sample = nsmallest(LEARNING_OFFERS, products, key=lambda each: sampling_order(each, labels))
    resolver = configured.resolver.with_retriever(retriever, peers=True)
    profile = learn_from_sample(sample, retriever, resolver, job.report)
    with job.transaction() as connection:
        locked = lock_catalog(connection, catalog)
        save_profile(connection, locked, "peers", StoredProfile(profile, configured.fingerprint))
        mark_learnt(connection, locked, catalog, retriever.snapshot.size)
        return job.succeed(connection, dict(summarise_profile(profile)))


def count_label_for_learning(connection: Connection, locked: Catalog) -> None:
    """Count a new label as enough changes that `LABELS_TO_LEARN` labels queue the job."""
    unlearnt = locked.unlearnt + -(-_changes_to_learn(locked) // LABELS_TO_LEARN)
    queue_learning(connection, update_catalog(connection, locked, unlearnt=unlearnt))


def queue_learning(connection: Connection, locked: Catalog) -> None:
    """Queue the job if enough has changed, and none is waiting already."""
    subject = job_subject(locked.name)
    if locked.unlearnt >= _changes_to_learn(locked) and not list_jobs(
        connection, 1, kind="learn", state="queued", subject=subject
    ):
        enqueue_job(connection, JobRequest("learn", {"catalog": locked.name}, subject))
        update_catalog(connection, locked, unlearnt=0)


def mark_learnt(connection: Connection, locked: Catalog, start: Catalog, size: int) -> None:
    """Record learning from `size` products, and clear the changes that `start` had counted."""
    unlearnt = max(locked.unlearnt - start.unlearnt, 0)
    update_catalog(connection, locked, learnt_size=size, unlearnt=unlearnt)


def _changes_to_learn(catalog: Catalog) -> int:
    return max(int(catalog.learnt_size * CHANGED_SHARE), FEWEST_CHANGES)
