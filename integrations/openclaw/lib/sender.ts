/** Sending an attachment to the chat whose call made it. */

import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { type Attachment, DeliveryError } from "filecell";
import type { OpenClawPluginToolContext } from "openclaw/plugin-sdk/plugin-entry";

export type Route = OpenClawPluginToolContext["delivery"];

export class Sender {
  /** OpenClaw sends local files only from a few folders, and this is one. */
  readonly #mediaStore: string;
  /** The calls under way. A chat has one turn at a time, so its calls share a route. */
  readonly #calls = new Set<{ chat: string; route: Route }>();
  readonly #sending = new Set<string>();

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

  async send(file: Attachment): Promise<void> {
    if (file.target !== null) {
      throw new DeliveryError("a file can go only to this chat, so leave target out");
    }
    const route = [...this.#calls].find((call) => call.chat === file.caller)?.route;
    if (!route) throw new DeliveryError("the gateway gives no way to send a file in this turn");
    // A folder of its own lets the file keep its name, which `saveMediaBuffer` would rewrite.
    const path = join(this.#mediaStore, "outbound", `filecell-${file.id}`, file.name);
    this.#sending.add(path);
    try {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(path, file.data, { mode: 0o600 });
      await route.send({ mediaUrl: path });
    } finally {
      this.#sending.delete(path);
      await rm(dirname(path), { recursive: true, force: true });
    }
  }

  /**
   * Whether this may go to a chat: a web address, an attachment on its way, or what one of
   * OpenClaw's tools made, such as speech.
   */
  allows(source: string): boolean {
    if (/^https?:\/\//i.test(source) || this.#sending.has(source)) return true;
    return (
      source.startsWith("/") && /^tool-[a-z-]+\/[^/]+$/.test(relative(this.#mediaStore, source))
    );
  }
}
