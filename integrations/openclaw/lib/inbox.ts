/** Taking in the files of a message, and telling the model what became of each. */

import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { ToolError } from "filecell";
import type { PluginLogger } from "openclaw/plugin-sdk/plugin-entry";
import { isObject } from "./arguments.js";
import type { Chats } from "./chats.js";
import { folderName } from "./names.js";

/** A file of a message, as OpenClaw has stored it. */
interface Media {
  path?: string;
  fileName?: string;
}

/** OpenClaw stores a file as `NAME---UUID.ext` or `UUID.ext`, and may copy it with a prefix. */
const STORED_NAME = /^(?:(.*)---|input-)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(\.[^.]*)?$/;

export class Inbox {
  readonly #chats: Chats;
  /** By chat, the lines that its model has not been given yet. */
  readonly #news = new Map<string, string[]>();

  constructor(chats: Chats) {
    this.#chats = chats;
  }

  async receive(chat: string, files: readonly Media[], logger: PluginLogger): Promise<void> {
    for (const file of files) {
      const name = nameOf(file);
      let line: string;
      try {
        line = await this.#ingest(chat, name, file.path);
      } catch (error) {
        logger.warn(`filecell: ${JSON.stringify(name)} was not stored: ${error}`);
        // Any other error may name a path on the host.
        const reason = error instanceof ToolError ? error.message : "The gateway could not get it.";
        line = `The user's file ${JSON.stringify(name)} was not stored, and no tool can open it. ${reason}`;
      }
      this.#news.set(chat, [...(this.#news.get(chat) ?? []), line]);
    }
  }

  takeNews(chat: string): string | undefined {
    const lines = this.#news.get(chat);
    this.#news.delete(chat);
    return lines?.join("\n");
  }

  /**
   * OpenClaw's own hint stays in the prompt, with a path outside the workspace. In a call's
   * arguments, this replaces such a path with that of the upload, if it is one of this chat's.
   */
  async resolvePaths(chat: string, args: unknown): Promise<unknown> {
    if (!isObject(args)) return args;
    const resolved = { ...args };
    for (const [name, value] of Object.entries(args)) {
      const alias = /path|file/i.test(name) && this.#aliasFile(chat, String(value));
      if (alias) resolved[name] = await readFile(alias, "utf8").catch(() => value);
    }
    return resolved;
  }

  async #ingest(chat: string, name: string, path: string | undefined): Promise<string> {
    if (!path) throw new Error("the channel did not download it");
    const upload = await this.#chats.workspace(chat).ingest(chat, name, { path });
    const alias = this.#aliasFile(chat, path);
    if (alias) {
      await mkdir(dirname(alias), { recursive: true, mode: 0o700 });
      await writeFile(alias, upload.path);
    }
    return upload.hint;
  }

  #aliasFile(chat: string, storedPath: string): string | undefined {
    const id = STORED_NAME.exec(basename(storedPath))?.[2];
    return id && join(this.#chats.state, "openclaw", folderName(chat), id);
  }
}

function nameOf({ fileName, path = "file" }: Media): string {
  if (fileName) return fileName;
  const stored = STORED_NAME.exec(basename(path));
  return stored ? `${stored[1] ?? "file"}${stored[3] ?? ""}` : basename(path);
}
