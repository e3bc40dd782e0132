"""The two clients of a running service."""

import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import httpx2

from samesku._http import AsyncTransport, BlockingTransport, Session, finish
from samesku._master_routes import Routes
from samesku.errors import InvalidInputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

DEFAULT_URL = "http://localhost:8000"
DEFAULT_TIMEOUT = 120
DEFAULT_RETRIES = 5


def _settings(url: str, api_key: str | None, timeout: float | None, more: Any) -> dict[str, Any]:
    if not url.lower().startswith(("http://", "https://")):
        raise InvalidInputError(
            f"The URL must start with http:// or https://, as {DEFAULT_URL} does.", "invalid_input"
        )
    headers = httpx2.Headers(more.get("headers"))
    if key := (os.environ.get("SAMESKU_API_KEY", "") if api_key is None else api_key).strip():
        if not (key.isascii() and key.isprintable()):  # The library's own error would quote it.
            raise InvalidInputError("An API key has only printable ASCII.", "invalid_input")
        headers["Authorization"] = f"Bearer {key}"
    return {**more, "base_url": url, "headers": headers, "timeout": timeout}


class AsyncClient(Routes):
    """`Client` for asyncio: await its methods, and read its lists with `async for`."""

    def __init__(
        self,
        url: str = DEFAULT_URL,
        api_key: str | None = None,
        *,
        timeout: float | None = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
        **http_options: Any,
    ) -> None:
        self._http = httpx2.AsyncClient(**_settings(url, api_key, timeout, http_options))
        super().__init__(Session(AsyncTransport(self._http), retries))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _blocking(
    route: Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate["Client", Arguments], Result]:
    @wraps(route)
    def call(client: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return finish(route(client._routes, *args, **kwargs))

    return call


def _listing(
    route: Callable[Concatenate[Any, Arguments], AsyncIterator[Result]],
) -> Callable[Concatenate["Client", Arguments], Iterator[Result]]:
    @wraps(route)
    def call(
        client: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Iterator[Result]:
        items = route(client._routes, *args, **kwargs)
        while (item := finish(_next(items))) is not None:
            yield item

    return call


async def _next(items: AsyncIterator[Result]) -> Result | None:
    return await anext(items, None)


class Client:
    """A client of a running service, which threads may share.

    `url` may end in a path prefix. `api_key` is by default the variable SAMESKU_API_KEY. `timeout`
    is the longest silence within one request, in seconds, and `retries` how often a request that is
    safe to repeat is sent again. Other options, such as `verify` or `proxy`, go to `httpx2.Client`.
    """

    def __init__(
        self,
        url: str = DEFAULT_URL,
        api_key: str | None = None,
        *,
        timeout: float | None = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
        **http_options: Any,
    ) -> None:
        self._http = httpx2.Client(**_settings(url, api_key, timeout, http_options))
        self._routes = Routes(Session(BlockingTransport(self._http), retries))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    request = _blocking(Routes.request)
    match = _blocking(Routes.match)
    match_many = _blocking(Routes.match_many)
    extract = _blocking(Routes.extract)

    catalogs = _listing(Routes.catalogs)
    get_catalog = _blocking(Routes.get_catalog)
    put_catalog = _blocking(Routes.put_catalog)
    delete_catalog = _blocking(Routes.delete_catalog)

    put_products = _blocking(Routes.put_products)
    products = _listing(Routes.products)
    get_product = _blocking(Routes.get_product)
    delete_products = _blocking(Routes.delete_products)
    search = _blocking(Routes.search)
    search_many = _blocking(Routes.search_many)

    import_table = _blocking(Routes.import_table)
    imports = _listing(Routes.imports)
    undo_import = _blocking(Routes.undo_import)
    link = _blocking(Routes.link)
    links = _blocking(Routes.links)
    dedupe = _blocking(Routes.dedupe)

    resolve = _blocking(Routes.resolve)
    clusters = _listing(Routes.clusters)
    get_cluster = _blocking(Routes.get_cluster)
    merge = _blocking(Routes.merge)
    split = _blocking(Routes.split)
    decisions = _listing(Routes.decisions)
    undo_decision = _blocking(Routes.undo_decision)
    prices = _listing(Routes.prices)
    get_glossary = _blocking(Routes.get_glossary)
    put_glossary = _blocking(Routes.put_glossary)
    patch_glossary = _blocking(Routes.patch_glossary)

    give_feedback = _blocking(Routes.give_feedback)
    review = _blocking(Routes.review)

    jobs = _listing(Routes.jobs)
    get_job = _blocking(Routes.get_job)
    wait = _blocking(Routes.wait)
    cancel = _blocking(Routes.cancel)
    report = _blocking(Routes.report)
    download = _blocking(Routes.download)
