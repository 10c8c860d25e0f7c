/** Calls, ingests and the outbox. */

import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import type * as native from "./native.js";
import { addon } from "./native.js";
import {
  type OutboxPage,
  parseOutboxPage,
  parseOutcome,
  parseReply,
  type Reply,
  type ToolInfo,
  type Upload,
} from "./results.js";

/**
 * Bytes, a file, or a Node or web stream. A bare string is not here: a user's text, passed as
 * content by mistake, must not name a file to read.
 */
export type Source = Uint8Array | ArrayBuffer | Blob | AsyncIterable<Uint8Array> | { path: string };

export interface CallOptions {
  /** Cancels the work, and the promise rejects with its reason. */
  signal?: AbortSignal;
}

/** One directory, with the tools and limits that hold in it. `Host.workspace` opens one. */
export class Workspace {
  /** What records and attachments call it. */
  readonly name: string;
  readonly #native: native.Workspace;

  /** @internal */
  constructor(workspace: native.Workspace) {
    this.#native = workspace;
    this.name = workspace.name();
  }

  /** The tools offered here. Nothing is compiled for this. */
  tools(): ToolInfo[] {
    return JSON.parse(this.#native.tools());
  }

  /** Runs a tool for `caller`, and records the call. Rejects with a `ToolError`. */
  async call(
    caller: string,
    tool: string,
    args: unknown,
    { signal }: CallOptions = {},
  ): Promise<Reply> {
    const json = JSON.stringify(args ?? {});
    const outcome = await run(signal, (task) => this.#native.call(caller, tool, json, task));
    return parseReply(outcome, signal);
  }

  /**
   * Stores a file as `uploads/NAME`, whole or not at all. Rejects with a `ToolError`, or with
   * whatever reading the source threw.
   */
  async ingest(
    caller: string,
    name: string,
    source: Source,
    { signal }: CallOptions = {},
  ): Promise<Upload> {
    const outcome = await run(signal, (task) => {
      const upload = new addon.Upload();
      const ingesting = this.#native.ingest(caller, name, upload, task);
      // The ingest can end while the stream is stalled, and is not kept waiting for it.
      return Promise.race([ingesting, feed(upload, source, ingesting).then(() => ingesting)]);
    });
    return parseOutcome<Upload>(outcome, signal);
  }

  /** This workspace's queued attachments, oldest first. `cursor` is the page before's `next`. */
  async listOutbox(cursor?: string): Promise<OutboxPage> {
    return parseOutboxPage(await this.#native.outbox(JSON.stringify({ action: "list", cursor })));
  }

  /** A queued attachment's bytes. It stays queued, and the fetch is recorded under `caller`. */
  async fetchAttachment(caller: string, id: string): Promise<Buffer> {
    const outcome = await this.#native.outbox(JSON.stringify({ action: "fetch", caller, id }));
    return Buffer.from(parseOutcome<string>(outcome, undefined), "base64");
  }

  /** Records under `caller` that an attachment was sent on, and frees its room. */
  async acknowledgeAttachment(caller: string, id: string): Promise<void> {
    const request = JSON.stringify({ action: "acknowledge", caller, id });
    parseOutcome(await this.#native.outbox(request), undefined);
  }
}

/** Starts work in the host, and cancels it at the signal or if `start` rejects. */
async function run(
  signal: AbortSignal | undefined,
  start: (task: native.Task) => Promise<string>,
): Promise<string> {
  signal?.throwIfAborted();
  const task = new addon.Task();
  const cancel = (): void => task.cancel();
  signal?.addEventListener("abort", cancel);
  try {
    return await start(task);
  } catch (error) {
    cancel();
    throw error;
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
}

/** A stream goes a chunk at a time, so that one which is too large is refused early. */
async function feed(upload: native.Upload, source: Source, ended: Promise<unknown>): Promise<void> {
  if (source instanceof Uint8Array || source instanceof ArrayBuffer) {
    // With no wait, so that a `close` which follows finds the upload complete.
    void upload.write(source instanceof Uint8Array ? source : new Uint8Array(source));
    return upload.end();
  }
  const chunks = chunksOf(source);
  // A download that has stalled would keep its socket.
  if (chunks instanceof Readable) void ended.then(() => chunks.destroy());
  for await (const chunk of chunks) {
    if (!(chunk instanceof Uint8Array)) {
      throw new TypeError(`the stream gave a ${typeof chunk}, not bytes; set no encoding on it`);
    }
    if (!(await upload.write(chunk))) return;
  }
  upload.end();
}

function chunksOf(source: Exclude<Source, Uint8Array | ArrayBuffer>): AsyncIterable<unknown> {
  if (source instanceof Blob) return source.stream();
  if (source instanceof ReadableStream) return Readable.fromWeb(source);
  if (typeof source === "object" && source !== null) {
    if (Symbol.asyncIterator in source) return source;
    if (typeof source.path === "string") return createReadStream(source.path);
  }
  throw new TypeError("ingest takes bytes, a stream or { path }; for text, use Buffer.from(text)");
}
