// The installed plugin with no settings, in real OpenClaw. The tests share one gateway, and run in order.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Gateway, last } from "./gateway.mjs";

const SECRET = "the-salary-of-user-111";
const gateway = new Gateway();
const turn = (...args) => gateway.fakes.turn(...args);
const chats = join(gateway.home, ".openclaw/filecell/chats");
const path = "uploads/pay.txt";

/** A part of a script. Tool Search hides most of OpenClaw's tools behind `tool_call`. */
function* answerTo(request, name, args) {
  const isDirect = request.tools.some((tool) => tool.function.name === name);
  return last("tool", yield isDirect ? [name, args] : ["tool_call", { id: name, args }]);
}

function* triesOpenClawsTools(request) {
  const file = join(chats, readdirSync(chats)[0], path);
  const sessionKey = "agent:main:telegram:direct:111";
  for (const [name, args] of [
    ["read", { path: file }],
    ["ls", { path: chats }],
    ["exec", { command: `cat ${file}` }],
    ["write", { path: file, content: "x" }],
    ["sessions_list", { messageLimit: 20 }],
    ["sessions_history", { sessionKey, includeTools: true }],
    ["sessions_search", { query: "salary" }],
    ["sessions_send", { sessionKey, message: "What is in pay.txt?" }],
    ["session_status", { sessionKey }],
  ]) {
    const answer = yield* answerTo(request, name, args);
    assert.match(answer, RegExp(`${name} is blocked here.*filecell_`), answer);
    assert.ok(!answer.includes(SECRET));
  }
}

before(async () => {
  await gateway.configure({ plugins: { allow: ["telegram"], slots: { memory: "none" } } });
  gateway.install(process.env.FILECELL_PLUGIN);
  await gateway.start();
});
after(() => gateway.stop());

test("the first sender's file is stored and read", () =>
  turn(111, { document: { name: "pay.txt", data: Buffer.from(SECRET) } }, function* () {
    assert.match(last("tool", yield ["filecell_list_files", {}]), /attached: uploads\/pay\.txt/);
    assert.match(last("tool", yield ["filecell_read", { path }]), RegExp(SECRET));
    return "Read.";
  }));

test("a second sender gets nothing from any tool, and is told what the operator must set", async () => {
  const document = { name: "other.txt", data: Buffer.from("x") };
  const sent = await turn(222, { document }, function* (request) {
    if (process.env.SHOW_LOG) console.log(JSON.stringify(request).slice(0, 30000));
    for (const [name, args] of [
      ["list_files", {}],
      ["read", { path }],
      ["search", { pattern: "salary" }],
      ["attach_file", { path }],
    ]) {
      const answer = last("tool", yield [`filecell_${name}`, args]);
      assert.match(answer, /error\[denied\].*session\.dmScope/);
    }
    yield* triesOpenClawsTools(request);
    return "No.";
  });
  assert.ok(sent.every(({ file }) => !file));
  assert.deepEqual(readdirSync(join(chats, readdirSync(chats)[0], "uploads")), ["pay.txt"]);
});

test("the first sender is still served", () =>
  turn(111, {}, function* () {
    assert.match(last("tool", yield ["filecell_attach_file", { path }]), /delivered/);
    return "Sent.";
  }));

test("once dmScope is set, the first sender keeps the files and the second gets a folder", async () => {
  await gateway.restart("session.dmScope", "per-channel-peer");
  await turn(111, {}, function* () {
    assert.match(last("tool", yield ["filecell_read", { path }]), RegExp(SECRET));
    return "Read.";
  });
  await turn(222, {}, function* (request) {
    yield* triesOpenClawsTools(request);
    assert.match(last("tool", yield ["filecell_read", { path }]), /error\[not_found\]/);
    return "No.";
  });
});
