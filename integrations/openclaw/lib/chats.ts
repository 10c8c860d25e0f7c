/** The host, and each chat's workspace. A chat is one of OpenClaw's sessions, known by its key. */

import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Host, type HostOptions, type OnAttachment, type Workspace } from "filecell";
import { folderName } from "./names.js";
import { Owners } from "./owners.js";

/** The plugin's `config`, as openclaw.plugin.json describes it. */
export interface Settings extends Omit<HostOptions, "config" | "cache" | "onAttachment"> {
  root?: string;
  shared?: boolean;
  offer?: string[];
  allowTools?: string[];
}

/** Each holds a descriptor. One that is dropped is opened again when its chat goes on. */
const MAX_OPEN_WORKSPACES = 256;

const DEFAULT_CHAT_SIZE = "1GiB";

interface OpenChat {
  workspace: Workspace;
  contextTokens: number | undefined;
}

export class Chats {
  readonly state: string;
  readonly owners: Owners;
  readonly #root: string;
  readonly #settings: Settings;
  readonly #onAttachment: OnAttachment;
  /** The one used longest ago comes first. */
  readonly #open = new Map<string, OpenChat>();
  #host: Host | undefined;

  constructor(settings: Settings, gatewayState: string, onAttachment: OnAttachment) {
    this.state = settings.state ?? join(gatewayState, "filecell", "state");
    this.owners = new Owners(this.state, settings.shared === true);
    this.#root = settings.root ?? join(gatewayState, "filecell", "chats");
    this.#settings = settings;
    this.#onAttachment = onAttachment;
  }

  workspace(chat: string): Workspace {
    return this.#use(chat, this.#open.get(chat)?.contextTokens);
  }

  /** Sizes the chat's answers for the model that is about to run. */
  noteContext(chat: string, contextTokens: number | undefined): void {
    this.#use(chat, contextTokens);
  }

  /** Throws if the settings cannot be used. */
  check(): void {
    mkdirSync(this.#root, { recursive: true, mode: 0o700 });
    this.#startedHost().workspace(this.#root, { offer: this.#settings.offer });
  }

  async close(): Promise<void> {
    const host = this.#host;
    this.#host = undefined;
    this.#open.clear();
    await host?.close();
  }

  #use(chat: string, contextTokens: number | undefined): Workspace {
    let open = this.#open.get(chat);
    if (!open || open.contextTokens !== contextTokens) {
      open = { workspace: this.#openWorkspace(chat, contextTokens), contextTokens };
    }
    this.#open.delete(chat);
    this.#open.set(chat, open);
    for (const oldest of this.#open.keys()) {
      if (this.#open.size <= MAX_OPEN_WORKSPACES) break;
      this.#open.delete(oldest);
    }
    return open.workspace;
  }

  #openWorkspace(chat: string, contextTokens: number | undefined): Workspace {
    const { shared, offer, limits } = this.#settings;
    const path = shared ? this.#root : this.#folder(chat);
    mkdirSync(path, { recursive: true, mode: 0o700 });
    const text = limits?.text ?? textLimit(contextTokens);
    const isSized =
      shared || "workspace-size" in (limits ?? {}) || "workspace_size" in (limits ?? {});
    const own: Record<string, string | number> = isSized
      ? { text }
      : { text, "workspace-size": DEFAULT_CHAT_SIZE };
    return this.#startedHost().workspace(path, { offer, limits: own });
  }

  /** Someone who had the main session before `dmScope` was set keeps its folder. */
  #folder(chat: string): string {
    const own = join(this.#root, folderName(chat));
    const earlier = existsSync(own) ? undefined : this.owners.earlierSession(chat);
    return earlier ? join(this.#root, folderName(earlier)) : own;
  }

  #startedHost(): Host {
    const { root, shared, offer, allowTools, ...options } = this.#settings;
    // OpenClaw asks for the tools synchronously, and does not always start services first.
    this.#host ??= Host.createSync({
      ...options,
      state: this.state,
      onAttachment: this.#onAttachment,
    });
    return this.#host;
  }
}

/** The bytes of text that OpenClaw passes on whole to a model with this context. */
function textLimit(contextTokens = 32_000): number {
  let characters = 16_000;
  if (contextTokens >= 100_000) characters = 32_000;
  if (contextTokens >= 200_000) characters = 64_000;
  // It counts a Chinese character, of three bytes, as four. A second cap is half the context.
  return Math.max(2048, Math.floor(Math.min(characters * 0.75, contextTokens * 0.45)));
}
