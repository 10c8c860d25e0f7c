// A gateway on the first Node package. Run it in a copy of this folder.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { DeliveryError, Host, ToolError, textOf, Workspace } from "filecell";
import { tools } from "filecell/ai";

async function fromOptions() {
  const sent = [];
  mkdirSync("files");
  const host = await Host.create({
    state: "own-state",
    cache: "cache",
    allowWrite: true,
    allowManage: true,
    limits: { time: "60s", queue: 8 },
    deny: ["*.pem"],
    denyWriting: ["vendor/"],
    mounts: { handbook: "handbook" },
    tools: [{ path: "planted.wasm", limits: { memory: "32MiB" } }],
    grants: {},
    onAttachment: (file) => {
      if (file.target === "nowhere") throw new DeliveryError("no such chat", { retryable: true });
      sent.push(file);
    },
  });
  const offer = ["read", "attach_file"];
  const workspace = host.workspace("files", { name: "own", limits: { text: 2048 }, offer });
  assert(workspace instanceof Workspace && workspace.name === "own");
  assert.deepEqual(workspace.tools()[0].schema.required, ["path"]);
  assert.deepEqual(Object.keys(tools(workspace, "chat-7", { pictures: true })), offer);

  const { signal } = new AbortController();
  const { path, hint } = await workspace.ingest("chat-7", "a.txt", Buffer.alloc(5000, "line\n"));
  assert(path === "uploads/a.txt" && hint.includes(path));
  const reply = await workspace.call("chat-7", "read", { path }, { signal });
  assert.match(textOf(await workspace.call("chat-7", "read", reply.next)), /^line\n/);

  const [receipt] = (await workspace.call("chat-7", "attach_file", { path })).attachments;
  assert.deepEqual([receipt.status, receipt.id], ["delivered", sent[0].id]);
  assert.deepEqual([sent[0].name, sent[0].caller, sent[0].data.length], ["a.txt", "chat-7", 5000]);
  assert(sent[0].mediaType && sent[0].idempotencyKey && sent[0].sha256);
  const refused = workspace.call("chat-7", "attach_file", { path, target: "nowhere" });
  await assert.rejects(refused, ToolError);
  await assert.rejects(refused, { code: "delivery_failed", retryable: true, tool: "attach_file" });
  await assert.rejects(workspace.call("chat-7", "read", { path: "a.pem" }), { code: "denied" });
  await host.close();
}

async function fromTheConfiguration() {
  const host = Host.createSync({ config: "filecell.toml" });
  const workspace = host.workspace("tenant:acme");
  const { path } = await workspace.ingest("chat-7", "copy.txt", { path: "handbook/rules.txt" });
  assert.match(textOf(await workspace.call("chat-7", "read", { path })), /Be kind/);
  const [entry] = (await workspace.listOutbox()).entries;
  assert.deepEqual([entry.name, entry.caller, entry.status], ["bill.txt", "chat-7", "queued"]);
  assert.equal(String(await workspace.fetchAttachment("sender", entry.id)), "bill");
  await workspace.acknowledgeAttachment("sender", entry.id);
  assert.deepEqual((await workspace.listOutbox()).entries, []);
  await host.close();
}

await fromOptions();
await fromTheConfiguration();
console.log("every item works");
