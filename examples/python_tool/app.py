"""A filecell tool in Python, on the bare contract: the columns and rows of a CSV file."""

import csv
import json

import wit_world
from componentize_py_types import Err
from wit_world.imports import filecell_tool_types as types
from wit_world.imports import files

SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string", "description": "The file, in the workspace."}},
    "required": ["path"],
}


class WitWorld(wit_world.WitWorld):
    def describe(self) -> wit_world.Description:
        summary = "Give the column names and the number of rows of a comma-separated file."
        return wit_world.Description("csv_shape", summary, json.dumps(SCHEMA))

    def call(self, arguments: str) -> types.Output:
        # Its error is the contract's, and so is left to rise.
        path = files.resolve(json.loads(arguments)["path"], files.Purpose.FILE).path
        try:
            with open(f"/workspace/{path}", encoding="utf-8", newline="") as file:
                rows = csv.reader(file)
                columns = [name.removeprefix("\ufeff") for name in next(rows, [])]
                text = f"{sum(1 for _ in rows)} rows; columns: {json.dumps(columns)}"
        except (UnicodeDecodeError, csv.Error):
            problem = types.Problem(path, "it is not comma-separated UTF-8 text")
            raise Err(types.ToolError_UnsupportedFormat(problem)) from None
        return types.Output([types.Block_Text(text)], [], None)
