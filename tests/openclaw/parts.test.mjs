// The plugin's parts, from its tarball, with no gateway.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

const base = mkdtempSync(join(tmpdir(), "filecell-"));
after(() => rmSync(base, { recursive: true }));
execFileSync("tar", ["-xzf", process.env.FILECELL_PLUGIN, "-C", base]);
const load = (name) => import(join(base, "package/dist", `${name}.js`));
const [{ Chats, folderName }, { warnings }, { Sender }, { guardMessageTool }] = await Promise.all(
  ["chats", "check", "sender", "guard"].map(load),
);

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

test("the check follows deny lists, allow lists and profiles", () => {
  const named = (tools) =>
    warnings({ tools }).flatMap((line) => /deny: \["(.*)"\]/.exec(line)?.[1] ?? []);
  assert.ok(["read", "pdf", "view_image", "exec"].every((name) => named({}).includes(name)));
  assert.deepEqual(named({ deny: ["group:fs", "group:runtime", "terminal", "pdf", "view_*"] }), []);
  assert.deepEqual(named({ allow: ["filecell", "pdf"] }), ["pdf"]);
  assert.deepEqual(named({ profile: "messaging", alsoAllow: ["exec"] }), ["exec"]);
  assert.match(warnings({}).join("\n"), /allowConversationAccess.*dmScope/s);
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

test("the message tool is blocked only for a local file", () => {
  const isBlocked = (params) => guardMessageTool(params, new Sender("/state"))?.block === true;
  assert.ok(!isBlocked({ message: "On social media: post daily", buttons: [{ url: "tg://a" }] }));
  assert.ok(isBlocked({ message: "Here:\n media: .env" }));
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
