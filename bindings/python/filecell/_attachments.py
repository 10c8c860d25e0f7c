"""Handing attachments to the gateway's callback."""

import asyncio
import contextlib
import inspect
import json
import logging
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
    """Runs the callback, on a thread of the host's. A coroutine goes to the caller's event loop."""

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

    def deliver(self, description: str, data: bytes, pending: _native.PendingDelivery) -> None:
        attachment = Attachment(data=data, **json.loads(description))
        try:
            status = self._callback(attachment)
            if inspect.isawaitable(status):
                status = self._wait_for(status, attachment)
        except DeliveryError as error:
            pending.fail(str(error), error.retryable)
        except BaseException:
            # Its text may hold a token or an address, so it goes to the log and not to the model.
            logger.exception("on_attachment failed for %r", attachment.name)
            pending.fail(None, False)
        else:
            pending.succeed(status == "queued")

    def _wait_for(self, awaitable: Awaitable[Delivery], attachment: Attachment) -> Delivery:
        async def wait() -> Delivery:
            return await awaitable

        # A copy, since other threads start and end calls meanwhile.
        for workspace, caller, loop in self._waiting.copy().values():
            if (workspace, caller) == (attachment.workspace, attachment.caller):
                return asyncio.run_coroutine_threadsafe(wait(), loop).result()
        return asyncio.run(wait())
