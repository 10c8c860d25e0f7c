"""Makes a filecell tool of a dataclass and a function. The contract itself is in wit/."""

import contextlib
import dataclasses
import encodings
import errno
import importlib
import json
import os
import pkgutil
import typing
from collections.abc import Callable, Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar

import wit_world
from componentize_py_types import Err
from wit_world.imports import context, files
from wit_world.imports import filecell_tool_types as types
from wit_world.imports.wasi_filesystem_types import Descriptor

Arguments = TypeVar("Arguments")
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_last_opened = "."

# A component holds only the modules that were imported while it was built, and Python would
# import a codec at its first use. Some are for Windows alone.
for codec in pkgutil.iter_modules(encodings.__path__):
    with contextlib.suppress(ImportError):
        importlib.import_module(f"encodings.{codec.name}")


class ToolError(Exception):
    """A typed error, which the host words for the model."""

    def __init__(self, value: types.ToolError) -> None:
        super().__init__(value)
        self.value = value


def bad_argument(name: str, reason: str) -> ToolError:
    """Here and below, the text is a clause with no full stop."""
    return ToolError(types.ToolError_InvalidArguments(types.BadArgument(name, reason)))


def unsupported(path: str, detail: str) -> ToolError:
    return ToolError(types.ToolError_UnsupportedFormat(types.Problem(path, detail)))


def corrupt(path: str, detail: str) -> ToolError:
    return ToolError(types.ToolError_Corrupt(types.Problem(path, detail)))


@dataclasses.dataclass
class File:
    """`path` is spelled as it is stored, so `open(file.path)` and any library can take it."""

    path: str
    size: int
    handle: Descriptor

    def read_all(self, max_bytes: int) -> bytes:
        if self.size > max_bytes:
            excess = types.Excess(self.path, "size", max_bytes, self.size)
            raise ToolError(types.ToolError_TooLarge(excess))
        content = bytearray()
        try:
            while part := files.read(self.handle, len(content), max_bytes - len(content)):
                content += part
        except Err as error:
            raise ToolError(error.value) from None
        return bytes(content)


@dataclasses.dataclass
class Answer:
    """`next` is the arguments that get the rest, if there is more."""

    text: str
    notes: Sequence[str] = ()
    next: Mapping[str, object] | None = None


def open_file(path: str) -> File:
    """Opens a path as a model wrote it. The answer says if it is stored under another spelling."""
    global _last_opened
    stored, opened = _resolve(path, files.Purpose.FILE)
    _last_opened = stored
    return File(stored, opened.size, opened.handle)


def find_folder(path: str) -> str:
    """As `open_file`, for a folder. Gives its path, for `os.listdir` or `os.walk`."""
    stored, opened = _resolve(path, files.Purpose.ANY)
    with opened.handle:
        if not opened.is_folder:
            raise ToolError(types.ToolError_NotDirectory(stored))
        return stored


def text_budget() -> int:
    """The bytes of UTF-8 that an answer may hold: text, notes and next together."""
    return context.text_budget()


def export(name: str, arguments: type[Arguments], run: Callable[[Arguments], Answer]) -> type:
    """The dataclass's docstring and annotations are what the model reads."""
    description = wit_world.Description(
        name, " ".join((arguments.__doc__ or "").split()), json.dumps(_schema(arguments))
    )
    names = typing.get_type_hints(arguments).keys()

    class Tool(wit_world.WitWorld):
        def describe(self) -> wit_world.Description:
            return description

        def call(self, text: str) -> types.Output:
            os.chdir("/workspace")
            given = {key: value for key, value in json.loads(text).items() if key in names}
            try:
                answer = run(arguments(**given))
            except ToolError as error:
                raise Err(error.value) from None
            except OSError as error:
                raise Err(_exact_cause(error) or _typed(error)) from None
            rest = None if answer.next is None else json.dumps(dict(answer.next))
            return types.Output([types.Block_Text(answer.text)], list(answer.notes), rest)

    return Tool


def _resolve(path: str, purpose: files.Purpose) -> tuple[str, files.Opened]:
    try:
        resolved = files.resolve(path, purpose)
    except Err as error:
        raise ToolError(error.value) from None
    if resolved.opened is None:
        raise ToolError(types.ToolError_NotFound(types.Candidates(path, [])))
    return resolved.path, resolved.opened


def _schema(hint: Any) -> dict[str, Any]:
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        return _schema(inner[0]) | {"description": inner[1]}
    if origin in (UnionType, typing.Union) and inner[1:] == (NoneType,):
        return _schema(inner[0])
    if origin is Literal:
        return _schema(type(inner[0])) | {"enum": list(inner)}
    if origin is list and not dataclasses.is_dataclass(inner[0]):
        return {"type": "array", "items": _schema(inner[0])}
    if hint in JSON_TYPES:
        return {"type": JSON_TYPES[hint]}
    if not dataclasses.is_dataclass(hint):
        raise TypeError(f"an argument cannot be {hint}: use str, int, float, bool, Literal or list")
    hints = typing.get_type_hints(hint, include_extras=True)
    required = [
        field.name
        for field in dataclasses.fields(hint)
        if field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
    ]
    properties = {name: _schema(hint) for name, hint in hints.items()}
    return {"type": "object", "properties": properties, "required": required}


def _exact_cause(error: OSError) -> types.ToolError | None:
    """No errno says that a container is locked or holds a denied file. The host knows."""
    if error.errno not in (errno.EIO, errno.EPERM):
        return None
    # A failed read does not name its file, which is most likely the one that was opened last.
    path = str(error.filename or _last_opened)
    try:
        opened = files.open(None, context.strip_root(path) or path, False, 0)
        if not opened.is_folder:
            files.read(opened.handle, 0, 1)
            files.enter(opened.handle)
    except Err as cause:
        return typing.cast(types.ToolError, cause.value)
    return None


def _typed(error: OSError) -> types.ToolError:
    """wit/deps/filecell/tool.wit says what each code means in a workspace."""
    path = str(error.filename or ".")
    cases: dict[int | None, types.ToolError] = {
        errno.ENOENT: types.ToolError_NotFound(types.Candidates(path, [])),
        errno.EISDIR: types.ToolError_IsDirectory(path),
        errno.ENOTDIR: types.ToolError_NotDirectory(path),
        errno.EXDEV: types.ToolError_OutsideWorkspace(path),
        errno.EPERM: types.ToolError_Denied(path),
        errno.EROFS: types.ToolError_Denied(path),
        errno.ENODEV: types.ToolError_NotRegularFile(path),
    }
    unreadable = types.ToolError_Unreadable(types.Problem(path, "it cannot be opened as a file"))
    return cases.get(error.errno, unreadable)
