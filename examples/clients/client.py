"""Lists filecell's tools and calls them, with the official Python client.

    FILECELL_TOKEN=... python client.py REVISION FILE http://127.0.0.1:8787
    python client.py REVISION FILE filecell serve --send links --workspace DIR

REVISION is "legacy" (a 2025 revision) or 2026-07-28. Over HTTP, FILE is uploaded first; over stdio
it is a path in the workspace.
"""

import asyncio
import base64
import json
import os
import sys
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client


async def use(client: Client, path: str) -> None:
    print("revision:", client.protocol_version)
    print("tools:", *(tool.name for tool in (await client.list_tools()).tools))
    for name, arguments in (
        ("list_files", {"path": path}),
        ("read", {"path": path}),
        ("search", {"path": path, "pattern": "."}),
        ("attach_file", {"path": path}),
        ("read", {"path": "invented.pdf"}),
    ):
        for block in (await client.call_tool(name, arguments)).content:
            if isinstance(block, types.TextContent):
                print(f"{name}: {json.dumps(block.text, ensure_ascii=False)}")
            elif isinstance(block, types.ImageContent):
                print(f"{name}: {block.mime_type}")
            elif isinstance(block, types.ResourceLink):
                content = (await client.read_resource(block.uri)).contents[0]
                if isinstance(content, types.BlobResourceContents):
                    print("fetched bytes:", len(base64.b64decode(content.blob)))


async def main(revision: str, file: str, server: str, *args: str) -> None:
    if not server.startswith(("http:", "https:")):
        command = StdioServerParameters(command=server, args=list(args))
        async with Client(command, mode=revision) as client:
            return await use(client, file)
    headers = {"Authorization": f"Bearer {os.environ['FILECELL_TOKEN']}"}
    content = await asyncio.to_thread(Path(file).read_bytes)
    async with httpx2.AsyncClient(headers=headers, timeout=120) as http:
        name = {"name": Path(file).name}
        upload = await http.post(f"{server}/ingest", params=name, content=content)
        transport = streamable_http_client(f"{server}/mcp", http_client=http)
        async with Client(transport, mode=revision) as client:
            await use(client, upload.raise_for_status().json()["path"])


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
