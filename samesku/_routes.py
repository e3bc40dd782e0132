"""A service's routes as coroutines, which both clients share."""

import os
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypeAlias, TypedDict, Unpack
from uuid import uuid4

from samesku import answers
from samesku._http import Batch, Json, Session, id_text, json_of, segment
from samesku._tables import AnyTable, Headings, is_missing, without_missing
from samesku._uploads import read_links, upload
from samesku.answers import Job, Product, parse
from samesku.errors import JobError

# A service's default limits. One that is set lower is found out by its refusals.
MAX_PAIRS = MAX_PRODUCTS = 10_000
MAX_SEARCHES = 1000
FIRST_POLL_SECONDS = 0.05
MAX_POLL_SECONDS = 2

Pair: TypeAlias = Sequence[Product] | Mapping[str, Product]


class VerdictOptions(TypedDict, total=False):
    ignore: Sequence[str]
    thresholds: Mapping[str, float]
    explain: bool
    model: str
    version: int


class ExtractOptions(TypedDict, total=False):
    catalog: str
    model: str
    version: int


class CatalogOptions(VerdictOptions, total=False):
    precision: float


class SearchOptions(CatalogOptions, total=False):
    k: int
    sources: Sequence[str]
    exclude_ids: Sequence[str]


class CatalogSettings(TypedDict, total=False):
    model: str | None
    ignore: Sequence[str]
    precision: float | None
    source_ranking: Sequence[str]


class PutOptions(TypedDict, total=False):
    on_error: Literal["refuse", "report"]
    allow_takeover: bool


class JobOptions(TypedDict, total=False):
    """Unless `wait` is False, the job is returned when it has succeeded.

    Each call makes its own `idempotency_key`. Give one to make a restarted program safe too.
    """

    wait: bool
    idempotency_key: str


class UploadOptions(JobOptions, total=False):
    columns: Headings
    skip_bad_rows: bool


class ImportOptions(UploadOptions, total=False):
    source: str
    id_prefix: str
    currency: str
    mode: Literal["merge", "replace"]
    dry_run: bool
    allow_shrink: bool
    allow_takeover: bool
    clear_missing: bool


class UndoOptions(JobOptions, total=False):
    dry_run: bool
    overwrite: bool


class LinkOptions(UploadOptions, CatalogOptions, total=False):
    sources: Sequence[str]
    one_to_one: bool
    strict: bool


class DedupeOptions(JobOptions, CatalogOptions, total=False):
    one_per_source: bool


class FeedbackOptions(TypedDict, total=False):
    """A label `by` one person stands against another's, unless that one says `overrule`."""

    catalog: str | None
    by: str
    overrule: bool


class BaseRoutes:
    """Pairs, catalogues, products, feedback and jobs."""

    def __init__(self, session: Session) -> None:
        self._session = session

    async def request(self, /, method: str, path: str, json: object = None, **query: Any) -> Any:
        """Call any route, such as `request("GET", "/v1/models")`, and give its JSON."""
        return await self._session.call(method.upper(), path, json, query=query)

    async def match(
        self, left: Product, right: Product, **options: Unpack[VerdictOptions]
    ) -> answers.Verdict:
        """Judge whether two products are the same item."""
        body = {**_pair(left, right), **options}
        answer = await self._session.call("POST", "/v1/match", body, is_safe=True)
        return parse(answers.Verdict, answer)

    async def match_many(
        self, pairs: Iterable[Pair], **options: Unpack[VerdictOptions]
    ) -> list[answers.Verdict]:
        """Judge any number of pairs, in order. Each is two products, or has `left` and `right`."""
        items = map(_given_pair, several(pairs))
        batches = await self._session.batches(
            "POST", "/v1/match/batch", dict(options), "pairs", items, MAX_PAIRS
        )
        return parse(list[answers.Verdict], batch_items(batches, "results", "model"))

    async def extract(
        self, names: Iterable[str], **options: Unpack[ExtractOptions]
    ) -> list[answers.Fields]:
        """Find the brand, type and other fields of each name. A `catalog` teaches its brands."""
        batches = await self._session.batches(
            "POST", "/v1/extract", dict(options), "names", several(names), MAX_PRODUCTS
        )
        return parse(list[answers.Fields], batch_items(batches, "results"))

    async def catalogs(self) -> AsyncIterator[answers.Catalog]:
        """List the catalogues, in order of name."""
        async for body in self._session.pages("/v1/catalogs", "catalogs", {}):
            yield parse(answers.Catalog, body)

    async def get_catalog(self, catalog: str) -> answers.Catalog:
        """Give a catalogue's settings, and how many products it holds."""
        return parse(answers.Catalog, await self._session.call("GET", catalog_path(catalog)))

    async def put_catalog(
        self, catalog: str, **settings: Unpack[CatalogSettings]
    ) -> answers.Catalog:
        """Set all of a catalogue's defaults, and create it if need be."""
        answer = await self._session.call("PUT", catalog_path(catalog), settings)
        return parse(answers.Catalog, answer)

    async def delete_catalog(self, catalog: str) -> None:
        """Delete a catalogue with its products, clusters and feedback."""
        await self._session.call("DELETE", catalog_path(catalog))

    async def put_products(
        self, catalog: str, products: Iterable[Mapping[str, Any]], **options: Unpack[PutOptions]
    ) -> answers.Written:
        """Add products, or replace those with the same ids. This creates the catalogue if need be.

        Each batch is a write of its own. For all or none, use `import_table`.
        """
        path, items = catalog_path(catalog, "products"), each_product(products)
        batches = await self._session.batches(
            "PUT", path, dict(options), "products", items, MAX_PRODUCTS
        )
        return parse(answers.Written, batch_totals(batches))

    async def products(
        self, catalog: str, *, source: str | None = None, q: str | None = None
    ) -> AsyncIterator[answers.Listing]:
        """List a catalogue's products by id, or those with the words or the code `q`."""
        path = catalog_path(catalog, "products")
        async for body in self._session.pages(path, "products", {"source": source, "q": q}):
            yield parse(answers.Listing, body)

    async def get_product(self, catalog: str, id: str | int) -> answers.Listing:
        """Give one product, with its cluster."""
        path = f"{catalog_path(catalog, 'products')}/{segment(id, slashes=True)}"
        return parse(answers.Listing, await self._session.call("GET", path))

    async def delete_products(self, catalog: str, ids: Iterable[str | int]) -> answers.Deleted:
        """Delete products. Ids that the catalogue lacks are listed in `missing`."""
        path = catalog_path(catalog, "products", "delete")
        batches = await self._session.batches("POST", path, {}, "ids", several(ids), MAX_PRODUCTS)
        return parse(answers.Deleted, batch_totals(batches))

    async def search(
        self, catalog: str, product: Product, **options: Unpack[SearchOptions]
    ) -> answers.Search:
        """Find the products that are likeliest to be this item, each with its verdict."""
        path, body = catalog_path(catalog, "search"), {"product": without_missing(product)}
        answer = await self._session.call("POST", path, {**body, **options}, is_safe=True)
        return parse(answers.Search, answer)

    async def search_many(
        self, catalog: str, products: Iterable[Product], **options: Unpack[SearchOptions]
    ) -> list[answers.Search]:
        """Search for any number of products, in order."""
        path = catalog_path(catalog, "search", "batch")
        batches = await self._session.batches(
            "POST", path, dict(options), "products", each_product(products), MAX_SEARCHES
        )
        return parse(list[answers.Search], batch_items(batches, "searches", "warning"))

    async def import_table(
        self, catalog: str, table: AnyTable, **options: Unpack[ImportOptions]
    ) -> Job:
        """Add a file's or a frame's products, or update those with the same ids: all or none."""
        return await self._start(catalog_path(catalog, "import"), dict(options), table)

    async def imports(self, catalog: str) -> AsyncIterator[answers.Import]:
        """List the imports that are recent enough to undo, newest first."""
        async for body in self._session.pages(catalog_path(catalog, "imports"), "imports", {}):
            yield parse(answers.Import, body)

    async def undo_import(
        self, catalog: str, job: Job | answers.Import | str, **options: Unpack[UndoOptions]
    ) -> Job:
        """Restore the products that an import changed. Later writes are kept."""
        path = catalog_path(catalog, "imports", _id_of(job), "undo")
        return await self._start(path, dict(options))

    async def link(self, catalog: str, offers: AnyTable, **options: Unpack[LinkOptions]) -> Job:
        """Find the best product for each offer, or none. Pass the job to `links` or `download`."""
        return await self._start(catalog_path(catalog, "link"), dict(options), offers)

    async def links(self, job: Job | str) -> list[answers.Link]:
        """Give the rows that a link job made."""
        return read_links((await self._session.send("GET", _job_path(job, "result"))).text)

    async def dedupe(self, catalog: str, **options: Unpack[DedupeOptions]) -> Job:
        """Cluster the products that are one item. From then on, new ones join their clusters."""
        return await self._start(catalog_path(catalog, "dedupe"), dict(options))

    async def give_feedback(
        self,
        left: Product | int,
        right: Product | int,
        *,
        match: bool,
        **options: Unpack[FeedbackOptions],
    ) -> answers.Label:
        """Say whether two products are the same item. In a `catalog`, each may be an id."""
        body = {"left": _labelled(left), "right": _labelled(right), "match": match, **options}
        return parse(answers.Label, await self._session.call("POST", "/v1/feedback", body))

    async def review(self, catalog: str, *, limit: int | None = None) -> list[answers.ReviewPair]:
        """Draw the held offers, and then the pairs whose labels would teach the most."""
        path = catalog_path(catalog, "review")
        answer = await self._session.call("GET", path, query={"limit": limit})
        return parse(list[answers.ReviewPair], answer["pairs"])

    async def jobs(
        self,
        *,
        state: answers.JobState | None = None,
        kind: str | None = None,
        subject: str | None = None,
    ) -> AsyncIterator[Job]:
        """List the jobs, newest first. A `subject` is `catalog:NAME` or `model:NAME`."""
        query = {"state": state, "kind": kind, "subject": subject}
        async for body in self._session.pages("/v1/jobs", "jobs", query):
            yield parse(Job, body)

    async def get_job(self, job: Job | str) -> Job:
        """Give a job as it is now."""
        return parse(Job, await self._session.call("GET", _job_path(job)))

    async def wait(
        self,
        job: Job | str,
        *,
        timeout: float | None = None,
        on_progress: Callable[[Job], object] | None = None,
    ) -> Job:
        """Wait until a job has succeeded, or raise `JobError`.

        After `timeout` seconds it raises `TimeoutError`, and the job goes on.
        """
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        pause = FIRST_POLL_SECONDS
        while (job := await self.get_job(job)).state in ("queued", "running"):
            if on_progress:
                on_progress(job)
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"The job {job.id} is still {job.state} after {timeout:g} s.")
            await self._session.transport.sleep(min(pause, left))
            pause = min(1.5 * pause, MAX_POLL_SECONDS)
        if job.state != "succeeded":
            fault = job.error or answers.Fault(job.state, f"It was {job.state}.")
            raise JobError(f"The {job.kind} job {job.id} ended. {fault.detail}", fault.code)
        return job

    async def cancel(self, job: Job | str) -> Job:
        """Stop a queued or running job. It changes nothing from this moment on."""
        return parse(Job, await self._session.call("POST", _job_path(job, "cancel"), is_safe=True))

    async def report(self, job: Job | str) -> Json:
        """Give what a link or dedupe job decided, how sure it is, and what it learnt."""
        report: Json = await self._session.call("GET", _job_path(job, "report"))
        return report

    async def download(self, job: Job | str, path: str | os.PathLike[str]) -> Path:
        """Write a job's result to a file, which appears whole or not at all."""
        target = Path(path).expanduser().resolve()
        with TemporaryDirectory(prefix=".samesku-", dir=target.parent) as folder:
            with (draft := Path(folder, target.name)).open("wb") as sink:
                await self._session.send("GET", _job_path(job, "result"), sink=sink)
            return draft.replace(target)

    async def _start(self, path: str, options: Json, table: object = None) -> Job:
        """Start a job. Its key makes the service answer a repeat with the same job."""
        waits = options.pop("wait", True)
        headers = {"Idempotency-Key": options.pop("idempotency_key", None) or uuid4().hex}
        if table is None:
            body = await self._session.call("POST", path, options, headers=headers, is_safe=True)
        else:
            with upload(table, options) as form:
                sent = self._session.send("POST", path, is_safe=True, headers=headers, **form)
                body = json_of(await sent)
        return await self.wait(body["id"]) if waits else parse(Job, body)


def catalog_path(catalog: str, *rest: object) -> str:
    return "/".join(["/v1/catalogs", *map(segment, (catalog, *rest))])


def _job_path(job: Job | str, *rest: str) -> str:
    return "/".join(["/v1/jobs", segment(_id_of(job)), *rest])


def _id_of(job: Job | answers.Import | str) -> str:
    return job.id if isinstance(job, Job | answers.Import) else job


def _pair(left: Product, right: Product) -> Json:
    return {"left": without_missing(left), "right": without_missing(right)}


def _given_pair(pair: Pair) -> Json:
    """Unpack a pair, but never into the keys of a dictionary or the letters of a name."""
    if hasattr(pair, "keys") and {"left", "right"} == set(pair.keys()):
        return dict(without_missing(pair))
    if isinstance(pair, str | Mapping) or len(pair) != 2:
        raise TypeError("A pair is two products, or a dictionary of `left` and `right`.")
    return _pair(*pair)


def _labelled(side: Product | int) -> object:
    """Spell a numeric id as the text under which its product was stored."""
    given = (
        {"id": side} if isinstance(side, Real) and not is_missing(side) else without_missing(side)
    )
    if isinstance(given, dict) and "id" in given:
        return given | {"id": id_text(given["id"])}
    return given


def several(items: Iterable[Any]) -> Iterable[Any]:
    """Refuse a string, a dictionary or a frame, which would pass for its letters or its keys."""
    if isinstance(items, str | Mapping) or hasattr(items, "columns"):
        raise TypeError(f"Give a list, and not a {type(items).__name__}.")
    return items


def each_product(products: Iterable[Product]) -> Iterable[Product]:
    return map(without_missing, several(products))


def batch_items(batches: Iterable[Batch], field: str, *shared: str) -> list[Json]:
    """Join the batches' results, each with the `shared` fields that its answer gives only once."""
    return [
        {name: answer.get(name) for name in shared} | item
        for _, answer in batches
        for item in answer[field]
    ]


def batch_totals(batches: Iterable[Batch]) -> Json:
    """Add up the batches' counts, and join their lists with positions among all the items."""
    totals: Json = {}
    for start, answer in batches:
        for name, value in answer.items():
            if isinstance(value, list):
                totals.setdefault(name, []).extend(_shifted(each, start) for each in value)
            elif isinstance(value, int):
                totals[name] = totals.get(name, 0) + value
    return totals


def _shifted(item: Any, start: int) -> Any:
    has_position = isinstance(item, dict) and "position" in item
    return item | {"position": item["position"] + start} if has_position else item
