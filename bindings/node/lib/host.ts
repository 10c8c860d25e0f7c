/** The package's entry point. */

import { deliverTo, type OnAttachment } from "./attachments.js";
import type * as native from "./native.js";
import { addon } from "./native.js";
import type { Effect } from "./results.js";
import { Workspace } from "./workspace.js";

/** By name, such as `{ time: "5s", text: 16000 }`. */
export type Limits = Record<string, number | string>;

/** A third party's tool or decoder. */
export interface Component {
  path: string;
  /** If given, any other file is refused. */
  sha256?: string;
  limits?: Limits;
}

/** As in the configuration file. Given with `config`, they override its values and add to its lists. */
export interface HostOptions {
  config?: string;
  state?: string;
  cache?: string;
  /** A folder of PP-OCR models, with which the text of scans and photos is recognised. */
  ocr?: string;
  allowWrite?: boolean;
  allowManage?: boolean;
  limits?: Limits;
  deny?: string[];
  denyWriting?: string[];
  /** Folders to show, read-only, in every workspace, by the name that each has there. */
  mounts?: Record<string, string>;
  tools?: (string | Component)[];
  grants?: Record<string, Effect[]>;
  /** Gets each attachment, in place of the outbox. */
  onAttachment?: OnAttachment;
}

export interface WorkspaceOptions {
  /** What records and attachments call it. Default: its path. */
  name?: string;
  limits?: Limits;
  /** The tools to offer. Default: all of the host's. */
  offer?: string[];
  /** As for the host, in this workspace alone. */
  mounts?: Record<string, string>;
}

/** The engine, the tools and the limits. Make one for the process. */
export class Host {
  readonly #native: native.Host;

  private constructor(host: native.Host) {
    this.#native = host;
  }

  static async create(options: HostOptions = {}): Promise<Host> {
    return new Host(await addon.openHost(...forAddon(options)));
  }

  /** As `create`, where nothing can be awaited. It blocks while third parties' tools compile. */
  static createSync(options: HostOptions = {}): Host {
    return new Host(addon.openHostSync(...forAddon(options)));
  }

  /** Opens a directory, or one of the configuration's workspaces by its name. */
  workspace(path: string, options: WorkspaceOptions = {}): Workspace {
    return new Workspace(this.#native.workspace(path, JSON.stringify(options)));
  }

  /** Refuses new work, waits for the calls under way, and syncs the audit log. */
  close(): Promise<void> {
    return this.#native.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function forAddon(options: HostOptions): [string, native.Deliver | undefined] {
  // The rest is passed on as it is, so that a misspelt option is refused and not dropped.
  const { onAttachment, allowWrite, allowManage, denyWriting, tools = [], ...rest } = options;
  const json = JSON.stringify({
    allow_write: allowWrite,
    allow_manage: allowManage,
    deny_writing: denyWriting,
    tools: tools.map((tool) => (typeof tool === "string" ? { path: tool } : tool)),
    ...rest,
  });
  return [json, onAttachment && deliverTo(onAttachment)];
}
