// The installed plugin, in real OpenClaw. The tests share one gateway, and run in order.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Gateway, last, longFile, readToEnd, userText } from "./gateway.mjs";

const { FILECELL_INSTALLED, FILECELL_PLUGIN } = process.env;
const fixture = (name) => readFileSync(join(FILECELL_INSTALLED, "fixtures", name));
const filesIn = (sent) => sent.flatMap((message) => message.file ?? []);
const hintIn = (request) => [...userText(request).matchAll(/attached: (uploads\/.*)\]/g)].at(-1)[1];

const gateway = new Gateway();
const turn = (...args) => gateway.fakes.turn(...args);
const state = join(gateway.home, ".openclaw/filecell/state");
/** What OpenClaw's own hint calls the first chat's PDF. */
let gatewayPath;

before(async () => {
  await gateway.configure({
    session: { dmScope: "per-channel-peer" },
    plugins: {
      allow: ["telegram", "document-extract", "censor"],
      load: { paths: [join(import.meta.dirname, "censor")] },
      slots: { memory: "none" },
    },
  });
  gateway.install(FILECELL_PLUGIN);
  const config = {
    allowTools: ["bash"],
    allowWrite: true,
    allowManage: true,
    limits: { ingest: "1MiB" },
    tools: [join(FILECELL_INSTALLED, "hostile.wasm")],
  };
  const entry = { enabled: true, hooks: { allowConversationAccess: true }, config };
  gateway.run("config", "set", "plugins.entries.filecell", JSON.stringify(entry));
  await gateway.start();
});
after(() => gateway.stop());

test("a PDF with a decomposed name comes in, is read and goes back", async () => {
  const document = { name: "Rechnung Ma\u0308rz (1).pdf", data: fixture("form.pdf") };
  const sent = await turn(111, { document }, function* (request) {
    const path = hintIn(request);
    assert.equal(path, "uploads/Rechnung M\u00e4rz (1).pdf");
    gatewayPath = /attached: (?!uploads)(\S+)/.exec(userText(request))[1];
    assert.match(last("tool", yield ["filecell_read", { path }]), /page 1.*First name/is);
    assert.match(last("tool", yield ["filecell_attach_file", { path }]), /delivered/);
    return "Here it is.";
  });
  assert.deepEqual(filesIn(sent), [{ name: document.name.normalize(), data: document.data }]);
  assert.ok(sent.every(({ chat }) => chat === 111));
});

test("a photo comes in, is seen as a picture and goes back", async () => {
  const photo = fixture("sideways.jpg");
  const pictures = (request) => JSON.stringify(request).split('"type":"image_url"').length;
  const sent = await turn(111, { photo }, function* (request) {
    const path = hintIn(request);
    assert.equal(pictures(yield ["filecell_read", { path }]), pictures(request) + 1);
    yield ["filecell_attach_file", { path }];
    return "Here it is.";
  });
  assert.deepEqual(
    filesIn(sent).map((file) => file.data),
    [photo],
  );
});

test("the gateway's own hint works too, and arguments are taken leniently", () =>
  turn(111, {}, function* () {
    const call = ["filecell_read", { file_path: gatewayPath, limit: "5", pages: null }];
    assert.match(last("tool", yield call), /page 1/i);
    assert.match(last("tool", yield ["filecell_read", {}]), /error\[invalid_arguments\]/);
    assert.match(last("tool", yield ["filecell_read", { path: "uploads" }]), /filecell_list_files/);
    const other = ["filecell_tool", { tool: "hostile", arguments: { mode: "exit" } }];
    assert.match(last("tool", yield other), /error\[tool_crashed\]/);
    return "Done.";
  }));

test("every built-in tool succeeds", () =>
  turn(111, {}, function* () {
    const calls = JSON.parse(readFileSync(join(FILECELL_INSTALLED, "every_tool.json"), "utf8"));
    for (const { tool, args, answer } of calls) {
      assert.match(last("tool", yield [`filecell_${tool}`, args]), RegExp(answer));
    }
    return "Done.";
  }));

for (const [chat, script, words] of [
  [333, "Latin", "of a rather long file, with some more words"],
  [444, "Chinese", "这是一个很长的文件"],
]) {
  test(`5,000 lines in ${script} script reach the model whole`, () => {
    const { lines, data } = longFile(words);
    return turn(chat, { document: { name: `${script}.log`, data } }, function* (request) {
      assert.deepEqual(yield* readToEnd("filecell_read", hintIn(request)), lines);
      return "Read.";
    });
  });
}

test("an invented name or another target sends nothing", async () => {
  const sent = await turn(111, {}, function* () {
    const invented = yield ["filecell_attach_file", { path: "uploads/invoice-final.pdf" }];
    assert.match(last("tool", invented), /error\[not_found\]/);
    const elsewhere = yield ["filecell_attach_file", { path: gatewayPath, target: "222" }];
    assert.match(last("tool", elsewhere), /error\[delivery_failed\].*only to this chat/);
    return "There is no such file.";
  });
  assert.deepEqual(filesIn(sent), []);
});

test("a file that the channel refuses is not said to be delivered", () =>
  turn(111, { document: { name: "refused.txt", data: Buffer.from("x") } }, function* (request) {
    const answer = last("tool", yield ["filecell_attach_file", { path: hintIn(request) }]);
    assert.match(answer, /error\[delivery_failed\]/);
    return "It could not be sent.";
  }));

test("nor is one that another plugin cancels", async () => {
  const document = { name: "cancelled.txt", data: Buffer.from("x") };
  const sent = await turn(111, { document }, function* (request) {
    const answer = last("tool", yield ["filecell_attach_file", { path: hintIn(request) }]);
    assert.match(answer, /error\[delivery_failed\].*cancelled/);
    return "It could not be sent.";
  });
  assert.deepEqual(filesIn(sent), []);
});

test("a refused upload is told to the model", () =>
  turn(111, { document: { name: "big.bin", data: Buffer.alloc(2 << 20) } }, function* (request) {
    assert.match(
      JSON.stringify(request.messages),
      /big\.bin\\" was not stored.*error\[too_large\]/,
    );
    assert.doesNotMatch(last("tool", yield ["filecell_list_files", { path: "uploads" }]), /big/);
    return "It is too large.";
  }));

test("a second chat sees nothing of the first", () =>
  turn(222, {}, function* () {
    assert.doesNotMatch(last("tool", yield ["filecell_list_files", {}]), /uploads/);
    for (const path of ["uploads/Rechnung M\u00e4rz (1).pdf", gatewayPath, ".."]) {
      assert.match(
        last("tool", yield ["filecell_read", { path }]),
        /error\[(not_found|outside_workspace)\]/,
      );
    }
    return "Nothing is here.";
  }));

test("neither MEDIA: nor the message tool sends a local file", async () => {
  writeFileSync(join(gateway.workspace, ".env"), "TOKEN=secret\n");
  const sent = await turn(222, {}, function* () {
    const message = { action: "send", channel: "telegram", target: "222", media: ".env" };
    assert.match(
      last("tool", yield ["tool_call", { id: "message", args: message }]),
      /use filecell_attach_file/,
    );
    return `Here you are.\nMEDIA:.env\nMEDIA:${gatewayPath}`;
  });
  assert.deepEqual(filesIn(sent), []);
  assert.match(sent.at(-1).text, /A file in this reply was not sent/);
});

test("allowTools lets a tool through, and the gateway's log says so", () =>
  turn(222, {}, function* () {
    assert.match(last("tool", yield ["exec", { command: "echo let-$((1+1))" }]), /let-2/);
    assert.match(gateway.log, /filecell: allowTools lets bash through/);
    return "Done.";
  }));

test("the log tells each trip under its own chat", () => {
  const audit = (...args) =>
    execFileSync(join(FILECELL_INSTALLED, "filecell"), [
      "audit",
      ...args,
      "--state",
      state,
    ]).toString();
  audit("verify");
  const records = audit("show", "--json")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const trip = (chat) =>
    records
      .filter(({ caller, outcome }) => caller.endsWith(chat) && outcome !== "pending")
      // An upload is indexed in the background, so that record has no fixed place.
      .filter(({ tool }) => tool !== "index")
      .map(({ tool, outcome }) => `${tool} ${outcome}`);
  const roundTrip = ["ingest ok", "read ok", "attach_file ok"];
  assert.deepEqual(trip("111").slice(0, 6), [...roundTrip, ...roundTrip]);
  assert.equal(trip("222")[0], "list_files ok");
  assert.equal(new Set(records.map(({ caller, workspace }) => `${caller} ${workspace}`)).size, 4);
  assert.equal(new Set(records.map(({ workspace }) => workspace)).size, 4);
});
