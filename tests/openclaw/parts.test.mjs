// The plugin's parts, from its tarball, with no gateway.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";

const base = mkdtempSync(join(tmpdir(), "filecell-"));
after(() => rmSync(base, { recursive: true }));
execFileSync("tar", ["-xzf", process.env.FILECELL_PLUGIN, "-C", base]);
const load = (name) => import(join(base, "package/dist", `${name}.js`));
const [{ Chats }, { folderName }, { identify }, { Sender }, { blockReason }] = await Promise.all(
  ["chats", "names", "owners", "sender", "built_ins"].map(load),
);

function reasonFor(call, settings = {}) {
  return blockReason(
    { params: {}, ...call },
    { chat: "a", settings, sender: new Sender("/state") },
  );
}

test("a shared workspace has every chat's files, under the operator's settings", async (t) => {
  const settings = { shared: true, offer: ["read"], deny: ["*.pem"], limits: { text: "2KiB" } };
  const chats = new Chats(settings, base, () => {});
  t.after(() => chats.close());
  const { path } = await chats.workspace("a").ingest("a", "a.txt", Buffer.from("x\n".repeat(2000)));
  assert.ok((await chats.workspace("b").call("b", "read", { path })).next);
  assert.deepEqual(
    chats
      .workspace("b")
      .tools()
      .map(({ name }) => name),
    ["read"],
  );
  await assert.rejects(chats.workspace("b").ingest("b", "key.pem", Buffer.from("x")), {
    code: "denied",
  });
});

test("pages follow the model's context", async (t) => {
  const chats = new Chats({}, base, () => {});
  t.after(() => chats.close());
  const { path } = await chats
    .workspace("a")
    .ingest("a", "a.txt", Buffer.from("x\n".repeat(50_000)));
  for (const [tokens, limit] of [
    [8_000, 3_600],
    [64_000, 12_000],
    [128_000, 24_000],
    [1e6, 48_000],
  ]) {
    chats.noteContext("a", tokens);
    const [{ text }] = (await chats.workspace("a").call("a", "read", { path })).content;
    assert.ok(text.length > limit - 2000 && text.length < limit, `${tokens}: ${text.length}`);
  }
});

test("chats whose keys look alike get different folders, and none leaves the root", () => {
  assert.notEqual(folderName("a:b"), folderName("a/b"));
  assert.match(folderName(`../../${"x".repeat(500)}`), /^[\w-]{1,120}$/);
});

test("a chat's folder is bounded", async (t) => {
  const chats = new Chats({ root: join(base, "bounded") }, base, () => {});
  t.after(() => chats.close());
  const { path } = await chats.workspace("a").ingest("a", "a.txt", Buffer.from("x"));
  truncateSync(join(base, "bounded", folderName("a"), path), 2 ** 30);
  await setTimeout(100);
  await assert.rejects(chats.workspace("a").ingest("a", "b.txt", Buffer.from("x")), {
    code: "too_large",
  });
});

test("a main session serves its first sender, on every channel that is linked", () => {
  const config = { session: { identityLinks: { ann: ["telegram:1", "discord:9"] } } };
  const isServed = (channel, id, chat = "agent:x:main") =>
    !new Chats({}, base, () => {}).owners.refusal(chat, identify(config, channel, "default", id));
  assert.ok(isServed("webchat") && isServed("telegram", "1") && isServed("discord", "9"));
  assert.ok(isServed("webchat"), "a turn with no sender, while nobody else has written");
  assert.ok(!isServed("discord", "1") && !isServed("webchat") && isServed("telegram", "1"));
  assert.ok(isServed("telegram", "2", "agent:x:telegram:group:5"));
});

test("a blocked tool's reason names only tools that are offered", () => {
  assert.match(reasonFor({ toolName: "edit" }, { allowWrite: true }), /use filecell_edit_file/);
  assert.match(reasonFor({ toolName: "edit" }), /does not offer/);
  assert.match(reasonFor({ toolName: "bash" }, { offer: ["read"] }), /use filecell_read\.$/);
  assert.equal(reasonFor({ toolName: "exec", toolKind: "code_mode_exec" }), undefined);
});

test("a reminder passes, but not a job for another chat or a command", () => {
  const isBlocked = (job) => reasonFor({ toolName: "cron", params: { job } }) !== undefined;
  const payload = { kind: "agentTurn", message: "Remind me of the command" };
  assert.ok(!isBlocked({ payload, sessionTarget: "current", schedule: { kind: "at" } }));
  assert.ok(isBlocked({ payload, sessionTarget: "session:b" }));
  assert.ok(isBlocked({ payload: { kind: "command", argv: ["cat", "a"] } }));
});

test("only web addresses and what the gateway's tools made get past the guard", () => {
  const sender = new Sender("/state");
  for (const source of ["https://example.com/a.png", "/state/media/tool-image-generation/a.png"]) {
    assert.ok(sender.allows(source), source);
  }
  for (const source of [
    ".env",
    "file:///state/.env",
    "media://inbound/a.png",
    "/state/media/inbound/a.png",
    "/state/media/tool-x/../../openclaw.json",
  ]) {
    assert.ok(!sender.allows(source), source);
  }
});

test("the message tool is blocked only for a local file or another chat's messages", () => {
  const isBlocked = (params) => reasonFor({ toolName: "message", params }) !== undefined;
  assert.ok(!isBlocked({ message: "On social media: post daily", buttons: [{ url: "tg://a" }] }));
  assert.ok(isBlocked({ message: "Here:\n media: .env" }));
  assert.ok(isBlocked({ action: "read", target: "b" }) && !isBlocked({ action: "read", to: "a" }));
  assert.ok(isBlocked({ attachments: [{ url: ".env" }] }));
});

test("with no route, a file is queued and goes with that chat's reply, once", async (t) => {
  const sender = new Sender(base);
  const chats = new Chats({}, base, (file) => sender.send(file));
  t.after(() => chats.close());
  const { path } = await chats.workspace("a").ingest("a", "b.txt", Buffer.from("x"));
  const { attachments } = await chats.workspace("a").call("a", "attach_file", { path });
  assert.equal(attachments[0].status, "queued");
  assert.deepEqual(sender.addQueued("b", {}), {});
  assert.equal(readFileSync(sender.addQueued("a", {}).mediaUrl, "utf8"), "x");
  assert.deepEqual(sender.addQueued("a", {}), {});
});
