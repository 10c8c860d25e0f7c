import { createHash } from "node:crypto";

/** A chat's folder: readable, and with a digest so that no two chats get the same. */
export function folderName(chat: string): string {
  const digest = createHash("sha256").update(chat).digest("hex").slice(0, 24);
  return `${chat.replace(/[^a-zA-Z0-9]+/g, "-").slice(0, 80)}-${digest}`;
}
