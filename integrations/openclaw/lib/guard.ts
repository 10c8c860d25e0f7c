/**
 * Closing OpenClaw's own ways to send a local file, which go past the deny patterns and the log.
 *
 * By the time a reply reaches a plugin its files have been copied, and where each came from is
 * lost. So none is let through, and the model is told to use the tool.
 */

import type { PluginLogger } from "openclaw/plugin-sdk/plugin-entry";
import { mediaOf, type Payload, withMedia } from "./payload.js";
import type { Sender } from "./sender.js";

/** The arguments, at any depth, that name something to send or to generate from. */
const SOURCE_KEY =
  /^(media|media_?urls?|path|file_?path|file_?url|images?|videos?|audio_?refs?|avatar_?(path|url)|attachments\.url)$/i;

export function guardReply<T extends Payload>(payload: T, sender: Sender, logger: PluginLogger): T {
  const sources = mediaOf(payload);
  const allowed = sources.filter((source) => sender.allows(source));
  if (allowed.length === sources.length) return payload;
  logger.warn(
    "filecell: a local file in a reply was not sent; only filecell_attach_file sends one",
  );
  // The reply may well say that the file is attached.
  const text = [payload.text, "(A file in this reply was not sent.)"].filter(Boolean).join("\n\n");
  return withMedia({ ...payload, text }, allowed);
}

/** Whether the arguments of one of OpenClaw's tools name a file on the gateway's machine. */
export function namesLocalFile(params: unknown, sender: Sender): boolean {
  return !sourcesIn(params).every((source) => sender.allows(source));
}

function sourcesIn(value: unknown, key = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => sourcesIn(item, key));
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).flatMap(([name, item]) =>
      // A button has a `url` too.
      sourcesIn(item, name === "url" ? `${key}.url` : name),
    );
  }
  if (typeof value !== "string" || value.trim() === "") return [];
  if (SOURCE_KEY.test(key)) return [value.trim()];
  return Array.from(value.matchAll(/^\s*MEDIA:\s*(\S.*)/gim), (match) => match[1] ?? "");
}
