import asyncio
import base64
import contextlib
import json
import re
import shutil
import subprocess
import sys

import filecell
import filecell.langchain
import pytest
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI

CALLS = [
    ["read", {"path": "absent.txt"}],
    ["read", {"file_path": "a.txt", "limit": "1"}],
    ["read", {"path": "sideways.jpg"}],
    ["attach_file", {"path": "a.txt"}],
]
QUESTION = {"messages": [{"role": "user", "content": "Look at the files."}]}


@pytest.fixture
def start_model(scratch, monkeypatch):
    """Starts a model that makes the given calls, and gives its address."""
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    with contextlib.ExitStack() as running:

        def start(calls):
            command = [sys.executable, "scripted_model.py", json.dumps(calls)]
            model = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            running.callback(running.enter_context(model).kill)
            return model.stdout.readline().strip()

        yield start


@pytest.fixture
def address(start_model):
    return start_model(CALLS)


@pytest.fixture
def workspace(scratch):
    (scratch.root / "a.txt").write_text("first line\nsecond line\n")
    shutil.copy("fixtures/sideways.jpg", scratch.root)
    all_tools = {"allow_write": True, "allow_manage": True}
    with filecell.Host(state=scratch.state, on_attachment=lambda _: None, **all_tools) as host:
        yield host.workspace(scratch.root)


def test_an_error_does_not_end_the_run_and_a_picture_is_said_to_be_left_out(address, workspace):
    model = ChatOpenAI(model="scripted", base_url=address, api_key="none")
    agent = create_agent(model, tools=filecell.langchain.tools(workspace, "chat-7"))
    request = json.loads(agent.invoke(QUESTION)["messages"][-1].text)
    schemas = [tool["function"]["parameters"]["properties"] for tool in request["tools"]]
    assert schemas == [tool.schema["properties"] for tool in workspace.tools()]
    error, text, picture, receipt = (m["content"] for m in request["messages"][2::2])
    assert error.startswith("error[not_found]")
    assert text.startswith("first line\n")
    assert "A picture was left out" in picture and len(picture) < 1000
    assert "delivered" in receipt.lower()


def test_a_picture_arrives_as_a_picture(address, workspace):
    model = ChatAnthropic(model="scripted", base_url=address, api_key="none", max_tokens=100)
    agent = create_agent(model, tools=filecell.langchain.tools(workspace, "c", pictures=True))
    request = json.loads(asyncio.run(agent.ainvoke(QUESTION))["messages"][-1].text)
    error, _, picture, _ = (message["content"][0] for message in request["messages"][2::2])
    assert error["is_error"] and "error[not_found]" in str(error["content"])
    [image] = [block for block in picture["content"] if block["type"] == "image"]
    assert base64.b64decode(image["source"]["data"]).startswith(b"\xff\xd8")


def test_every_built_in_tool_succeeds(start_model, workspace, every_tool):
    address = start_model([[call["tool"], call["args"]] for call in every_tool])
    model = ChatOpenAI(model="scripted", base_url=address, api_key="none")
    agent = create_agent(model, tools=filecell.langchain.tools(workspace, "chat-7"))
    request = json.loads(agent.invoke(QUESTION)["messages"][-1].text)
    for call, result in zip(every_tool, request["messages"][2::2], strict=True):
        assert re.search(call["answer"], result["content"])
