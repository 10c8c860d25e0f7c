"""Runs the official clients and the Python and JavaScript tools against a filecell binary.

usage: interop.py FILECELL, after examples/build.sh
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILT = ROOT / "examples/built"
CLIENTS = (["node", BUILT / "client.js"], [sys.executable, ROOT / "examples/clients/client.py"])
REVISIONS = {"legacy": "2025-", "2026-07-28": "2026-07-28"}
ENVIRONMENT = os.environ | {"FILECELL_TOKEN": "a-token-for-this-test"}
FILECELL = os.path.abspath(sys.argv.pop(1))


class Interop(unittest.TestCase):
    def setUp(self):
        self.base = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.root = self.base / "ws"
        self.root.mkdir()
        self.flags = ["--workspace", self.root, "--state", self.base / "state"]

    def assert_prints(self, command, words, status=0):
        ran = subprocess.run(
            command, env=ENVIRONMENT, capture_output=True, text=True, timeout=900, check=False
        )
        self.assertEqual(ran.returncode, status, ran.stdout + ran.stderr)
        for word in words:
            self.assertIn(word, ran.stdout + ran.stderr)

    def assert_clients_work(self, file, server):
        for client, (revision, agreed) in itertools.product(CLIENTS, REVISIONS.items()):
            words = [
                f"revision: {agreed}",
                "tools: read list_files attach_file search query_table\n",
                'list_files: "',
                "read: image/png",
                "Scanned pages have no text",
                "): queued",
                f"fetched bytes: {(ROOT / 'tests/fixtures/scan.pdf').stat().st_size}",
                'read: "error[not_found]',
            ]
            with self.subTest(client=client[0], revision=revision):
                self.assert_prints([*client, revision, file, *server], words)

    def test_the_official_clients_over_stdio(self):
        shutil.copy(ROOT / "tests/fixtures/scan.pdf", self.root)
        self.assert_clients_work("scan.pdf", [FILECELL, "serve", "--send=links", *self.flags])

    def test_the_official_clients_over_http(self):
        command = [FILECELL, "serve", "--send=links", "--http", "0", *self.flags]
        with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as run:
            try:
                url = run.stderr.readline().split()[-1].removesuffix("/mcp")
                self.assert_clients_work(ROOT / "tests/fixtures/scan.pdf", [url])
            finally:
                run.terminate()

    def assert_tool_works(self, name, content, answer):
        (self.root / "a\u0308").write_text(content)
        wasm = BUILT / f"{name}.wasm"
        call = [FILECELL, "call", name, "--tool", wasm, *self.flags]
        self.assert_prints([*call, "path=/workspace/\u00e4"], [answer])
        self.assert_prints([*call, "path=../x"], ["error[outside_workspace]"], status=1)
        self.assert_prints([FILECELL, "tool", "check", wasm], ["passed"])

    def test_a_tool_in_python(self):
        self.assert_tool_works("csv_shape", "a,b\n1,2\n3,4\n", '2 rows; columns: ["a", "b"]')

    def test_a_tool_in_javascript(self):
        self.assert_tool_works("json_keys", '{"a": 1, "b": 2}', '["a","b"]')


if __name__ == "__main__":
    unittest.main(verbosity=2)
