"""The options of catalogue routes. A job keeps them as its parameters."""

from typing import Literal

from pydantic import Field

from app.api.schemas.fields import Name, RequestModel, Text
from app.api.schemas.verdicts import VerdictOptions
from app.catalog.catalogs import Catalog
from app.services import Services
from app.verdicts import Judge, choose_judge
from models.search.clusters.linkage import Linkage

MAX_SOURCES = 1000


class CatalogOptions(VerdictOptions):
    """`model` and `ignore` take the place of the catalogue's own."""

    def judge_in(self, services: Services, catalog: Catalog) -> Judge:
        return choose_judge(
            services,
            self.model or catalog.model,
            self.version,
            ignore=catalog.ignore if self.ignore is None else self.ignore,
            thresholds=self.thresholds.model_dump(exclude_none=True) if self.thresholds else None,
            explain=self.explain,
            catalog=catalog.name,
        )


class ScopedOptions(CatalogOptions):
    sources: list[Name] | None = Field(None, max_length=MAX_SOURCES, fail_fast=True)
    """Look only among the products of these sources."""


class DedupeOptions(CatalogOptions):
    one_per_source: bool = False
    """No cluster holds two products of one source."""

    def linkage(self, services: Services, catalog: Catalog) -> Linkage:
        judge = self.model_copy(update={"explain": False}).judge_in(services, catalog)
        return Linkage(judge, one_per_source=self.one_per_source)


class LinkOptions(ScopedOptions):
    explain: bool = False
    """Add the columns `reason` and `evidence`."""
    one_to_one: bool = False
    """No product is given to two offers."""
    strict: bool = False
    """Send every doubtful candidate to review, however far ahead of the runner-up it is."""

    def is_strict(self) -> bool:
        """A caller who sets `accept` means it."""
        return self.strict or bool(self.thresholds and self.thresholds.accept is not None)


class ImportOptions(RequestModel):
    source: Name | None = None
    """The source of every product in the file, whatever its rows say."""
    id_prefix: Text = ""
    """Put before each id, to keep apart shops that number their products alike."""
    mode: Literal["merge", "replace"] = "merge"
    """`replace` also removes those products of the file's source that the file lacks."""
