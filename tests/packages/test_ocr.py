import os
import subprocess
import sys
from pathlib import Path

import filecell
import pytest

MODELS = os.environ.get("OCR_MODELS")


@pytest.mark.skipif(not MODELS, reason="needs OCR_MODELS")
def test_an_uploaded_scan_is_indexed_and_found(scratch):
    scan = Path("fixtures/scans/invoice.jpg").read_bytes()
    with filecell.Host(state=scratch.state) as host:
        host.workspace(scratch.root).ingest("chat-7", "photo.jpg", scan)
    flags = ["--workspace", scratch.root, "--state", scratch.state, "--ocr", MODELS]
    subprocess.run([Path(sys.executable).with_name("filecell"), "index", *flags], check=True)
    with filecell.Host(state=scratch.state, ocr=MODELS) as host:
        found = host.workspace(scratch.root).call("chat-7", "search", {"pattern": "RE-48213"})
    assert "uploads/photo.jpg:1:Invoice RE-48213" in found.text
    assert "recognised" in found.text


def test_a_wrong_folder_is_an_error(scratch):
    with pytest.raises(Exception, match="no detection"):
        filecell.Host(state=scratch.state, ocr=scratch.root)
