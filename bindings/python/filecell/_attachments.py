"""Handing attachments to the gateway's callback."""

import asyncio
import contextlib
import inspect
import json
import logging
import threading
import weakref
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from . import _native

logger = logging.getLogger("filecell")


@dataclass(frozen=True)
class Attachment:
    """A file on its way out."""

    id: str
    """A UUID, new for each attempt."""
    name: str
    media_type: str
    data: bytes = field(repr=False)
    sha256: str
    target: str | None
    """The reference that the model gave. Check that this caller may send there."""
    workspace: str
    caller: str
    idempotency_key: str
    """The same whenever the same caller sends the same file to the same target."""


class DeliveryError(Exception):
    """Raise this from `on_attachment` to tell the model why a file was not sent."""

    def __init__(self, reason: str, *, retryable: bool = False) -> None:
        super().__init__(reason)
        self.retryable = retryable


Delivery = Literal["delivered", "queued"] | None
OnAttachment = Callable[[Attachment], Delivery | Awaitable[Delivery]]


class Courier:
    """Runs the callback on a thread of its own. A coroutine goes to the caller's event loop."""

    def __init__(self, callback: OnAttachment) -> None:
        self._callback = callback
        self._waiting: dict[object, tuple[str, str, asyncio.AbstractEventLoop]] = {}

    @contextlib.contextmanager
    def on_this_loop(self, workspace: str, caller: str) -> Iterator[None]:
        key = object()
        self._waiting[key] = (workspace, caller, asyncio.get_running_loop())
        try:
            yield
        finally:
            del self._waiting[key]

    def for_host(self) -> Callable[[str, bytes, _native.PendingDelivery], None]:
        """It holds this weakly, since the garbage collector cannot see a cycle through the host."""
        reference = weakref.ref(self)

        def deliver(description: str, data: bytes, pending: _native.PendingDelivery) -> None:
            if courier := reference():
                attachment = Attachment(data=data, **json.loads(description))
                # Python waits for its own threads at exit, and would crash under one of the host's.
                threading.Thread(
                    target=courier._run, args=(attachment, pending), daemon=False
                ).start()

        return deliver

    def _run(self, attachment: Attachment, pending: _native.PendingDelivery) -> None:
        async def finish(delivering: Awaitable[Delivery]) -> None:
            with _reporting_errors(attachment, pending):
                pending.succeed(await delivering == "queued")

        with _reporting_errors(attachment, pending):
            status = self._callback(attachment)
            if not inspect.isawaitable(status):
                pending.succeed(status == "queued")
            elif loop := self._loop_of(attachment):
                asyncio.run_coroutine_threadsafe(finish(status), loop)
            else:
                asyncio.run(finish(status))

    def _loop_of(self, attachment: Attachment) -> asyncio.AbstractEventLoop | None:
        # A copy, since other threads start and end calls meanwhile.
        for workspace, caller, loop in self._waiting.copy().values():
            if (workspace, caller) == (attachment.workspace, attachment.caller):
                return loop
        return None


@contextlib.contextmanager
def _reporting_errors(attachment: Attachment, pending: _native.PendingDelivery) -> Iterator[None]:
    try:
        yield
    except DeliveryError as error:
        pending.fail(str(error), error.retryable)
    except BaseException:
        # Its text may hold a token or an address, so it goes to the log and not to the model.
        logger.exception("on_attachment failed for %r", attachment.name)
        pending.fail(None, False)
