/** What the operator should know about the gateway's configuration, and the line that changes each. */

import type { OpenClawConfig } from "openclaw/plugin-sdk/plugin-entry";
import { isBlockable } from "./built_ins.js";
import type { Settings } from "./chats.js";

export function warnings(config: OpenClawConfig, { allowTools = [], shared }: Settings): string[] {
  const found = allowTools.map((tool) =>
    isBlockable(tool)
      ? `allowTools lets ${tool} through, so a model can reach more than its own chat's files`
      : `allowTools names ${tool}, which this plugin does not block`,
  );
  if (!config.plugins?.entries?.filecell?.hooks?.allowConversationAccess) {
    found.push(
      "the model learns of an upload only with its next filecell call, and pages are small. Set " +
        "plugins.entries.filecell.hooks.allowConversationAccess: true",
    );
  }
  if ((config.session?.dmScope ?? "main") === "main" && !shared) {
    found.push(
      "all direct chats are one session, so only the first sender gets file tools. Set " +
        'session.dmScope: "per-channel-peer"',
    );
  }
  return found;
}
