import json
from pathlib import Path

import pytest


class Scratch:
    def __init__(self, base):
        self.base = base
        self.root = base / "files"
        self.state = base / "state"
        self.cache = base / "cache"
        self.root.mkdir()

    def records(self):
        lines = [line for log in self.state.glob("audit/**/*.jsonl") for line in log.open()]
        return [record for record in map(json.loads, lines) if record["outcome"] != "pending"]

    def outcomes(self):
        return [record["outcome"] for record in self.records()]

    def files(self):
        return sorted(path.name for path in self.root.rglob("*") if path.is_file())


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    scratch = Scratch(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(scratch.cache))
    monkeypatch.chdir(Path(__file__).parent)
    return scratch


@pytest.fixture
def every_tool():
    """A call of each built-in tool, in order, with a pattern for its answer."""
    return json.loads(Path(__file__).with_name("every_tool.json").read_text())
