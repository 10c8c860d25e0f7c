/** What in OpenClaw's configuration undoes filecell's work, and the line that fixes each. */

import { matchesGlob } from "node:path";
import type { OpenClawConfig } from "openclaw/plugin-sdk/plugin-entry";

interface BuiltIn {
  name: string;
  group: string;
  /** Whether the `coding` profile has it. `minimal` and `messaging` have none of these. */
  isForCoding: boolean;
  harm: string;
}

const DECOY = "is a second reader, which cannot open a chat's workspace as filecell does";
const WAY_ROUND = "reaches files outside the sandbox, the deny patterns and the log";

function builtIns(names: string[], group: string, harm: string, isForCoding = true): BuiltIn[] {
  return names.map((name) => ({ name, group, isForCoding, harm }));
}

const BUILT_INS: BuiltIn[] = [
  ...builtIns(["read"], "fs", DECOY),
  ...builtIns(["view_image"], "media", DECOY),
  ...builtIns(["pdf"], "media", DECOY, false),
  ...builtIns(["write", "edit", "apply_patch"], "fs", WAY_ROUND),
  ...builtIns(["exec", "process"], "runtime", WAY_ROUND),
  ...builtIns(["terminal"], "ui", WAY_ROUND, false),
];

export function warnings(config: OpenClawConfig): string[] {
  const found = BUILT_INS.filter((tool) => isOn(tool, config)).map(
    ({ name, harm }) => `the built-in tool ${name} ${harm}. Switch it off: tools.deny: ["${name}"]`,
  );
  const { entries } = config.plugins ?? {};
  if (!entries?.filecell?.hooks?.allowConversationAccess) {
    found.push(
      "without access to the conversation, no file is taken in. Set " +
        "plugins.entries.filecell.hooks.allowConversationAccess: true",
    );
  }
  if ((config.session?.dmScope ?? "main") === "main" && !entries?.filecell?.config?.shared) {
    found.push(
      'all direct chats are one session, so they share their files. Set session.dmScope: "per-channel-peer"',
    );
  }
  return found;
}

/** By the gateway's own lists. An agent's or a provider's may narrow them further. */
function isOn(tool: BuiltIn, { tools = {} }: OpenClawConfig): boolean {
  const names = [tool.name, `group:${tool.group}`];
  if (tool.group !== "fs" && tool.group !== "runtime") names.push("group:openclaw");
  const isIn = (patterns: string[] = []): boolean =>
    patterns.some((pattern) => names.some((name) => matchesGlob(name, pattern.toLowerCase())));
  if (isIn(tools.deny)) return false;
  if (isIn(tools.alsoAllow)) return true;
  if (tools.allow?.length && !isIn(tools.allow)) return false;
  const profile = tools.profile ?? "full";
  return profile === "full" || (profile === "coding" && tool.isForCoding);
}
