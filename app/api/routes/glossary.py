"""Routes for a catalogue's glossary: its user's synonyms, phrases that must differ, and noise."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import ConfigDict, Field
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, ServicesDep
from app.api.routing import make_router
from app.inference import glossary_suggestions
from app.options import RequestModel, Text
from app.services import Services
from app.storage.catalogs import Catalog, read_catalog
from app.storage.glossaries import CheckedGlossary, StoredGlossary, change_glossary
from models.names.glossary_entries import GlossaryEntries

router = make_router("/v1/catalogs/{catalog}/glossary", tag="Catalogues")

TwoPhrases = Annotated[list[Text], Field(min_length=2, max_length=2)]

_EXAMPLE: dict[str, Any] = {
    "same": [["sofa", "couch"]],
    "different": [["matt", "gloss"]],
    "noise": ["bestseller"],
}


class Suggested(RequestModel):
    same: list[TwoPhrases] = Field([], fail_fast=True)
    """Pairs of words or phrases that mean the same."""
    noise: list[Text] = Field([], fail_fast=True)
    """Words or phrases that say nothing of which item it is."""

    def entries(self) -> GlossaryEntries:
        """Check the entries while their positions are the caller's own, and keep each once."""
        given = GlossaryEntries.of(dict(self))
        given.check()
        return given | GlossaryEntries()


class Entries(Suggested):
    different: list[TwoPhrases] = Field([], fail_fast=True)
    """Pairs of words or phrases that mark different items."""


class GlossaryRequest(Entries):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    dismissed: Suggested | None = None
    """The suggestions not to make again. If it is left out, they stay as they are."""
    suggestions: Any = None
    """Ignored, so that an answer can be edited and sent back."""


class GlossaryChange(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"add": _EXAMPLE}]})

    add: Entries = Entries()
    """Entries to add, such as a suggestion. One that is there already stays as it is."""
    remove: Entries = Entries()
    """Entries to remove, before any is added. One that is not there is passed over."""
    dismiss: Suggested = Suggested()
    """Suggestions not to make again."""


class SuggestedBody(TypedDict):
    same: Sequence[Sequence[str]]
    noise: Sequence[str]


class GlossaryBody(SuggestedBody):
    """`suggestions` are what the catalogue has taught itself, less what is listed or dismissed."""

    different: Sequence[Sequence[str]]
    suggestions: SuggestedBody
    dismissed: SuggestedBody


@router.get("")
def get_glossary(services: ServicesDep, catalog: CatalogName) -> GlossaryBody:
    """Give a catalogue's glossary, and the entries that its products suggest."""
    found = read_catalog(services.database, catalog)
    return _glossary_body(services, found, services.glossaries.get(found))


@router.put("")
def put_glossary(
    services: ServicesDep, catalog: CatalogName, request: GlossaryRequest
) -> GlossaryBody:
    """Replace the whole glossary. It applies from the next request."""
    entries = request.entries()
    dismissed = request.dismissed.entries() if request.dismissed else None

    def replaced(old: StoredGlossary) -> StoredGlossary:
        return StoredGlossary(entries, old.dismissed if dismissed is None else dismissed)

    return _glossary_body(services, *change_glossary(services.database, catalog, replaced))


@router.patch("")
def patch_glossary(
    services: ServicesDep, catalog: CatalogName, request: GlossaryChange
) -> GlossaryBody:
    """Add or remove entries and dismiss suggestions, all or none, and keep others' changes."""
    add, remove, dismiss = (
        request.add.entries(),
        request.remove.entries(),
        request.dismiss.entries(),
    )

    def patched(old: StoredGlossary) -> StoredGlossary:
        return StoredGlossary((old.entries - remove) | add, (old.dismissed - add) | dismiss)

    return _glossary_body(services, *change_glossary(services.database, catalog, patched))


def _glossary_body(services: Services, catalog: Catalog, checked: CheckedGlossary) -> GlossaryBody:
    entries = checked.glossary.entries
    return {
        "same": entries.same,
        "different": entries.different,
        "noise": entries.noise,
        "suggestions": _suggested_body(glossary_suggestions(services, catalog, checked)),
        "dismissed": _suggested_body(checked.dismissed),
    }


def _suggested_body(entries: GlossaryEntries) -> SuggestedBody:
    return {"same": entries.same, "noise": entries.noise}
