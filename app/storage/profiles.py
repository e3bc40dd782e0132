"""Store and cache profiles: what a catalogue has learnt.

A catalogue has up to two: "peers" from its own products, and "offers" from its last large link.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from app.storage.catalogs import Catalog, update_catalog
from app.storage.products import first_products
from app.storage.tables import profiles
from models.context.habits import Contrasts
from models.context.learning import FEWEST_PAIRS_FOR_VECTORS
from models.context.minimal_pairs import contrasts_among
from models.context.profile import PROFILE_VERSION, CatalogueProfile, decode_profile, encode_profile
from models.store.database import Database, upsert

# A profile takes up to 4 MB.
MAX_CATALOGS = 16
# A catalogue with more has a job to learn from them.
MAX_UNLEARNT_PRODUCTS = 200

ProfileTask = Literal["peers", "offers"]
_OTHER_TASK: dict[ProfileTask, ProfileTask] = {"peers": "offers", "offers": "peers"}


class StoredProfile(NamedTuple):
    """A profile, and the fingerprint of the models and options that it was learnt with."""

    profile: CatalogueProfile
    learnt_with: str


_NO_PROFILE = StoredProfile(CatalogueProfile(), "")


def save_profile(
    connection: Connection, locked: Catalog, task: ProfileTask, stored: StoredProfile
) -> None:
    """Replace the profile for a task, and raise the revision that invalidates every cache."""
    row = {
        "version": PROFILE_VERSION,
        "learnt_with": stored.learnt_with,
        "data": encode_profile(stored.profile),
    }
    new = upsert(connection, profiles).values(catalog_id=locked.id, task=task, **row)
    connection.execute(new.on_conflict_do_update(index_elements=profiles.primary_key, set_=row))
    update_catalog(connection, locked, profile_revision=locked.profile_revision + 1)


class ProfileCache:
    """Decoded profiles, keyed by the catalogue's `profile_revision`, so a hit needs no query."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached = lru_cache(MAX_CATALOGS)(self._load)
        self._shown = lru_cache(MAX_CATALOGS)(self._read_contrasts)
        self._too_large: set[int] = set()

    def stored(self, catalog: Catalog, task: ProfileTask) -> StoredProfile:
        """Return the task's profile as it is stored, or an empty one."""
        if not catalog.profile_revision:
            return _NO_PROFILE
        return self._cached(catalog.id, catalog.profile_revision).get(task, _NO_PROFILE)

    def get(self, catalog: Catalog, task: ProfileTask, fingerprint: str) -> CatalogueProfile:
        """Choose the profile to use for a task, with the models that have this `fingerprint`.

        The other task's habits serve instead if this one has learnt little and that one more. A
        profile that was learnt with other models keeps only its habits. While most of a small
        catalogue is unlearnt, its contrasts are read from its products.
        """
        profile = self._chosen(catalog, task, fingerprint)
        has_learnt = self.stored(catalog, "peers").learnt_with
        is_current = has_learnt and catalog.unlearnt <= catalog.learnt_size
        if is_current or catalog.id in self._too_large:
            return profile
        shown = self._shown(catalog.id, catalog.revision)
        return replace(profile, habits=profile.habits.with_contrasts(shown))

    def _chosen(self, catalog: Catalog, task: ProfileTask, fingerprint: str) -> CatalogueProfile:
        own = self.stored(catalog, task)
        other = self.stored(catalog, _OTHER_TASK[task]).profile.for_other_task()
        if own.profile.habits.pairs < min(other.habits.pairs, FEWEST_PAIRS_FOR_VECTORS):
            return other
        return own.profile if own.learnt_with == fingerprint else own.profile.habits_only()

    def _load(self, catalog_id: int, revision: int) -> dict[str, StoredProfile]:
        query = select(profiles).filter_by(catalog_id=catalog_id, version=PROFILE_VERSION)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        found = {row.task: StoredProfile(decode_profile(row.data), row.learnt_with) for row in rows}
        both = {task: found.get(task, _NO_PROFILE) for task in _OTHER_TASK}
        return {task: _with_contrasts_of(both[task], both[_OTHER_TASK[task]]) for task in both}

    def _read_contrasts(self, catalog_id: int, revision: int) -> Contrasts:
        with self._database.read() as connection:
            listings = first_products(connection, catalog_id, MAX_UNLEARNT_PRODUCTS + 1)
        if len(listings) > MAX_UNLEARNT_PRODUCTS:
            self._too_large.add(catalog_id)  # Or each write would cost the next search this read.
            return Contrasts()
        return contrasts_among(listings)


def _with_contrasts_of(own: StoredProfile, other: StoredProfile) -> StoredProfile:
    """Pool two tasks' contrasts, which are facts about the same products."""
    habits = own.profile.habits.with_contrasts(other.profile.habits.contrasts)
    return own._replace(profile=replace(own.profile, habits=habits))
