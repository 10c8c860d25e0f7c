import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createReadStream, readFileSync } from "node:fs";
import { PassThrough } from "node:stream";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { DeliveryError, Host, ToolError, textOf } from "filecell";
import { ALL_TOOLS, EVERY_TOOL, open } from "./scratch.mjs";

const PDF = "fixtures/form.pdf";
const HOSTILE = { path: "hostile.wasm", limits: { time: "1h" } };

async function* stalled() {
  yield Buffer.from("half");
  await new Promise(() => {});
}

test("a file comes in, is read and goes out, with nothing compiled", async (t) => {
  const sent = [];
  const { workspace, files, outcomes } = await open(t, { onAttachment: (file) => sent.push(file) });
  const { path, hint, sha256 } = await workspace.ingest("chat-7", "Ma\u0308rz.pdf", { path: PDF });
  assert.equal(hint, "[media attached: uploads/M\u00e4rz.pdf]");
  assert.match(textOf(await workspace.call("chat-7", "read", { path })), /page 1/i);
  const [receipt] = (await workspace.call("chat-7", "attach_file", { path })).attachments;
  assert.deepEqual([receipt.status, receipt.sha256], ["delivered", sha256]);
  assert.deepEqual(
    sent.map((file) => [file.data, file.mediaType, file.caller, file.workspace]),
    [[readFileSync(PDF), "application/pdf", "chat-7", "acme"]],
  );
  assert.deepEqual(outcomes(), ["ok", "ok", "ok"]);
  assert.deepEqual(files(".cwasm"), []);
});

test("every kind of source gives the same file", async (t) => {
  const { workspace, root } = await open(t);
  const data = readFileSync(PDF);
  const blob = new Blob([data]);
  const bytes = [data, await blob.arrayBuffer(), blob];
  for (const source of [...bytes, blob.stream(), createReadStream(PDF, { highWaterMark: 100 })]) {
    assert.equal((await workspace.ingest("c", "a", source)).path, "uploads/a");
  }
  assert.deepEqual(readFileSync(`${root}/uploads/a`), data);
});

test("a source that fails, stalls or never ends leaves no file", async (t) => {
  const { host, workspace, files, outcomes } = await open(t, { limits: { ingest: "1MiB" } });
  async function* broken() {
    yield Buffer.from("half");
    throw new RangeError("reset");
  }
  async function* endless() {
    for (;;) yield Buffer.alloc(65536);
  }
  const ingest = (source, options) => workspace.ingest("c", "a.bin", source, options);
  await assert.rejects(ingest(broken()), RangeError);
  await assert.rejects(ingest({ path: "absent" }), { code: "ENOENT" });
  await assert.rejects(ingest(PDF), TypeError);
  await assert.rejects(ingest(createReadStream(PDF, "utf8")), TypeError);
  await assert.rejects(ingest(endless()), { code: "too_large" });
  const controller = new AbortController();
  const download = new PassThrough();
  const aborted = ingest(download, { signal: controller.signal });
  controller.abort();
  await assert.rejects(aborted, { name: "AbortError" });
  assert.ok(download.destroyed);
  await Promise.all([assert.rejects(ingest(stalled()), /broke off/), host.close()]);
  assert.deepEqual(files(".bin"), []);
  assert.deepEqual(outcomes().sort(), [...Array(5).fill("cancelled"), "too_large", "unavailable"]);
});

test("errors are typed", async (t) => {
  await assert.rejects(Host.create({ alowWrite: true }), /alowWrite/);
  assert.throws(() => Host.createSync({ limits: { time: "soon" } }), /not a duration/);
  const { host, workspace, root } = await open(t);
  assert.throws(() => host.workspace(`${root}/absent`), /cannot open the workspace/);
  assert.equal(host.workspace(root, { offer: ["read"] }).tools().length, 1);
  const error = await workspace.call("c", "read", { path: "absent" }).catch((error) => error);
  assert.ok(error instanceof ToolError);
  assert.deepEqual([error.code, error.retryable, error.tool], ["not_found", false, "read"]);
  await assert.rejects(workspace.call("c", "read", { path: "\ud800" }), /invalid_arguments/);
  await host.close();
  await assert.rejects(workspace.call("c", "read", {}), /closed/);
  await assert.rejects(workspace.ingest("c", "a", Buffer.from("x")), /closed/);
});

test("a callback that throws is delivery_failed", async (t) => {
  const logged = t.mock.method(console, "error", () => {});
  const errors = [new Error("secret"), new DeliveryError("it is busy", { retryable: true })];
  const { workspace } = await open(t, { onAttachment: () => Promise.reject(errors.shift()) });
  const { path } = await workspace.ingest("c", "a", Buffer.from("x"));
  const attach = () => workspace.call("c", "attach_file", { path });
  const code = "delivery_failed";
  await assert.rejects(attach(), { code, retryable: false, message: /^(?!.*secret)/s });
  assert.equal(logged.mock.calls[0].arguments[1].message, "secret");
  await assert.rejects(attach(), { code, retryable: true, message: /it is busy/ });
});

test("close waits for the work that was started", async (t) => {
  const onAttachment = () => setTimeout(100, "queued");
  const { host, workspace, outcomes } = await open(t, { onAttachment });
  const { path } = await workspace.ingest("c", "a", Buffer.from("x"));
  const call = workspace.call("c", "attach_file", { path });
  const upload = workspace.ingest("c", "b", Buffer.alloc(3 << 20));
  await host.close();
  assert.equal((await call).attachments[0].status, "queued");
  assert.equal((await upload).bytes, 3 << 20);
  assert.deepEqual(outcomes(), ["ok", "ok", "ok"]);
});

test("a spinning tool does not block the loop, and can be aborted", async (t) => {
  const { workspace, outcomes } = await open(t, { tools: [HOSTILE] });
  const controller = new AbortController();
  const spinning = workspace.call("c", "hostile", { mode: "spin" }, { signal: controller.signal });
  await workspace.call("c", "list_files", {});
  controller.abort(new RangeError("enough"));
  await assert.rejects(spinning, RangeError);
  assert.deepEqual(outcomes(), ["ok", "cancelled"]);
});

test("a guest's traps and those of Node's own WebAssembly are each caught", async (t) => {
  const { workspace } = await open(t, { tools: [HOSTILE] });
  // (module (memory 1) (func (export "f") (result i32) (i32.load (i32.const -4))))
  const hex =
    "0061736d010000000105016000017f030201000503010001070501016600000a09010700417c2802000b";
  const { instance } = await WebAssembly.instantiate(Buffer.from(hex, "hex"));
  for (const mode of ["panic", "recurse", "stray"]) {
    await assert.rejects(workspace.call("c", "hostile", { mode }), ToolError);
    assert.throws(instance.exports.f, WebAssembly.RuntimeError);
  }
});

test("a host that is left open keeps neither a process nor a worker alive", async (t) => {
  const { root, state } = await open(t);
  const script = `import("filecell").then(async ({ Host }) => {
    const host = await Host.create({ state: ${JSON.stringify(state)}, onAttachment() {} });
    await host.workspace(${JSON.stringify(root)}).call("c", "list_files", {});
    console.log("answered");
  })`;
  assert.equal(`${execFileSync(process.execPath, ["-e", script])}`, "answered\n");
  assert.deepEqual(await once(new Worker(script, { eval: true, stdout: true }), "exit"), [0]);
});

test("a mounted file is attached, and the outbox is drained", async (t) => {
  const { workspace } = await open(t, { mounts: { kb: "fixtures" } });
  await workspace.call("chat-7", "attach_file", { path: "kb/form.pdf" });
  const [{ id, caller, mediaType }] = (await workspace.listOutbox()).entries;
  assert.deepEqual([caller, mediaType], ["chat-7", "application/pdf"]);
  assert.deepEqual(await workspace.fetchAttachment("gateway", id), readFileSync(PDF));
  await workspace.acknowledgeAttachment("gateway", id);
  await assert.rejects(workspace.acknowledgeAttachment("gateway", id), { code: "not_found" });
  assert.deepEqual(await workspace.listOutbox(), { entries: [] });
});

test("every built-in tool succeeds", async (t) => {
  const { workspace } = await open(t, ALL_TOOLS);
  for (const { tool, args, answer } of EVERY_TOOL) {
    assert.match(textOf(await workspace.call("chat-7", tool, args)), RegExp(answer));
  }
});
