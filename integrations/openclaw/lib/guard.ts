/**
 * Closing OpenClaw's own ways to send a local file, which go past the deny patterns and the log.
 *
 * By the time a reply reaches a plugin its files have been copied, and where each came from is
 * lost. So none is let through, and the model is told to use the tool.
 */

import type { PluginLogger } from "openclaw/plugin-sdk/plugin-entry";
import type { Sender } from "./sender.js";

interface Payload {
  text?: string;
  mediaUrl?: string;
  mediaUrls?: string[];
  attachments?: unknown;
}

/** The `message` tool's arguments, at any depth, that name something to send. */
const SOURCE_KEY = /^(media|media_?urls?|path|file_?path|file_?url|image|avatar_?(path|url)|url)$/i;

export function guardReply<T extends Payload>(
  payload: T,
  sender: Sender,
  logger: PluginLogger,
): { payload: T } | undefined {
  const sources = [...new Set([payload.mediaUrl ?? [], payload.mediaUrls ?? []].flat())];
  const allowed = sources.filter((source) => sender.allows(source));
  if (allowed.length === sources.length) return undefined;
  logger.warn(
    "filecell: a local file in a reply was not sent; only filecell_attach_file sends one",
  );
  // The reply may well say that the file is attached.
  const text = [payload.text, "(A file in this reply was not sent.)"].filter(Boolean).join("\n\n");
  const media = { mediaUrl: allowed[0], mediaUrls: allowed, attachments: undefined };
  return { payload: { ...payload, text, ...media } };
}

export function guardMessageTool(
  params: unknown,
  sender: Sender,
): { block: true; blockReason: string } | undefined {
  if (sourcesIn(params).every((source) => sender.allows(source))) return undefined;
  return {
    block: true,
    blockReason: "Nothing was sent. To send a file, use filecell_attach_file.",
  };
}

function sourcesIn(value: unknown, key = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => sourcesIn(item, key));
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).flatMap(([name, item]) => sourcesIn(item, name));
  }
  if (typeof value !== "string" || value.trim() === "") return [];
  if (SOURCE_KEY.test(key)) return [value.trim()];
  return Array.from(value.matchAll(/\bMEDIA:\s*(\S.*)/gi), (match) => match[1] ?? "");
}
