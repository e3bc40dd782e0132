"""Send requests to a service: retries, errors, batches and pages.

It is all written once, as coroutines. Over `BlockingTransport` they never suspend, so `finish` runs
them with no event loop, which also works in a notebook where one is running already.
"""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Coroutine, Iterable, Mapping
from contextlib import closing, suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from itertools import islice
from typing import IO, Any, NamedTuple, TypeVar
from urllib.parse import quote

import httpx2

from samesku import errors
from samesku._tables import to_json, with_nulls

Result = TypeVar("Result")
Json = dict[str, Any]

FIRST_PAUSE_SECONDS = 0.25
MAX_PAUSE_SECONDS = 8
# If the service asks for a longer wait, the caller had better hear of it.
MAX_RETRY_AFTER_SECONDS = 120
PAGE_SIZE = 1000

_ERRORS: dict[int, type[errors.SameskuError]] = {
    **dict.fromkeys((400, 415, 422), errors.InvalidInputError),
    **dict.fromkeys((401, 403), errors.AccessError),
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.TooLargeError,
    **dict.fromkeys((408, 429, 502, 503, 504), errors.UnavailableError),
}
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
# After these, the request is known to have done nothing.
_NEVER_BEGUN = ("unreachable", "overloaded", "not_ready", "request_timeout", "http_429")
_LASTING = ("training_not_installed",)


class BlockingTransport:
    def __init__(self, client: httpx2.Client) -> None:
        self.client = client

    async def send(self, request: httpx2.Request, sink: IO[bytes] | None) -> httpx2.Response:
        with closing(self.client.send(request, stream=True)) as response:
            if sink and response.is_success:
                sink.writelines(response.iter_bytes())
            else:
                response.read()
        return response

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class AsyncTransport:
    def __init__(self, client: httpx2.AsyncClient) -> None:
        self.client = client

    async def send(self, request: httpx2.Request, sink: IO[bytes] | None) -> httpx2.Response:
        response = await self.client.send(request, stream=True)
        try:
            if sink and response.is_success:
                async for chunk in response.aiter_bytes():
                    sink.write(chunk)
            else:
                await response.aread()
        finally:
            await response.aclose()
        return response

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


def finish(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine that never suspends."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        result: Result = finished.value
        return result
    raise RuntimeError("A blocking client cannot wait for an event loop.")


class Batch(NamedTuple):
    """The answer to one request, whose first item is number `start` of the caller's."""

    start: int
    answer: Json


class Session:
    """A connection to one service, which remembers the sizes of batch that it takes."""

    def __init__(self, transport: BlockingTransport | AsyncTransport, retries: int) -> None:
        self.transport = transport
        self._retries = retries
        self._batch_sizes: dict[str, int] = {}

    async def send(
        self,
        method: str,
        path: str,
        *,
        is_safe: bool | None = None,
        sink: IO[bytes] | None = None,
        **arguments: Any,
    ) -> httpx2.Response:
        """Send a request, and again while its failure may pass. The body goes to any `sink`.

        One that is not safe to repeat is sent again only if it is known to have done nothing.
        """
        is_safe = method in ("GET", "PUT", "PATCH") if is_safe is None else is_safe
        retries = 0
        while True:
            if sink:
                sink.seek(0)
                sink.truncate()
            request = self.transport.client.build_request(method, path, **arguments)
            try:
                response = await self.transport.send(request, sink)
            except httpx2.RequestError as failure:
                error, asked_pause = _no_answer(request, failure), 0.0
            else:
                if response.is_success:
                    return response
                error, asked_pause = _refusal(response), _retry_after(response)
            is_over = retries >= self._retries or asked_pause > MAX_RETRY_AFTER_SECONDS
            if is_over or not _may_repeat(error, is_safe):
                raise error
            await self.transport.sleep(max(asked_pause, _backoff(retries)))
            retries += 1

    async def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        is_safe: bool | None = None,
    ) -> Any:
        """Send JSON, and give the JSON of the answer, if it has any."""
        given = {
            name: value.isoformat() if isinstance(value, datetime) else value
            for name, value in (query or {}).items()
            if value is not None
        }
        arguments: Json = {"params": given or None, "headers": dict(headers or {})}
        if body is not None:
            arguments["content"] = to_json(with_nulls(body))
            arguments["headers"]["Content-Type"] = "application/json"
        return json_of(await self.send(method, path, is_safe=is_safe, **arguments))

    async def batches(
        self, method: str, path: str, body: Json, field: str, items: Iterable[object], most: int
    ) -> list[Batch]:
        """Send the items as `field`, up to `most` at a time, and fewer if the service refuses.

        The route must be safe to repeat.
        """
        remaining, waiting, answered = iter(items), list[object](), list[Batch]()
        start, size = 0, self._batch_sizes.get(path, most)
        while True:
            waiting += islice(remaining, max(size - len(waiting), 0))
            if not (batch := waiting[:size]):
                return answered
            try:
                answer = await self.call(method, path, {**body, field: batch}, is_safe=True)
            except errors.SameskuError as error:
                if error.status != 413 or len(batch) == 1:
                    raise _renumbered(error, field, start) from error.__cause__
                size = len(batch) // 2
                if error.code == "batch_too_large":  # Otherwise it was these items' bytes.
                    self._batch_sizes[path] = size
            else:
                answered.append(Batch(start, answer))
                waiting, start = waiting[len(batch) :], start + len(batch)

    async def pages(self, path: str, field: str, query: Mapping[str, Any]) -> AsyncIterator[Json]:
        """Yield each item of a list, fetching a page when the last is used up."""
        cursor = None
        while True:
            paging = {"limit": PAGE_SIZE, "cursor": cursor}
            page = await self.call("GET", path, query={**query, **paging})
            for item in page[field]:
                yield item
            if (cursor := page["next"]) is None:
                return


def id_text(id: object) -> str:
    """Spell an id as the service does, since a row of a frame makes floats of its integers."""
    return str(id).removesuffix(".0") if isinstance(id, float) else str(id)


def segment(name: object, *, slashes: bool = False) -> str:
    """Quote a name or an id for a path, in which it must not lead to another route."""
    text = id_text(name)
    if not text or ("/" in text and not slashes):
        raise errors.InvalidInputError(
            f"{text!r} cannot be a name or an id here, as it is blank or has a slash.",
            "invalid_input",
        )
    return quote(text, safe="").replace(".", "%2E")


def json_of(response: httpx2.Response) -> Any:
    try:
        return response.json() if response.status_code != 204 else None
    except ValueError:
        raise errors.SameskuError(
            f"{_address(response.request)} did not answer with JSON. Check the client's URL.",
            "invalid_answer",
            status=response.status_code,
        ) from None


def _address(request: httpx2.Request) -> httpx2.URL:
    return request.url.copy_with(userinfo=b"", query=None)


def _no_answer(request: httpx2.Request, failure: Exception) -> errors.SameskuError:
    address, cause = _address(request), str(failure).rstrip(".") or type(failure).__name__
    if isinstance(failure, _NEVER_SENT):
        error = errors.UnavailableError(f"{address} cannot be reached: {cause}.", "unreachable")
    else:
        detail = f"{address} did not answer: {cause}. The request may have taken effect."
        error = errors.UnavailableError(detail, "no_answer")
    error.__cause__ = failure
    return error


def _refusal(response: httpx2.Response) -> errors.SameskuError:
    """Build the error for a problem, or for the page that a proxy gives in place of one."""
    status = response.status_code
    kind = _ERRORS.get(status, errors.SameskuError)
    with suppress(ValueError, KeyError, TypeError):
        body = response.json()
        return kind(body["detail"], body["code"], status=status, position=body.get("position"))
    moved = f", and points to {place}" if (place := response.headers.get("Location")) else ""
    detail = f"{_address(response.request)} answered {status} {response.reason_phrase}{moved}."
    return kind(detail, f"http_{status}", status=status)


def _may_repeat(error: errors.SameskuError, is_safe: bool) -> bool:
    may_pass = isinstance(error, errors.UnavailableError) and error.code not in _LASTING
    return may_pass and (is_safe or error.code in _NEVER_BEGUN)


def _backoff(retries: int) -> float:
    """Choose a pause that doubles, with jitter so that clients do not return together."""
    longest: float = min(FIRST_PAUSE_SECONDS * 2**retries, MAX_PAUSE_SECONDS)
    return longest * random.SystemRandom().uniform(0.5, 1)


def _retry_after(response: httpx2.Response) -> float:
    """Read the header, which gives seconds or a date."""
    value = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        if value.isdecimal():
            return float(value)
        return parsedate_to_datetime(value).timestamp() - time.time()
    return 0


def _renumbered(error: errors.SameskuError, field: str, start: int) -> errors.SameskuError:
    """Count a bad item's position among all of the caller's, and not within its batch."""
    if (within := error.position) is not None:
        error.position = start + within
        error.detail = error.detail.replace(f"{field}[{within}]", f"{field}[{error.position}]")
        error.args = (error.detail,)
    return error
