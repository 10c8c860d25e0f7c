from dataclasses import dataclass
from typing import Annotated

from filecell_tool import Answer, export, open_file, unsupported


@dataclass
class Arguments:
    """Count the lines, words and bytes of a text file in the workspace."""

    path: Annotated[str, "The file, relative to the workspace."]


def run(arguments: Arguments) -> Answer:
    # Finds the file under any spelling, or fails with an error that the model can act on.
    file = open_file(arguments.path)
    data = file.read_all(16 << 20)
    try:
        text = data.decode()
    except UnicodeDecodeError:
        raise unsupported(file.path, "it is not UTF-8 text") from None
    return Answer(f"{len(text.splitlines())} lines, {len(text.split())} words, {len(data)} bytes")


WitWorld = export("my_tool", Arguments, run)
