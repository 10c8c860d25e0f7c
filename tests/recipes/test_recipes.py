"""Real clients, each set up by its recipe in docs/clients.md.

`filecell` must be on the PATH, and PYTHON_OPENAI3 must name a Python that has
requirements-openai3.txt.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from paging_model import PagingModel

HERE = Path(__file__).parent
MODULES = HERE / "node_modules"
FILES = {
    "long.txt": [f"line {number} of a rather long file, with more words" for number in range(5000)],
    "short.txt": [f"line {number}" for number in range(5000)],
}
PROMPT = "Read the files."
TOKEN = "a-token-for-this-test-only"
# What the model is told of the picture, where it does not get one.
LEFT_OUT, HEDGED = "Pictures were left out", "If no picture came"


class Trial:
    def __init__(self, home, model):
        self.home, self.model, self.workspace = home, model, home / "project"
        self.workspace.mkdir()
        for name, lines in FILES.items():
            (self.workspace / name).write_text("\n".join(lines) + "\n")
        shutil.copy(HERE / "../fixtures/sideways.jpg", self.workspace / "a.jpg")
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(home), "DO_NOT_TRACK": "1"}

    def recipe(self, heading, index=0):
        section = (HERE / "../../docs/clients.md").read_text().split(f"\n## {heading}\n")[1]
        code = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[index]
        return code.replace("/path/to/project", str(self.workspace))

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def run(self, command, settings, about_picture=None):
        """Runs the client, and checks all that reached the model."""
        environment = {**self.environment, **settings}
        options = {"cwd": self.workspace, "stdin": subprocess.DEVNULL, "timeout": 300}
        subprocess.run(command, env=environment, check=True, **options)
        model = self.model
        for name, lines in FILES.items():
            received = "\n".join(model.pages[name]).split("\n")
            assert [line for line in received if line.startswith("line ")] == lines
        assert model.has_picture or (about_picture and about_picture in model.about_picture)
        assert len(model.about_picture) < 1000, "the picture came as text"
        assert "has not been sent yet" in model.receipt
        assert model.is_finished
        [queued] = self.home.glob(".local/state/filecell/**/outbox/*.bin")
        assert queued.read_bytes() == (self.workspace / "long.txt").read_bytes()
        pages = [len(pages) for pages in model.pages.values()]
        print(f"pages: {pages}; picture: {model.has_picture or about_picture}")


@pytest.fixture
def trial(tmp_path):
    with PagingModel() as model:
        threading.Thread(target=model.serve_forever).start()
        yield Trial(tmp_path, model)
        model.shutdown()


@pytest.fixture
def http_address(trial):
    command = ["filecell", "serve", "--workspace", trial.workspace, "--http", "0"]
    environment = {**trial.environment, "FILECELL_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        yield re.search(r"http://([\d.:]+)", server.stderr.readline())[1]
        server.terminate()


def test_claude_code(trial):
    trial.write("project/.mcp.json", trial.recipe("Claude Code"))
    command = ["node", MODULES / "@anthropic-ai/claude-code/cli-wrapper.cjs", "-p", PROMPT]
    command += ["--mcp-config", ".mcp.json", "--allowedTools", "mcp__files"]
    settings = {
        "ANTHROPIC_BASE_URL": trial.model.address,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }
    trial.run(command, settings)


def run_codex(trial, recipe, model):
    offline = f"""
        model = "{model}"
        model_provider = "scripted"
        check_for_update_on_startup = false
        web_search = "disabled"
        analytics.enabled = false
        feedback.enabled = false
        otel.metrics_exporter = "none"
        features = {{ plugins = false, apps = false }}
        model_providers.scripted = {{ name = "scripted", base_url = "{trial.model.address}" }}
    """
    trial.write(".codex/config.toml", offline + recipe)
    command = ["node", MODULES / "@openai/codex/bin/codex.js", "exec", "--skip-git-repo-check"]
    trial.run([*command, PROMPT], {"FILECELL_TOKEN": TOKEN})


@pytest.mark.parametrize("model", ["gpt-5.5", "a-local-model"])
def test_codex(trial, model):
    run_codex(trial, trial.recipe("Codex"), model)


def test_codex_over_http(trial, http_address):
    run_codex(trial, trial.recipe("Codex", 1).replace("127.0.0.1:8787", http_address), "gpt-5.5")


def test_gemini_cli(trial):
    offline = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "tools": {"useRipgrep": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    }
    trial.write(".gemini/settings.json", {**offline, **json.loads(trial.recipe("Gemini CLI"))})
    command = ["node", MODULES / "@google/gemini-cli/bundle/gemini.js", "-p", PROMPT]
    settings = {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": trial.model.address}
    trial.run([*command, "--model", "gemini-2.5-pro"], settings)


def test_opencode(trial):
    model = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"m": model}}
    offline = {
        "autoupdate": False,
        "share": "disabled",
        "model": "scripted/m",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": {**provider, "options": {"baseURL": trial.model.address}}},
    }
    trial.write("project/opencode.json", {**offline, **json.loads(trial.recipe("opencode"))})
    switches = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "EXTERNAL_SKILLS"]
    settings = {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}
    # It would fetch its plugin kit at the start.
    settings |= {"npm_config_offline": "true", "npm_config_registry": trial.model.address}
    program = min(MODULES.glob("opencode-*-*/bin/opencode"), key=lambda path: len(str(path)))
    trial.run([program, "run", "--pure", PROMPT], settings)


def test_opendot(trial):
    trial.write(".opendot/mcp.json", trial.recipe("opendot"))
    command = [Path(sys.executable).with_name("opendot"), "-p", PROMPT, "--yes"]
    command += ["--model", "openai/scripted", "--api-base", trial.model.address]
    settings = {
        "OPENAI_API_KEY": "none",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_TELEMETRY": "False",
    }
    trial.run(command, settings, LEFT_OUT)


def test_vercel_ai_sdk(trial):
    lines = [
        'import { createOpenAICompatible } from "@ai-sdk/openai-compatible";',
        f'const provider = {{ name: "scripted", baseURL: "{trial.model.address}" }};',
        f'const [model, prompt] = [createOpenAICompatible(provider)("m"), "{PROMPT}"];',
        trial.recipe("Vercel AI SDK"),
    ]
    (trial.home / "node_modules").symlink_to(MODULES)
    trial.run(["node", trial.write("agent.mjs", "\n".join(lines))], {}, LEFT_OUT)


def run_python(trial, python, heading, setup):
    program = "\n".join(["import asyncio", setup, trial.recipe(heading)])
    settings = {
        "OPENAI_API_KEY": "none",
        "OPENAI_BASE_URL": trial.model.address,
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
    }
    trial.run([python, "-c", f"{program}\nasyncio.run(ask({PROMPT!r}))"], settings, HEDGED)


def test_langchain(trial):
    setup = "from langchain_openai import ChatOpenAI\nmodel = ChatOpenAI(model='scripted')"
    run_python(trial, sys.executable, "LangChain's MCP adapters", setup)


@pytest.mark.parametrize("api", ["chat_completions", "responses"])
def test_openai_agents(trial, api):
    setup = f"import agents\nagents.set_default_openai_api({api!r})\nmodel = 'scripted'"
    run_python(trial, os.environ["PYTHON_OPENAI3"], "OpenAI Agents SDK", setup)


def test_pydantic_ai(trial):
    run_python(trial, os.environ["PYTHON_OPENAI3"], "Pydantic AI", "model = 'openai-chat:scripted'")


def test_google_genai_takes_every_schema(trial):
    command = ["filecell", "tool", "list", "--json", "--allow-write", "--allow-manage"]
    tools = subprocess.check_output(command, env=trial.environment, cwd=trial.workspace)
    program = """if True:
        import json, sys
        from google.genai.types import FunctionDeclaration
        for tool in json.load(sys.stdin)["tools"]:
            print(FunctionDeclaration(name=tool["name"], parameters=tool["schema"]).name)
    """
    taken = subprocess.check_output([os.environ["PYTHON_OPENAI3"], "-c", program], input=tools)
    assert taken.decode().split() == [tool["name"] for tool in json.loads(tools)["tools"]]
