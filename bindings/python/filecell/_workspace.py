"""Calls, ingests and the outbox, each in a blocking and an async form."""

import asyncio
import base64
import contextlib
import json
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from . import _native, _sources
from ._attachments import Courier
from ._results import (
    OutboxPage,
    Reply,
    ToolInfo,
    Upload,
    parse_outbox_page,
    parse_reply,
    parse_upload,
    value_of,
)

T = TypeVar("T")


class Workspace:
    """One directory, with the tools and limits that hold in it. `Host.workspace` opens one."""

    def __init__(self, native: _native.Workspace, host: object, courier: Courier | None) -> None:
        self._native = native
        # Held so that the host is closed at exit even if the program kept only its workspaces.
        self._host = host
        self._courier = courier
        self.name = native.name()
        """What records and attachments call it."""

    def tools(self) -> list[ToolInfo]:
        """The tools offered here. Nothing is compiled for this."""
        return [ToolInfo(**tool) for tool in json.loads(self._native.tools())]

    def call(self, caller: str, tool: str, arguments: dict[str, Any] | str) -> Reply:
        """Runs a tool for `caller`, and records the call. Raises `ToolError`."""
        # A queue is written in C, and hands the answer over in much less time than a `Future`.
        outcome: SimpleQueue[str] = SimpleQueue()
        task = self._native.call(caller, tool, json.dumps(arguments), outcome.put)
        try:
            return parse_reply(outcome.get())
        finally:
            task.cancel()

    async def acall(self, caller: str, tool: str, arguments: dict[str, Any] | str) -> Reply:
        """As `call`. Cancelling the task cancels the call."""
        with (
            self._courier.on_this_loop(self.name, caller)
            if self._courier
            else contextlib.nullcontext(),
            _running(partial(self._native.call, caller, tool, json.dumps(arguments))) as outcome,
        ):
            return parse_reply(await asyncio.wrap_future(outcome))

    def ingest(self, caller: str, name: str, source: _sources.Source) -> Upload:
        """Stores bytes, a file or a stream as `uploads/NAME`, whole or not at all.

        Raises `ToolError`, or whatever reading the source raised.
        """
        upload = _native.Upload()
        with (
            _running(partial(self._native.ingest, caller, name, upload)) as outcome,
            contextlib.closing(_sources.chunks(source)) as chunks,
        ):
            for chunk in chunks:
                if not _write(upload, chunk).result():
                    break
            upload.end()
            return parse_upload(outcome.result())

    async def aingest(self, caller: str, name: str, source: _sources.AsyncSource) -> Upload:
        """As `ingest`, and the stream may be async. Cancelling the task cancels the upload."""
        upload = _native.Upload()
        with _running(partial(self._native.ingest, caller, name, upload)) as outcome:
            ingesting = asyncio.wrap_future(outcome)
            feeding = asyncio.create_task(_feed(upload, source))
            try:
                # The ingest can end while the source is stalled, and is not kept waiting for it.
                both: list[asyncio.Future[Any]] = [ingesting, feeding]
                await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
                if feeding.done():
                    feeding.result()
                return parse_upload(await ingesting)
            finally:
                feeding.cancel()
                ingesting.cancel()

    def list_outbox(self, cursor: str | None = None) -> OutboxPage:
        """This workspace's queued attachments. `cursor` is the `next` of the page before."""
        return parse_outbox_page(self._outbox(action="list", cursor=cursor).result())

    async def alist_outbox(self, cursor: str | None = None) -> OutboxPage:
        """As `list_outbox`."""
        outcome = self._outbox(action="list", cursor=cursor)
        return parse_outbox_page(await asyncio.wrap_future(outcome))

    def fetch_attachment(self, caller: str, id: str) -> bytes:
        """A queued attachment's bytes. It stays queued; the fetch is recorded under `caller`."""
        outcome = self._outbox(action="fetch", caller=caller, id=id)
        return base64.b64decode(value_of(outcome.result()))

    async def afetch_attachment(self, caller: str, id: str) -> bytes:
        """As `fetch_attachment`."""
        outcome = self._outbox(action="fetch", caller=caller, id=id)
        return base64.b64decode(value_of(await asyncio.wrap_future(outcome)))

    def acknowledge_attachment(self, caller: str, id: str) -> None:
        """Records under `caller` that an attachment was sent on, and frees its room."""
        value_of(self._outbox(action="acknowledge", caller=caller, id=id).result())

    async def aacknowledge_attachment(self, caller: str, id: str) -> None:
        """As `acknowledge_attachment`."""
        outcome = self._outbox(action="acknowledge", caller=caller, id=id)
        value_of(await asyncio.wrap_future(outcome))

    def _outbox(self, **request: str | None) -> Future[str]:
        outcome: Future[str] = Future()
        self._native.outbox(json.dumps(request), partial(_settle, outcome))
        return outcome


async def _feed(upload: _native.Upload, source: _sources.AsyncSource) -> None:
    async with contextlib.aclosing(_sources.async_chunks(source)) as chunks:
        async for chunk in chunks:
            if not await asyncio.wrap_future(_write(upload, chunk)):
                return
    upload.end()


@contextlib.contextmanager
def _running(start: Callable[[Callable[[str], None]], _native.Task]) -> Iterator[Future[str]]:
    """Starts work in the host, and cancels it if the block is left before it has ended."""
    outcome: Future[str] = Future()
    task = start(partial(_settle, outcome))
    try:
        yield outcome
    finally:
        task.cancel()


def _write(upload: _native.Upload, chunk: bytes) -> Future[bool]:
    is_taken: Future[bool] = Future()
    upload.write(chunk, partial(_settle, is_taken))
    return is_taken


def _settle(future: Future[T], result: T) -> None:
    # It has been cancelled if the task that awaited it was.
    with contextlib.suppress(InvalidStateError):
        future.set_result(result)
