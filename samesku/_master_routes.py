"""The routes of a master catalogue, which complete those that both clients share."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict, Unpack

from samesku import answers
from samesku._routes import (
    BaseRoutes,
    PutOptions,
    batch_totals,
    catalog_path,
    each_product,
    several,
)
from samesku._tables import check_names
from samesku.answers import parse

MAX_OFFERS = 1000


class ResolveOptions(PutOptions, total=False):
    dry_run: bool
    precision: float


class DecisionOptions(TypedDict, total=False):
    """Without `override`, contradicting an earlier decision or label raises `ConflictError`."""

    by: str
    note: str
    override: bool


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
    async def resolve(
        self, catalog: str, offers: Iterable[Mapping[str, Any]], **options: Unpack[ResolveOptions]
    ) -> answers.Resolved:
        """Store each offer, and attach it to its cluster, create one, or hold it for review.

        Each batch is a write of its own, so in a dry run it does not meet the batches before it.
        """
        path = catalog_path(catalog, "resolve")
        batches = await self._session.batches(
            "POST", path, dict(options), "products", each_product(offers), MAX_OFFERS
        )
        return parse(answers.Resolved, batch_totals(batches))

    async def clusters(
        self, catalog: str, **wanted: Unpack[ClusterFilter]
    ) -> AsyncIterator[answers.Cluster]:
        """List the clusters, oldest first. `min_size=2` gives only the duplicates."""
        check_names("clusters", wanted, ClusterFilter.__annotations__)
        path = catalog_path(catalog, "clusters")
        async for body in self._session.pages(path, "clusters", wanted):
            yield parse(answers.Cluster, body)

    async def get_cluster(self, catalog: str, id: int) -> answers.ClusterDetails:
        """Give a cluster with its record, prices and variants. A merged id gives its successor."""
        answer = await self._session.call("GET", catalog_path(catalog, "clusters", id))
        return parse(answers.ClusterDetails, answer)

    async def merge(
        self, catalog: str, clusters: Iterable[int], **options: Unpack[DecisionOptions]
    ) -> answers.Merged:
        """Say that these clusters are one item. The oldest id survives."""
        path = catalog_path(catalog, "clusters", "merge")
        body = {"clusters": list(several(clusters)), **options}
        return parse(answers.Merged, await self._session.call("POST", path, body))

    async def split(
        self,
        catalog: str,
        cluster: int,
        products: Iterable[str | int],
        **options: Unpack[DecisionOptions],
    ) -> answers.Split:
        """Say that these products are another item than the rest of their cluster."""
        path = catalog_path(catalog, "clusters", cluster, "split")
        body = {"products": list(several(products)), **options}
        return parse(answers.Split, await self._session.call("POST", path, body))

    async def decisions(
        self, catalog: str, *, product: str | None = None, cluster: int | None = None
    ) -> AsyncIterator[answers.ClusterDecision]:
        """List the merges and splits, newest first, or those on one product or cluster."""
        path, query = catalog_path(catalog, "decisions"), {"product": product, "cluster": cluster}
        async for body in self._session.pages(path, "decisions", query):
            yield parse(answers.ClusterDecision, body)

    async def undo_decision(self, catalog: str, id: int) -> None:
        """Undo a merge or a split, and bring back what it overruled."""
        await self._session.call("DELETE", catalog_path(catalog, "decisions", id))

    async def prices(
        self, catalog: str, source: str, **wanted: Unpack[PriceFilter]
    ) -> AsyncIterator[answers.PricePosition]:
        """Compare each of a source's products with the other sources' prices in its cluster."""
        check_names("prices", wanted, PriceFilter.__annotations__)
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
