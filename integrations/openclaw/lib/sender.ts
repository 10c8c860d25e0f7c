/** Sending an attachment to the chat whose call made it. */

import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Attachment, DeliveryError } from "filecell";
import type { OpenClawPluginToolContext } from "openclaw/plugin-sdk/plugin-entry";
import { mediaOf, type Payload, withMedia } from "./payload.js";

/** How long a file waits for the reply that is to carry it. */
const QUEUED_MILLISECONDS = 60 * 60 * 1000;

/** How long after a send OpenClaw may take to say that it went. It says so before, in fact. */
const CONFIRMATION_MILLISECONDS = 2000;

export interface Route {
  delivery: NonNullable<OpenClawPluginToolContext["delivery"]>;
  /** The channel's own address of the chat. */
  to: string | undefined;
}

interface Sending {
  chat: string;
  to: string | undefined;
  confirm(): void;
}

export class Sender {
  /** OpenClaw sends local files only from a few folders, and this is one. */
  readonly #mediaStore: string;
  /** The calls under way. A chat has one turn at a time, so its calls share a route. */
  readonly #calls = new Set<{ chat: string; route: Route | undefined }>();
  readonly #staged = new Set<string>();
  /** The staged files that wait for a reply, each with its chat. */
  readonly #queued = new Map<string, string>();
  readonly #sending = new Set<Sending>();
  /** By chat, the end of its last send. */
  readonly #lastSend = new Map<string, Promise<unknown>>();

  constructor(gatewayState: string) {
    this.#mediaStore = join(gatewayState, "media");
  }

  /** Runs a call, whose attachments go by `route`. */
  async during<T>(chat: string, route: Route | undefined, call: () => Promise<T>): Promise<T> {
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
      await this.#inTurn(file.caller, () => this.#sendConfirmed(file.caller, route, path));
      return "delivered";
    } finally {
      await this.#remove(path);
    }
  }

  /** OpenClaw has sent a message. */
  noteSent(chat: string | undefined, to: string): void {
    for (const sending of this.#sending) {
      if (sending.chat === chat || sending.to === to) sending.confirm();
    }
  }

  /**
   * A send that another plugin cancels ends as if it had gone. Only the lack of a `message_sent`
   * event shows it.
   */
  async #sendConfirmed(chat: string, { delivery, to }: Route, path: string): Promise<void> {
    const sending = { chat, to, confirm: (): void => {} };
    const confirmed = new Promise<boolean>((resolve) => {
      sending.confirm = () => resolve(true);
    });
    this.#sending.add(sending);
    try {
      await delivery.send({ mediaUrl: path });
      const waited = sleep(CONFIRMATION_MILLISECONDS, false, { ref: false });
      if (!(await Promise.race([confirmed, waited]))) {
        throw new DeliveryError("the gateway cancelled the message");
      }
    } finally {
      this.#sending.delete(sending);
    }
  }

  /** That event does not say which file went, so a chat sends one at a time. */
  async #inTurn(chat: string, send: () => Promise<void>): Promise<void> {
    const mine = (this.#lastSend.get(chat) ?? Promise.resolve()).then(send, send);
    this.#lastSend.set(chat, mine);
    try {
      await mine;
    } finally {
      if (this.#lastSend.get(chat) === mine) this.#lastSend.delete(chat);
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
