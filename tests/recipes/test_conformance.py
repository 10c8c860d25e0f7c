"""The official MCP conformance suite, against `filecell serve --http`."""

import http.client
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

SUITE = Path(__file__).parent / "node_modules/.bin/conformance"
# The others need the suite's own sample tools and resources, or prompts, logging, completions,
# subscriptions or streams, which filecell does not offer.
SCENARIOS = [
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-error",
    "resources-list",
    "dns-rebinding-protection",
]


class AddToken(BaseHTTPRequestHandler):
    """The suite cannot send a token. Every other header is passed on as it came."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        server = http.client.HTTPConnection(self.server.upstream)
        server.request(self.command, self.path, body, {**self.headers, "Authorization": "Bearer t"})
        response = server.getresponse()
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.read())

    do_GET = do_POST = do_DELETE = forward


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    command = ["filecell", "serve", "--http", "0", "--workspace", folder, "--state", folder / "s"]
    environment = {**os.environ, "FILECELL_TOKEN": "t"}
    with (
        subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server,
        ThreadingHTTPServer(("127.0.0.1", 0), AddToken) as proxy,
    ):
        proxy.upstream = server.stderr.readline().split("/")[2]
        threading.Thread(target=proxy.serve_forever).start()
        yield f"http://127.0.0.1:{proxy.server_port}/mcp"
        proxy.shutdown()
        server.terminate()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(url, scenario, tmp_path):
    command = [SUITE, "server", "--url", url, "--scenario", scenario]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120)
