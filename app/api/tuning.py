"""Settings of the interpreter and the allocator that suit a process which answers requests."""

import ctypes
import gc
import os
import platform
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

ALLOCATIONS_PER_COLLECTION = 50_000
# A request gives up the interpreter at each system call, and must then wait this long for a batch
# to hand it back. Python's own 5 ms, at every such call, would starve single pairs.
SWITCH_SECONDS = 0.0002
_M_ARENA_MAX = -8  # From glibc's malloc.h.


def tune_the_interpreter() -> None:
    # A batch makes many objects and few cycles. By default the collector takes an eighth of it.
    gc.freeze()
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    sys.setswitchinterval(SWITCH_SECONDS)


def share_one_heap() -> None:
    """glibc hands threads up to eight heaps a core, and each keeps the memory freed in it.

    Every commit to an index starts new threads, so a writer's buffers would come to fill them all.
    """
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def freeze_once_started(app: FastAPI) -> None:
    """The collector would otherwise walk the default model and the lexicons during a request."""
    lifespan = app.router.lifespan_context

    @asynccontextmanager
    async def start_and_freeze(app: FastAPI) -> AsyncIterator[None]:
        async with lifespan(app):
            gc.freeze()
            yield

    app.router.lifespan_context = start_and_freeze
