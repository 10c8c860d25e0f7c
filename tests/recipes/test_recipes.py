"""Real clients, each set up by its recipe in docs/clients.md. `filecell` must be on the PATH."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from paging_model import PagingModel, text_of

HERE = Path(__file__).parent
LINES = [f"line {number} of a rather long file, with more words" for number in range(1, 5001)]


def recipe(heading, language, workspace):
    section = (HERE / "../../docs/clients.md").read_text().split(f"\n## {heading}\n")[1]
    code = re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1]
    return code.replace("/path/to/project", str(workspace))


@pytest.fixture
def workspace(tmp_path):
    workspace = tmp_path / "project"
    workspace.mkdir()
    (workspace / "long.txt").write_text("\n".join(LINES) + "\n")
    shutil.copy(HERE / "../fixtures/sideways.jpg", workspace / "a.jpg")
    return workspace


@pytest.fixture
def model():
    with PagingModel() as model:
        threading.Thread(target=model.serve_forever).start()
        yield model
        model.shutdown()


def run_and_check(command, settings, model, workspace):
    home = workspace.parent
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "DO_NOT_TRACK": "1", **settings}
    subprocess.run(
        command, env=environment, cwd=workspace, stdin=subprocess.DEVNULL, check=True, timeout=300
    )
    received = "\n".join(model.pages).split("\n")
    assert [line for line in received if line.startswith("line ")] == LINES
    assert "has not been sent yet" in model.receipt
    [queued] = home.glob(".local/state/filecell/**/outbox/*.bin")
    assert queued.read_bytes() == (workspace / "long.txt").read_bytes()
    print(f"{len(model.pages)} pages, of at most {max(map(len, model.pages))} characters")


def test_claude_code(model, workspace):
    (workspace / ".mcp.json").write_text(recipe("Claude Code", "json", workspace))
    command = ["node", HERE / "node_modules/@anthropic-ai/claude-code/cli-wrapper.cjs"]
    command += [
        "-p",
        "Read the files.",
        "--mcp-config",
        ".mcp.json",
        "--allowedTools",
        "mcp__files",
    ]
    settings = {
        "ANTHROPIC_BASE_URL": model.address,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }
    run_and_check(command, settings, model, workspace)
    assert "image" in [block["type"] for block in model.picture]


def test_opendot(model, workspace):
    (workspace.parent / ".opendot").mkdir()
    (workspace.parent / ".opendot/mcp.json").write_text(recipe("opendot", "json", workspace))
    command = [Path(sys.executable).with_name("opendot"), "-p", "Read the files.", "--yes"]
    command += ["--model", "openai/scripted", "--api-base", model.address]
    settings = {
        "OPENAI_API_KEY": "none",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_TELEMETRY": "False",
    }
    run_and_check(command, settings, model, workspace)
    assert "Pictures were left out" in text_of(model.picture)


def test_langchain(model, workspace):
    lines = [
        "from langchain_openai import ChatOpenAI",
        f"model = ChatOpenAI(base_url={model.address!r}, api_key='none', streaming=True)",
        recipe("LangChain's MCP adapters", "python", workspace),
        f"asyncio.run(ask({json.dumps('Read the files.')}))",
    ]
    command = [sys.executable, "-c", "\n".join(lines)]
    run_and_check(command, {"LANGSMITH_TRACING": "false"}, model, workspace)
    assert "Pictures were left out" in text_of(model.picture)
