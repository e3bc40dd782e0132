"""The resources that routes, commands and jobs share within one process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from app.settings import Settings, load_settings
from app.storage.corrections import CorrectionCache
from app.storage.database import connect, migrate
from app.storage.glossaries import GlossaryCache
from app.storage.indexes import IndexManager
from app.storage.model_cache import ModelCache
from app.storage.profiles import ProfileCache
from models.matching.verdict import Verdict
from models.store.database import Database
from models.store.starters import install_starters

# Takes the name of a model, and verdicts that it has given.
VerdictCounter = Callable[[str, Sequence[Verdict]], None]


@dataclass(frozen=True)
class Services:
    """One process's settings, database and caches. A server sets `tally` to feed its metrics."""

    settings: Settings
    database: Database
    models: ModelCache
    corrections: CorrectionCache
    indexes: IndexManager
    profiles: ProfileCache
    glossaries: GlossaryCache
    count_verdicts: VerdictCounter | None = None


@contextmanager
def open_services(settings: Settings | None = None) -> Iterator[Services]:
    """Connect, migrate and install the starters. Settings default to the environment's."""
    settings = settings or load_settings()
    with closing(connect(settings)) as database:
        migrate(database)
        install_starters(database)
        models = ModelCache(database, settings.max_loaded_models, settings.default_model)
        indexes = IndexManager(database, settings.home / "indexes", settings.index_timeout)
        with closing(indexes):
            corrections, profiles = CorrectionCache(database), ProfileCache(database)
            glossaries = GlossaryCache(database)
            yield Services(settings, database, models, corrections, indexes, profiles, glossaries)
