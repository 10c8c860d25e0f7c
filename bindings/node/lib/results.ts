/** What calls and ingests give back. */

export type Effect = "attach" | "write" | "move" | "delete" | "undo";

/** One block of a reply, as MCP has it. A picture's `data` is in base64. */
export type Content =
  { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

/** The host's confirmation that a file was handed over. A tool cannot make one up. */
export interface Receipt {
  id: string;
  name: string;
  mediaType: string;
  bytes: number;
  sha256: string;
  target: string | null;
  status: "queued" | "delivered";
}

/** An attachment that waits in the outbox. */
export interface QueuedAttachment extends Receipt {
  /** When it was queued: RFC 3339, in UTC. */
  time: string;
  caller: string;
  idempotencyKey: string;
}

/** A part of a workspace's queued attachments. */
export interface OutboxPage {
  /** Oldest first. */
  entries: QueuedAttachment[];
  /** The cursor that gets the rest, if there is more. */
  next?: string;
}

/** A successful call. */
export interface Reply {
  /** What the model should see: the payload, then a block of notes. */
  content: Content[];
  /** The arguments that get the rest from the same tool, if there is more. */
  next?: Record<string, unknown>;
  attachments: Receipt[];
}

/** A file that is now in the workspace. */
export interface Upload {
  /** The path that the tools accept. */
  path: string;
  /** `[media attached: PATH]`, to put in the model's message. */
  hint: string;
  bytes: number;
  sha256: string;
  status: "created" | "existing";
}

/** A tool, as a model is told of it. */
export interface ToolInfo {
  name: string;
  description: string;
  /** The JSON Schema of its arguments. */
  schema: Record<string, unknown>;
  effects: Effect[];
  sha256: string;
}

/** A call or an ingest failed. `message` is written for the model. */
export class ToolError extends Error {
  override readonly name = "ToolError";
  readonly code: string;
  /** Whether the same call may succeed later. */
  readonly retryable: boolean;
  readonly tool: string;

  constructor(error: { code: string; retryable: boolean; tool: string; message: string }) {
    super(error.message);
    this.code = error.code;
    this.retryable = error.retryable;
    this.tool = error.tool;
  }

  /** Frameworks give this to the model, and the message already begins with `error[CODE]`. */
  override toString(): string {
    return this.message;
  }
}

const PICTURE_LEFT_OUT =
  "[A picture was left out here: you have not seen it, so do not describe it.]";

/** A reply for a model that takes only text. It says where a picture was left out. */
export function textOf(reply: Pick<Reply, "content">): string {
  return reply.content
    .map((block) => (block.type === "text" ? block.text : PICTURE_LEFT_OUT))
    .join("\n");
}

/** @internal */
export function parseOutcome<T>(json: string, signal: AbortSignal | undefined): T {
  const outcome = JSON.parse(json);
  if ("value" in outcome) return outcome.value;
  if ("error" in outcome) throw new ToolError(outcome.error);
  if ("fault" in outcome) throw new Error(outcome.fault);
  throw signal?.reason;
}

type NativeReceipt = Omit<Receipt, "mediaType"> & { media_type: string };

/** @internal */
export function parseReply(json: string, signal: AbortSignal | undefined): Reply {
  type NativeReply = Omit<Reply, "attachments"> & { attachments?: NativeReceipt[] };
  const { attachments = [], ...reply } = parseOutcome<NativeReply>(json, signal);
  const receipts = attachments.map(({ media_type, ...rest }) => ({
    ...rest,
    mediaType: media_type,
  }));
  return { ...reply, attachments: receipts };
}

/** @internal */
export function parseOutboxPage(json: string): OutboxPage {
  type NativeEntry = NativeReceipt & { time: string; caller: string; idempotency_key: string };
  const page = parseOutcome<{ entries: NativeEntry[]; next?: string }>(json, undefined);
  const entries = page.entries.map(({ media_type, idempotency_key, ...rest }) => ({
    ...rest,
    mediaType: media_type,
    idempotencyKey: idempotency_key,
  }));
  return { ...page, entries };
}
