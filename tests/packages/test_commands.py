"""The `filecell` command of each package."""

import json
import re
import shutil
import signal
import subprocess

import pytest

pytestmark = pytest.mark.parametrize(
    "command", ["./filecell", "venv/bin/filecell", "node_modules/.bin/filecell"]
)


def flags(scratch):
    return ["--workspace", scratch.root, "--state", scratch.state]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_serves_mcp_with_nothing_compiled_and_stops_cleanly(scratch, command, stop):
    assert not shutil.which("cargo")
    shutil.copy("fixtures/form.pdf", scratch.root)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([command, "serve", *flags(scratch)], **pipes) as server:

        def request(method, **params):
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        client = {"name": "test", "version": "1"}
        request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        assert request("tools/list")["tools"][0]["name"] == "read"
        result = request("tools/call", name="read", arguments={"path": "form.pdf"})
        assert "page 1" in result["content"][0]["text"].lower()
        server.send_signal(stop)
        assert server.wait(60) == 0
    assert scratch.outcomes() == ["ok"]
    assert not list(scratch.cache.rglob("*.cwasm"))


def test_its_exit_code_says_what_happened(scratch, command):
    for arguments, code in [(["list_files"], 0), (["read", "path=absent"], 1), (["--nope"], 2)]:
        assert subprocess.call([command, "call", *arguments, *flags(scratch)]) == code


def test_it_compiles_when_the_packaged_code_does_not_fit(scratch, command):
    # With too little address space for the instance pool, the engine has other settings.
    limited = ["sh", "-c", 'ulimit -v 30000000 && exec "$@"', "sh", command]
    assert subprocess.call([*limited, "call", "list_files", *flags(scratch)]) == 0
    assert len(list(scratch.cache.rglob("*.cwasm"))) == 1


def test_every_built_in_tool_succeeds(scratch, command, every_tool):
    for call in every_tool:
        words = [command, "call", call["tool"], json.dumps(call["args"]), *flags(scratch)]
        words += ["--allow-write", "--allow-manage"]
        answer = subprocess.check_output(words, stderr=subprocess.STDOUT, text=True)
        assert re.search(call["answer"], answer)
