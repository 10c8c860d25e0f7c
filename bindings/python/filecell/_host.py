"""The package's entry point."""

import asyncio
import atexit
import dataclasses
import json
import os
import weakref
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._attachments import Courier, OnAttachment
from ._results import Effect
from ._workspace import Workspace

if TYPE_CHECKING:
    from typing_extensions import Self

StrPath = str | os.PathLike[str]
Limits = Mapping[str, int | str]


@dataclasses.dataclass(frozen=True)
class Component:
    """A third party's tool or decoder."""

    path: StrPath
    sha256: str | None = None
    """If given, any other file is refused."""
    limits: Limits = dataclasses.field(default_factory=dict)


class Host:
    """The engine, the tools and the limits. Make one for the process, after any fork.

    The options are those of the configuration file. Given with `config`, they override its values
    and add to its lists. `on_attachment` gets each attachment in place of the outbox, and may be
    async. By returning it says that the file was delivered, unless it returns "queued".
    """

    def __init__(
        self,
        *,
        config: StrPath | None = None,
        state: StrPath | None = None,
        cache: StrPath | None = None,
        ocr: StrPath | None = None,
        allow_write: bool | None = None,
        allow_manage: bool | None = None,
        limits: Limits | None = None,
        deny: Sequence[str] | None = None,
        deny_writing: Sequence[str] | None = None,
        mounts: Mapping[str, StrPath] | None = None,
        tools: Sequence[StrPath | Component] = (),
        grants: Mapping[str, Sequence[Effect]] | None = None,
        on_attachment: OnAttachment | None = None,
    ) -> None:
        components = [tool if isinstance(tool, Component) else Component(tool) for tool in tools]
        options = _to_json(
            config=config,
            state=state,
            cache=cache,
            ocr=ocr,
            allow_write=allow_write,
            allow_manage=allow_manage,
            limits=limits,
            deny=deny,
            deny_writing=deny_writing,
            mounts=mounts,
            tools=[vars(component) for component in components],
            grants=grants,
        )
        self._courier = Courier(on_attachment) if on_attachment else None
        self._native = _native.Host(options, self._courier.for_host() if self._courier else None)
        _hosts.add(self)

    def workspace(
        self,
        path: StrPath,
        *,
        name: str | None = None,
        limits: Limits | None = None,
        offer: Sequence[str] | None = None,
        mounts: Mapping[str, StrPath] | None = None,
    ) -> Workspace:
        """Opens a directory, or one of the configuration's workspaces by its name."""
        options = _to_json(name=name, limits=limits, offer=offer, mounts=mounts)
        native = self._native.workspace(path, options)
        return Workspace(native, self, self._courier)

    def close(self) -> None:
        """Refuses new work, waits for the calls under way, and syncs the audit log."""
        self._native.close()

    async def aclose(self) -> None:
        """As `close`, without blocking the event loop."""
        await asyncio.to_thread(self.close)

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> "Self":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _to_json(**options: Any) -> str:
    def plain(value: Any) -> Any:
        return dict(value) if isinstance(value, Mapping) else os.fspath(value)

    given = {name: value for name, value in options.items() if value is not None}
    return json.dumps(given, default=plain)


_hosts: weakref.WeakSet[Host] = weakref.WeakSet()


@atexit.register
def _close_hosts() -> None:
    """Their threads call into Python, so they must end before the interpreter does."""
    for host in list(_hosts):
        host.close()
