"""A filecell tool in Python: the columns of a CSV file, and how many rows it has."""

import csv
import json
import unicodedata

import wit_world
from componentize_py_types import Err
from wit_world.imports import context
from wit_world.imports import filecell_tool_types as types
from wit_world.imports import wasi_filesystem_types as filesystem
from wit_world.imports.preopens import get_directories

SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string", "description": "The file, in the workspace."}},
    "required": ["path"],
}
Code = filesystem.ErrorCode


def typed(path: str, code: filesystem.ErrorCode) -> types.ToolError:
    """The contract's error for one of WASI's codes."""
    errors: dict[filesystem.ErrorCode, types.ToolError] = {
        Code.NO_ENTRY: types.ToolError_NotFound(types.Candidates(path, [])),
        Code.NOT_DIRECTORY: types.ToolError_NotDirectory(path),
        Code.CROSS_DEVICE: types.ToolError_OutsideWorkspace(path),
        Code.NOT_PERMITTED: types.ToolError_Denied(path),
        Code.NO_DEVICE: types.ToolError_NotRegularFile(path),
    }
    unreadable = types.ToolError_Unreadable(types.Problem(path, "it cannot be opened"))
    return errors.get(code, unreadable)


def locate(asked: str) -> str:
    """The path as stored. WASI's own call is used first, since its codes say more than errno."""
    relative = context.strip_root(asked) or asked
    root = get_directories()[0][0]
    flags = (filesystem.OpenFlags(0), filesystem.DescriptorFlags.READ)
    for path in (relative, *(unicodedata.normalize(form, relative) for form in ("NFC", "NFD"))):
        try:
            opened = root.open_at(filesystem.PathFlags.SYMLINK_FOLLOW, path, *flags)
        except Err as error:
            if error.value != Code.NO_ENTRY:
                raise Err(typed(asked, error.value)) from None
            continue
        if opened.get_type() == filesystem.DescriptorType.DIRECTORY:
            raise Err(types.ToolError_IsDirectory(asked))
        return path
    raise Err(typed(asked, Code.NO_ENTRY))


class WitWorld(wit_world.WitWorld):
    def describe(self) -> wit_world.Description:
        summary = "Give the column names and the number of rows of a comma-separated file."
        return wit_world.Description("csv_shape", summary, json.dumps(SCHEMA))

    def call(self, arguments: str) -> types.Output:
        path = locate(json.loads(arguments)["path"])
        try:
            with open(f"/workspace/{path}", encoding="utf-8", newline="") as file:
                rows = csv.reader(file)
                columns = [name.removeprefix("\ufeff") for name in next(rows, [])]
                text = f"{sum(1 for _ in rows)} rows; columns: {json.dumps(columns)}"
        except (UnicodeDecodeError, csv.Error):
            problem = types.Problem(path, "it is not comma-separated UTF-8 text")
            raise Err(types.ToolError_UnsupportedFormat(problem)) from None
        return types.Output([types.Block_Text(text)], [], None)
