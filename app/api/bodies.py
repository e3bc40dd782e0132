"""Reading a request's body: bounded in size and time, with a plain reason if it is not JSON."""

import asyncio
import json
from collections.abc import AsyncGenerator
from functools import partial
from typing import Any, NoReturn

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from models.errors import SameskuError

STALL_SECONDS = 60


class MalformedRequestError(SameskuError):
    code = "invalid_json"


class BoundedRequest(Request):
    """`setting` names the field of `Settings` that bounds the body."""

    def __init__(self, request: Request, setting: str) -> None:
        super().__init__(request.scope, partial(_receive_in_time, request.receive))
        self._setting = setting
        self._limit: int = getattr(request.app.state.settings, setting)

    async def stream(self) -> AsyncGenerator[bytes, None]:
        declared = self.headers.get("content-length", "")
        self._check_size(int(declared) if declared.isdecimal() else 0)
        received = 0
        try:
            async for chunk in super().stream():
                received += len(chunk)
                self._check_size(received)
                yield chunk
        except ClientDisconnect:
            raise HTTPException(400, "The connection closed before the body ended.") from None

    async def json(self) -> Any:
        if not hasattr(self, "_json"):
            self._json = parse_json(await self.body())
        return self._json

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            # The only kind of error that FastAPI passes on unchanged while it reads a form.
            raise HTTPException(
                413,
                f"The body is too large: the limit is {self._limit:,} bytes. Send less at a time, "
                f"or raise SAMESKU_{self._setting.upper()}.",
            )


async def _receive_in_time(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(STALL_SECONDS):
            return await receive()
    except TimeoutError:
        detail = f"Nothing more of the body came for {STALL_SECONDS} s. Send it again."
        raise HTTPException(408, detail, {"Connection": "close"}) from None


def parse_json(body: bytes) -> Any:
    try:
        return json.loads(body.decode("utf-8-sig"), parse_constant=_refuse_constant)
    except UnicodeDecodeError as error:
        cause = f"byte {error.start + 1:,} is not UTF-8"
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError:
        cause = "a number has too many digits"
    raise _not_json(cause)


def _refuse_constant(constant: str) -> NoReturn:
    raise _not_json(f"{constant} is not a number that JSON allows")


def _not_json(cause: str) -> MalformedRequestError:
    return MalformedRequestError(f"The body is not valid JSON: {cause}.")
