import asyncio
import gc
import hashlib
import io
import itertools
import pickle
import re
import subprocess
import sys
import textwrap
import threading
import weakref
from pathlib import Path

import filecell
import pytest

PDF = Path("fixtures/form.pdf")


def test_a_file_comes_in_is_read_and_goes_out_with_nothing_compiled(scratch):
    sent = []
    with filecell.Host(state=scratch.state, on_attachment=sent.append) as host:
        workspace = host.workspace(scratch.root, name="acme")
        upload = workspace.ingest("chat-7", "Ma\u0308rz.pdf", PDF.read_bytes())
        assert upload.hint == "[media attached: uploads/M\u00e4rz.pdf]"
        assert "page 1" in workspace.call("chat-7", "read", {"path": upload.path}).text.lower()
        [receipt] = workspace.call("chat-7", "attach_file", {"path": upload.path}).attachments
    assert (receipt.status, receipt.sha256) == ("delivered", upload.sha256)
    [file] = sent
    assert (file.data, file.caller, file.workspace) == (PDF.read_bytes(), "chat-7", "acme")
    assert scratch.outcomes() == ["ok"] * 3
    assert not list(scratch.cache.rglob("*.cwasm"))


def test_every_kind_of_source_gives_the_same_file(scratch):
    data = bytes(range(256)) * 10_000
    path = scratch.base / "source"
    path.write_bytes(data)

    def sources():
        return [data, bytearray(data), path, io.BytesIO(data), [data[:5], b"", data[5:]]]

    async def generate():
        yield data

    async def ingest_all(workspace):
        reader = asyncio.StreamReader()
        reader.feed_data(data)
        reader.feed_eof()
        return [await workspace.aingest("c", "a", s) for s in [*sources(), generate(), reader]]

    with filecell.Host(state=scratch.state) as host:
        workspace = host.workspace(scratch.root)
        uploads = [workspace.ingest("c", "a", source) for source in sources()]
        uploads += asyncio.run(ingest_all(workspace))
    assert {upload.sha256 for upload in uploads} == {hashlib.sha256(data).hexdigest()}


def test_a_source_that_fails_or_never_ends_leaves_no_file(scratch):
    def broken():
        yield b"half"
        raise ConnectionResetError

    with filecell.Host(state=scratch.state, limits={"ingest": "1MiB"}) as host:
        workspace = host.workspace(scratch.root)
        for source, error in [
            (broken(), ConnectionResetError),
            (scratch.base / "absent", FileNotFoundError),
            (str(PDF), TypeError),
            (io.StringIO("text"), TypeError),
            (itertools.repeat(b"x" * 65536), filecell.ToolError),
        ]:
            with pytest.raises(error):
                workspace.ingest("c", "a", source)
    assert scratch.files() == []
    # The host may notice first that the source has gone, or that it was cancelled.
    *stopped, last = sorted(scratch.outcomes(), key="too_large".__eq__)
    assert len(stopped) == 4 and set(stopped) <= {"cancelled", "unavailable"}
    assert last == "too_large"


def test_errors_are_typed(scratch):
    with pytest.raises(filecell.HostError, match="tiem"):
        filecell.Host(limits={"tiem": "1s"})
    with filecell.Host(state=scratch.state) as host:
        with pytest.raises(filecell.HostError, match="cannot open the workspace"):
            host.workspace(scratch.base / "absent")
        workspace = host.workspace(scratch.root, offer=["read"])
        assert [tool.name for tool in workspace.tools()] == ["read"]
        with pytest.raises(filecell.ToolError) as caught:
            workspace.call("c", "read", {"path": "absent"})
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.code, error.retryable, error.tool) == ("not_found", False, "read")
        assert str(error).startswith("error[not_found]")
        with pytest.raises(filecell.ToolError, match="invalid_arguments"):
            workspace.call("\ud800", "read", {"path": "\ud800"})
    with pytest.raises(filecell.HostError, match="closed"):
        workspace.call("c", "read", {})
    with pytest.raises(filecell.HostError, match="closed"):
        workspace.ingest("c", "a", b"x")


def test_a_configuration_names_workspaces(scratch):
    config = scratch.base / "filecell.toml"
    config.write_text('state = "state"\n[workspaces.acme]\npath = "files"\noffer = ["search"]\n')
    with filecell.Host(config=config) as host:
        workspace = host.workspace("acme")
        assert (workspace.name, [tool.name for tool in workspace.tools()]) == ("acme", ["search"])


@pytest.mark.parametrize(
    ("raised", "retryable"),
    [(RuntimeError("secret"), False), (filecell.DeliveryError("it is busy", retryable=True), True)],
)
def test_a_callback_that_raises_is_delivery_failed(scratch, caplog, raised, retryable):
    def send(_):
        raise raised

    (scratch.root / "a").write_text("x")
    host = filecell.Host(state=scratch.state, on_attachment=send)
    with host, pytest.raises(filecell.ToolError) as caught:
        host.workspace(scratch.root).call("c", "attach_file", {"path": "a"})
    assert (caught.value.code, caught.value.retryable) == ("delivery_failed", retryable)
    assert "secret" not in caught.value.message
    assert "busy" in caught.value.message if retryable else "secret" in caplog.text


def test_an_async_callback_runs_on_the_callers_loop_and_close_waits_for_it(scratch):
    (scratch.root / "a").write_text("x")

    async def main():
        loop, entered, release = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()

        async def send(_):
            assert asyncio.get_running_loop() is loop
            entered.set()
            await release.wait()
            return "queued"

        host = filecell.Host(state=scratch.state, on_attachment=send)
        workspace = host.workspace(scratch.root)
        call = asyncio.create_task(workspace.acall("c", "attach_file", {"path": "a"}))
        await entered.wait()
        closing = asyncio.create_task(host.aclose())
        assert not (await asyncio.wait([closing], timeout=0.1))[0]
        release.set()
        await closing
        return await call

    assert asyncio.run(main()).attachments[0].status == "queued"


def test_a_spinning_tool_holds_neither_the_loop_nor_the_gil_and_can_be_cancelled(scratch):
    async def main(workspace):
        spinning = asyncio.create_task(workspace.acall("c", "hostile", {"mode": "spin"}))
        await asyncio.sleep(0)
        await workspace.acall("c", "list_files", {})
        spinning.cancel()
        with pytest.raises(asyncio.CancelledError):
            await spinning

    tool = filecell.Component("hostile.wasm", limits={"time": "1h"})
    with filecell.Host(state=scratch.state, tools=[tool]) as host:
        asyncio.run(main(host.workspace(scratch.root)))
    assert scratch.outcomes() == ["ok", "cancelled"]


def test_close_ends_an_upload_that_has_stalled(scratch):
    host = filecell.Host(state=scratch.state)

    def stalled():
        yield b"half"
        closing = threading.Thread(target=host.close)
        closing.start()
        closing.join()
        yield b"too late"

    with pytest.raises(filecell.ToolError, match="broke off"):
        host.workspace(scratch.root).ingest("c", "a", stalled())
    assert scratch.files() == []


def test_an_async_upload_does_not_wait_for_a_stalled_source_once_the_host_is_closed(scratch):
    async def main():
        host = filecell.Host(state=scratch.state)

        async def stalled():
            yield b"half"
            await host.aclose()
            await asyncio.Event().wait()

        await host.workspace(scratch.root).aingest("c", "a", stalled())

    with pytest.raises(filecell.ToolError, match="broke off"):
        asyncio.run(asyncio.wait_for(main(), 60))


def test_a_host_whose_callback_refers_to_it_is_collected(scratch):
    class Gateway:
        def __init__(self):
            self.host = filecell.Host(state=scratch.state, on_attachment=self.send)

        def send(self, _):
            pass

    reference = weakref.ref(Gateway())
    gc.collect()
    assert reference() is None


def run_script(scratch, script):
    start = f"""
        import faulthandler, os, signal, sys, threading, filecell
        def open_workspace(**options):
            host = filecell.Host(state={str(scratch.state)!r}, **options)
            return host.workspace({str(scratch.root)!r})
    """
    program = textwrap.dedent(start) + textwrap.dedent(script)
    return subprocess.run(
        [sys.executable, "-W", "ignore", "-c", program],
        check=False,
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_traps_and_faulthandler_leave_each_other_alone(scratch):
    ran = run_script(
        scratch,
        """
        workspace = open_workspace(tools=["hostile.wasm"])
        for switch in [faulthandler.enable, faulthandler.disable, faulthandler.enable]:
            switch()
            for mode in ["panic", "recurse", "stray"]:
                try:
                    workspace.call("c", "hostile", {"mode": mode})
                except filecell.ToolError as error:
                    print(error.code, flush=True)
        print("a real fault", file=sys.stderr, flush=True)
        faulthandler._sigsegv()
        """,
    )
    assert len(ran.stdout.split()) == 9, ran.stderr
    before, after = ran.stderr.split("a real fault")
    assert "Fatal Python error" not in before
    assert "Fatal Python error: Segmentation fault" in after


def test_a_forked_child_is_told_so_and_can_make_its_own_host(scratch):
    ran = run_script(
        scratch,
        """
        workspace = open_workspace(tools=["hostile.wasm"])
        workspace.call("parent", "list_files", {})
        if os.fork() == 0:
            try:
                workspace.call("child", "list_files", {})
            except filecell.HostError as error:
                print(error)
            grants = {"probe": ["attach", "write", "move", "delete", "undo"]}
            open_workspace(tools=["probe.wasm"], grants=grants).call("child", "list_files", {})
            sys.exit()
        assert os.wait()[1] == 0
        workspace.call("parent", "list_files", {})
        """,
    )
    assert ran.returncode == 0, ran.stderr
    assert "make a new host in the child" in ran.stdout
    callers = sorted(record["caller"] for record in scratch.records())
    assert callers == ["child", "parent", "parent"]


def test_ctrl_c_cancels_a_blocking_call_and_an_open_host_is_closed_at_exit(scratch):
    ran = run_script(
        scratch,
        """
        workspace = open_workspace(tools=["hostile.wasm"], limits={"time": "1h"})
        # A shell starts a background job with the signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        workspace.call("c", "hostile", {"mode": "spin"})
        """,
    )
    assert "KeyboardInterrupt" in ran.stderr
    assert scratch.outcomes() == ["cancelled"]


def test_exit_waits_for_a_callback_that_outlasted_its_call(scratch):
    (scratch.root / "a").write_text("x")
    ran = run_script(
        scratch,
        """
        def send(_):
            threading.main_thread().join()
            print("sent late")
        try:
            workspace = open_workspace(on_attachment=send, limits={"time": "1s"})
            workspace.call("c", "attach_file", {"path": "a"})
        except filecell.ToolError as error:
            print(error.code)
        """,
    )
    assert (ran.returncode, ran.stdout) == (0, "delivery_failed\nsent late\n"), ran.stderr


def test_a_mounted_file_is_attached_and_the_outbox_is_drained(scratch):
    with filecell.Host(state=scratch.state, mounts={"kb": PDF.parent}) as host:
        workspace = host.workspace(scratch.root)
        for target in ("t", "u"):
            workspace.call("chat-7", "attach_file", {"path": "kb/form.pdf", "target": target})
        first, second = workspace.list_outbox().entries
        assert (first.caller, first.target, first.name) == ("chat-7", "t", "form.pdf")
        assert workspace.fetch_attachment("gateway", first.id) == PDF.read_bytes()
        workspace.acknowledge_attachment("gateway", first.id)
        with pytest.raises(filecell.ToolError, match="not_found"):
            workspace.acknowledge_attachment("gateway", first.id)

        async def drain():
            assert (await workspace.alist_outbox()).entries == [second]
            assert await workspace.afetch_attachment("gateway", second.id) == PDF.read_bytes()
            await workspace.aacknowledge_attachment("gateway", second.id)

        asyncio.run(drain())
        assert workspace.list_outbox() == filecell.OutboxPage([], None)


def test_every_built_in_tool_succeeds(scratch, every_tool):
    with filecell.Host(state=scratch.state, allow_write=True, allow_manage=True) as host:
        workspace = host.workspace(scratch.root)
        for call in every_tool:
            assert re.search(call["answer"], workspace.call("c", call["tool"], call["args"]).text)
