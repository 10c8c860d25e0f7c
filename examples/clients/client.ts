// Lists filecell's tools and calls them, with the official TypeScript client.
//
//   FILECELL_TOKEN=... node client.js REVISION FILE http://127.0.0.1:8787
//   node client.js REVISION FILE filecell serve --send links --workspace DIR
//
// REVISION is "legacy" (a 2025 revision) or 2026-07-28. Over HTTP, FILE is uploaded first; over
// stdio it is a path in the workspace.

import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const headers = { Authorization: `Bearer ${process.env.FILECELL_TOKEN}` };

async function upload(server: string, file: string): Promise<string> {
  const url = `${server}/ingest?${new URLSearchParams({ name: basename(file) })}`;
  const body = new Uint8Array(await readFile(file));
  const response = await fetch(url, { method: "POST", headers, body });
  if (!response.ok) throw new Error(await response.text());
  return ((await response.json()) as { path: string }).path;
}

async function main(revision: string, file: string, server: string, args: string[]): Promise<void> {
  const overHttp = /^https?:/.test(server);
  const path = overHttp ? await upload(server, file) : file;
  const mode = revision === "legacy" ? revision : { pin: revision };
  const client = new Client({ name: "example", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(
    overHttp
      ? new StreamableHTTPClientTransport(new URL(`${server}/mcp`), { requestInit: { headers } })
      : new StdioClientTransport({ command: server, args }),
  );
  console.log("revision:", client.getNegotiatedProtocolVersion());
  console.log("tools:", (await client.listTools()).tools.map((tool) => tool.name).join(" "));
  const calls: [string, Record<string, string>][] = [
    ["list_files", { path }],
    ["read", { path }],
    ["search", { path, pattern: "." }],
    ["attach_file", { path }],
    ["read", { path: "invented.pdf" }],
  ];
  for (const [name, given] of calls) {
    const result = await client.callTool({ name, arguments: given });
    for (const block of result.content) {
      if (block.type === "text") console.log(`${name}: ${JSON.stringify(block.text)}`);
      if (block.type === "image") console.log(`${name}: ${block.mimeType}`);
      if (block.type === "resource_link") {
        const [content] = (await client.readResource({ uri: block.uri })).contents;
        if (content && "blob" in content) console.log("fetched bytes:", atob(content.blob).length);
      }
    }
  }
  await client.close();
}

const [revision, file, server, ...args] = process.argv.slice(2);
if (!revision || !file || !server) throw new Error("usage: client.js REVISION FILE URL|COMMAND...");
await main(revision, file, server, args);
