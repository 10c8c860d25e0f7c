"""Reading what is to be ingested, a chunk at a time, so that a file too large is refused early."""

import asyncio
import inspect
import os
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Generator, Iterable
from typing import Protocol, cast, runtime_checkable

CHUNK_BYTES = 1 << 20


@runtime_checkable
class Reader(Protocol):
    def read(self, size: int, /) -> bytes: ...


class AsyncReader(Protocol):
    def read(self, size: int, /) -> Awaitable[bytes]: ...


# A `str` is not here: a user's text, passed as content by mistake, must not name a file to read.
Source = bytes | bytearray | memoryview | os.PathLike[str] | Reader | Iterable[bytes]
AsyncSource = Source | AsyncReader | AsyncIterable[bytes]


def chunks(source: Source) -> Generator[bytes, None, None]:
    if isinstance(source, str):
        raise TypeError("ingest takes no str: pass pathlib.Path(path), or text.encode()")
    if isinstance(source, bytes | bytearray | memoryview):
        view = memoryview(source).cast("B")
        for start in range(0, len(view), CHUNK_BYTES):
            yield bytes(view[start : start + CHUNK_BYTES])
    elif isinstance(source, os.PathLike):
        with open(source, "rb") as file:
            yield from chunks(file)
    elif isinstance(source, Reader):
        while (chunk := source.read(CHUNK_BYTES)) != b"":
            yield _as_bytes(chunk)
    else:
        yield from map(_as_bytes, source)


async def async_chunks(source: AsyncSource) -> AsyncGenerator[bytes, None]:
    # A reader comes first: those of asyncio and aiohttp iterate by lines, of limited length.
    if inspect.iscoroutinefunction(getattr(source, "read", None)):
        while (chunk := await cast(AsyncReader, source).read(CHUNK_BYTES)) != b"":
            yield _as_bytes(chunk)
    elif isinstance(source, AsyncIterable):
        async for chunk in source:
            yield _as_bytes(chunk)
    else:
        blocking = chunks(cast(Source, source))
        while (read := await asyncio.to_thread(next, blocking, None)) is not None:
            yield read


def _as_bytes(chunk: object) -> bytes:
    if isinstance(chunk, bytes | bytearray | memoryview):
        return bytes(chunk)
    raise TypeError(f"the stream gave {type(chunk).__name__}, not bytes; open it in binary mode")
