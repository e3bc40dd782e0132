"""The routes of a master catalogue, which complete those that both clients share."""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Literal, TypedDict, Unpack

from samesku import answers
from samesku._routes import BaseRoutes, catalog_path
from samesku.answers import parse


class ClusterFilter(TypedDict, total=False):
    q: str
    source: str
    min_size: int
    changed_since: int | datetime
    sort: Literal["id", "newest", "size", "changed", "name"]


class PriceFilter(TypedDict, total=False):
    q: str
    standing: Literal["compared", "cheaper", "level", "dearer", "cheapest"]
    outlier: bool
    sort: Literal["id", "dearest", "cheapest"]


class Entries(TypedDict, total=False):
    same: Sequence[Sequence[str]]
    different: Sequence[Sequence[str]]
    noise: Sequence[str]


class GlossaryChanges(TypedDict, total=False):
    add: Entries
    remove: Entries
    dismiss: Entries


class Routes(BaseRoutes):
    async def clusters(
        self, catalog: str, **wanted: Unpack[ClusterFilter]
    ) -> AsyncIterator[answers.Cluster]:
        """List the clusters, oldest first. `min_size=2` gives only the duplicates."""
        path = catalog_path(catalog, "clusters")
        async for body in self._session.pages(path, "clusters", wanted):
            yield parse(answers.Cluster, body)

    async def get_cluster(self, catalog: str, id: int) -> answers.ClusterDetails:
        """Give a cluster with its record, prices and variants. A merged id gives its successor."""
        answer = await self._session.call("GET", catalog_path(catalog, "clusters", id))
        return parse(answers.ClusterDetails, answer)

    async def prices(
        self, catalog: str, source: str, **wanted: Unpack[PriceFilter]
    ) -> AsyncIterator[answers.PricePosition]:
        """Compare each of a source's products with the other sources' prices in its cluster."""
        path = catalog_path(catalog, "prices")
        async for body in self._session.pages(path, "prices", {"source": source, **wanted}):
            yield parse(answers.PricePosition, body)

    async def get_glossary(self, catalog: str) -> answers.Glossary:
        """Give a catalogue's synonyms, words that differ and noise, and what it suggests."""
        answer = await self._session.call("GET", catalog_path(catalog, "glossary"))
        return parse(answers.Glossary, answer)

    async def put_glossary(self, catalog: str, **entries: Unpack[Entries]) -> answers.Glossary:
        """Replace the whole glossary."""
        answer = await self._session.call("PUT", catalog_path(catalog, "glossary"), entries)
        return parse(answers.Glossary, answer)

    async def patch_glossary(
        self, catalog: str, **changes: Unpack[GlossaryChanges]
    ) -> answers.Glossary:
        """Add or remove entries, or dismiss suggestions, and keep the rest."""
        answer = await self._session.call("PATCH", catalog_path(catalog, "glossary"), changes)
        return parse(answers.Glossary, answer)
