// Makes a filecell tool of a schema and a function. The contract itself is in wit/.

import * as context from "filecell:tool/context@2.0.0";
import * as files from "filecell:tool/files@2.0.0";
import * as z from "zod";

/** @import { Output, ToolError as Cause } from "filecell:tool/types@2.0.0" */

/**
 * @typedef {object} Answer
 * @property {string} text
 * @property {string[]} [notes] Sentences about the text.
 * @property {Record<string, unknown>} [next] The arguments that get the rest, if there is more.
 */

/** A typed error, which the host words for the model. The imports throw errors of the same shape. */
export class ToolError extends Error {
  /** @param {Cause} payload */
  constructor(payload) {
    super(payload.tag);
    this.payload = payload;
  }
}

/**
 * Here and below, the text is a clause with no full stop.
 * @type {(name: string, reason: string) => ToolError}
 */
export const badArgument = (name, reason) =>
  new ToolError({ tag: "invalid-arguments", val: { name, reason } });

/** @type {(path: string, detail: string) => ToolError} */
export const unsupported = (path, detail) =>
  new ToolError({ tag: "unsupported-format", val: { path, detail } });

/** @type {(path: string, detail: string) => ToolError} */
export const corrupt = (path, detail) => new ToolError({ tag: "corrupt", val: { path, detail } });

/** The bytes of UTF-8 that an answer may hold: text, notes and next together. */
export const textBudget = () => Number(context.textBudget());

export class File {
  /**
   * @param {string} path
   * @param {files.Opened} opened
   */
  constructor(path, { size, handle }) {
    /** Spelled as it is stored. */
    this.path = path;
    this.size = Number(size);
    this.handle = handle;
  }

  /**
   * Fewer bytes only at the end of the file.
   * @param {number} offset
   * @param {number} length
   */
  readAt(offset, length) {
    const bytes = new Uint8Array(Math.max(0, Math.min(length, this.size - offset)));
    let filled = 0;
    while (filled < bytes.length) {
      const part = files.read(this.handle, BigInt(offset + filled), BigInt(bytes.length - filled));
      if (part.length === 0) break;
      bytes.set(part, filled);
      filled += part.length;
    }
    return bytes.subarray(0, filled);
  }

  /** @param {number} maxBytes */
  readAll(maxBytes) {
    if (this.size > maxBytes) {
      const [allowed, actual] = [BigInt(maxBytes), BigInt(this.size)];
      const val = { path: this.path, limit: "size", allowed, actual };
      throw new ToolError({ tag: "too-large", val });
    }
    return this.readAt(0, this.size);
  }
}

/**
 * Opens a path as a model wrote it. The answer says if it is stored under another spelling.
 * @param {string} path
 */
export function openFile(path) {
  const { path: stored, opened } = files.resolve(path, "file");
  if (!opened) throw new ToolError({ tag: "not-found", val: { path, found: [] } });
  return new File(stored, opened);
}

/**
 * Gives the component's two exports. The summary and the schema are what the model reads.
 * @template {z.ZodObject} Schema
 * @param {object} definition
 * @param {string} definition.name
 * @param {string} definition.summary
 * @param {Schema} definition.arguments
 * @param {(given: z.output<Schema>) => Answer} definition.run
 */
export function tool({ name, summary, arguments: schema, run }) {
  const { $schema, ...jsonSchema } = z.toJSONSchema(schema, { io: "input" });
  return {
    describe: () => ({ name, summary, schema: JSON.stringify(jsonSchema) }),

    /** @type {(json: string) => Output} */
    call(json) {
      const given = schema.safeParse(JSON.parse(json));
      if (!given.success) {
        const [issue] = given.error.issues;
        throw badArgument(issue.path.join("."), issue.message);
      }
      try {
        const { text, notes = [], next } = run(given.data);
        return { blocks: [{ tag: "text", val: text }], notes, next: next && JSON.stringify(next) };
      } catch (error) {
        // Any other error is a crash, and the engine would not say where it came from.
        if (error instanceof Error && !("payload" in error)) {
          console.error(`${error}\n${error.stack}`);
        }
        throw error;
      }
    },
  };
}
