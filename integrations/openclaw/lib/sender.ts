/** Sending an attachment to the chat whose call made it. */

import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { type Attachment, DeliveryError } from "filecell";
import type { OpenClawPluginToolContext } from "openclaw/plugin-sdk/plugin-entry";
import { mediaOf, type Payload, withMedia } from "./payload.js";

/** How long a file waits for the reply that is to carry it. */
const QUEUED_MILLISECONDS = 60 * 60 * 1000;

export type Route = OpenClawPluginToolContext["delivery"];

export class Sender {
  /** OpenClaw sends local files only from a few folders, and this is one. */
  readonly #mediaStore: string;
  /** The calls under way. A chat has one turn at a time, so its calls share a route. */
  readonly #calls = new Set<{ chat: string; route: Route }>();
  readonly #staged = new Set<string>();
  /** The staged files that wait for a reply, each with its chat. */
  readonly #queued = new Map<string, string>();

  constructor(gatewayState: string) {
    this.#mediaStore = join(gatewayState, "media");
  }

  /** Runs a call, whose attachments go by `route`. */
  async during<T>(chat: string, route: Route, call: () => Promise<T>): Promise<T> {
    const entry = { chat, route };
    this.#calls.add(entry);
    try {
      return await call();
    } finally {
      this.#calls.delete(entry);
    }
  }

  async send(file: Attachment): Promise<"delivered" | "queued"> {
    if (file.target !== null) {
      throw new DeliveryError("a file can go only to this chat, so leave target out");
    }
    const route = [...this.#calls].find((call) => call.chat === file.caller)?.route;
    // A folder of its own lets the file keep its name, which `saveMediaBuffer` would rewrite.
    const path = join(this.#mediaStore, "outbound", `filecell-${file.id}`, file.name);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, file.data, { mode: 0o600 });
    this.#staged.add(path);
    // On some channels, such as WhatsApp, OpenClaw lets no tool send. The reply carries the file.
    if (!route) {
      this.#queued.set(path, file.caller);
      setTimeout(() => this.#remove(path), QUEUED_MILLISECONDS).unref();
      return "queued";
    }
    try {
      await route.send({ mediaUrl: path });
      return "delivered";
    } finally {
      await this.#remove(path);
    }
  }

  /** Adds the files that are queued for this chat to its reply. */
  addQueued<T extends Payload>(chat: string | undefined, payload: T): T {
    const paths = [...this.#queued.keys()].filter((path) => this.#queued.get(path) === chat);
    for (const path of paths) this.#queued.delete(path);
    return paths.length > 0 ? withMedia(payload, [...mediaOf(payload), ...paths]) : payload;
  }

  /**
   * Whether this may go to a chat: a web address, an attachment on its way, or what one of
   * OpenClaw's tools made, such as speech.
   */
  allows(source: string): boolean {
    if (/^https?:\/\//i.test(source) || this.#staged.has(source)) return true;
    return (
      source.startsWith("/") && /^tool-[a-z-]+\/[^/]+$/.test(relative(this.#mediaStore, source))
    );
  }

  async #remove(path: string): Promise<void> {
    this.#staged.delete(path);
    this.#queued.delete(path);
    // A copy that is left over must not turn a delivery into a failure.
    await rm(dirname(path), { recursive: true, force: true }).catch(() => {});
  }
}
