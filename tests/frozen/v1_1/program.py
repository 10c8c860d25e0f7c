"""A gateway on the first Python package. Run it in a copy of this folder."""

import asyncio
import hashlib
from pathlib import Path

import filecell
import filecell.langchain

sent: list[filecell.Attachment] = []


def send(file: filecell.Attachment) -> None:
    if file.target == "nowhere":
        raise filecell.DeliveryError("there is no such chat", retryable=True)
    sent.append(file)


def failure(workspace: filecell.Workspace, tool: str, **arguments: str) -> filecell.ToolError:
    try:
        workspace.call("chat-7", tool, arguments)
    except filecell.ToolError as error:
        return error
    raise AssertionError(f"{tool} succeeded")


def from_options() -> None:
    digest = hashlib.sha256(Path("planted.wasm").read_bytes()).hexdigest()
    Path("files").mkdir()
    with filecell.Host(
        state="own-state",
        cache="cache",
        allow_write=True,
        allow_manage=True,
        limits={"time": "60s", "queue": 8},
        deny=["*.pem"],
        deny_writing=["vendor/"],
        mounts={"handbook": "handbook"},
        tools=[filecell.Component(path="planted.wasm", sha256=digest, limits={"memory": "32MiB"})],
        grants={},
        on_attachment=send,
    ) as host:
        offer = ["read", "attach_file"]
        workspace = host.workspace("files", name="own", limits={"text": 2048}, offer=offer)
        tools = workspace.tools()
        assert [(tool.name, tool.effects) for tool in tools] == [
            ("read", []),
            ("attach_file", ["attach"]),
        ]
        assert tools[0].description and tools[0].schema["required"] == ["path"]
        assert [tool.name for tool in filecell.langchain.tools(workspace, "chat-7")] == offer

        upload = workspace.ingest("chat-7", "a.txt", b"line\n" * 1000)
        assert (upload.path, upload.bytes, upload.status) == ("uploads/a.txt", 5000, "created")
        assert upload.path in upload.hint
        reply = workspace.call("chat-7", "read", {"path": upload.path})
        assert reply.text.startswith("line\n") and reply.content[0]["type"] == "text"
        assert reply.next and "line" in workspace.call("chat-7", "read", reply.next).text

        [receipt] = workspace.call("chat-7", "attach_file", '{"path": "uploads/a.txt"}').attachments
        assert (receipt.status, receipt.id, receipt.bytes) == ("delivered", sent[0].id, 5000)
        assert (sent[0].name, sent[0].workspace, sent[0].caller) == ("a.txt", "own", "chat-7")
        assert len(sent[0].data) == 5000 and sent[0].media_type and sent[0].idempotency_key
        error = failure(workspace, "attach_file", path=upload.path, target="nowhere")
        assert (error.code, error.retryable, error.tool) == ("delivery_failed", True, "attach_file")
        assert "there is no such chat" in error.message
        assert failure(workspace, "read", path="a.pem").code == "denied"
    try:
        host.workspace("files")
    except filecell.HostError:
        return
    raise AssertionError("a closed host opened a workspace")


async def from_the_configuration() -> None:
    async with filecell.Host(config="filecell.toml") as host:
        workspace = host.workspace("tenant:acme")
        upload = await workspace.aingest("chat-7", "copy.txt", Path("handbook/rules.txt"))
        assert "Be kind." in (await workspace.acall("chat-7", "read", {"path": upload.path})).text
        page = await workspace.alist_outbox()
        assert page == workspace.list_outbox() and page.next is None
        [entry] = page.entries
        assert (entry.name, entry.caller, entry.status) == ("bill.txt", "chat-7", "queued")
        assert await workspace.afetch_attachment("sender", entry.id) == b"bill"
        assert workspace.fetch_attachment("sender", entry.id) == b"bill"
        await workspace.aacknowledge_attachment("sender", entry.id)
        assert workspace.list_outbox().entries == []


from_options()
asyncio.run(from_the_configuration())
print("every item works")
