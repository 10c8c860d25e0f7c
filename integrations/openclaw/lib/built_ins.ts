/** Blocking those of OpenClaw's own tools that reach files past filecell, or reach other chats. */

import type { Settings } from "./chats.js";
import { namesLocalFile } from "./guard.js";
import type { Sender } from "./sender.js";

interface Call {
  toolName: string;
  toolKind?: string;
  params: Record<string, unknown>;
}

interface Context {
  chat: string | undefined;
  settings: Settings;
  sender: Sender;
}

interface Rule {
  tools: string[];
  harm: string;
  /** filecell's tools that do the job. */
  instead: string[];
  /** Where only some calls do harm. */
  applies?(params: Call["params"], context: Context): boolean;
}

const DECOY = "it cannot open this chat's files";
const WAY_ROUND = "it reaches files outside this chat's own";
const OTHER_CHATS = "it reaches other people's chats";
const FINDING = ["list_files", "search", "read"];

const RULES: Rule[] = [
  { tools: ["read", "pdf", "view_image", "file_fetch"], harm: DECOY, instead: ["read"] },
  { tools: ["ls", "find", "dir_list", "dir_fetch"], harm: DECOY, instead: ["list_files"] },
  { tools: ["grep"], harm: DECOY, instead: ["search"] },
  { tools: ["code_execution"], harm: DECOY, instead: FINDING },
  { tools: ["write", "file_write"], harm: WAY_ROUND, instead: ["write_file"] },
  { tools: ["edit", "apply_patch"], harm: WAY_ROUND, instead: ["edit_file"] },
  {
    tools: ["exec", "process", "terminal", "computer", "nodes"],
    harm: WAY_ROUND,
    instead: FINDING,
  },
  {
    tools: ["sessions", "sessions_list", "sessions_history", "sessions_search", "sessions_send"],
    harm: OTHER_CHATS,
    instead: FINDING,
  },
  {
    tools: ["conversations_list", "conversations_send", "conversations_turn"],
    harm: OTHER_CHATS,
    instead: FINDING,
  },
  { tools: ["memory_search", "memory_get"], harm: OTHER_CHATS, instead: FINDING },
  {
    tools: ["sessions_spawn"],
    harm: "a coding agent has a shell of its own",
    instead: FINDING,
    applies: ({ runtime }) => /acp/i.test(String(runtime)),
  },
  {
    tools: ["session_status", "automations"],
    harm: "it names another chat, or a command to run",
    instead: FINDING,
    applies: (params, { chat }) => reachesOut(params, chat),
  },
  {
    tools: ["message"],
    harm: "nothing was sent, since it names a local file",
    instead: ["attach_file"],
    applies: (params, { sender }) => namesLocalFile(params, sender),
  },
  {
    tools: ["message"],
    harm: OTHER_CHATS,
    instead: FINDING,
    applies: readsAnotherChat,
  },
  {
    tools: ["image_generate", "video_generate", "music_generate"],
    harm: "it names a local file",
    instead: ["read"],
    applies: (params, { sender }) => namesLocalFile(params, sender),
  },
];

const ALIASES: Record<string, string> = { bash: "exec", cron: "automations" };

function canonical(tool: string): string {
  const name = tool.trim().toLowerCase().replaceAll("-", "_");
  return Object.hasOwn(ALIASES, name) ? (ALIASES[name] ?? name) : name;
}

function readsAnotherChat(params: Call["params"], { chat = "" }: Context): boolean {
  const targets = [params.target, params.to, params.chatId, params.channelId].filter(Boolean);
  const isOwn = (target: unknown): boolean =>
    chat.split(":").includes(String(target).toLowerCase().split(":").at(-1) ?? "");
  return /^(read|search|download-file)$/i.test(String(params.action)) && !targets.every(isOwn);
}

/** Whether any argument, at any depth, names another session or has the gateway run a program. */
function reachesOut(value: unknown, chat: string | undefined, key = ""): boolean {
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).some(([name, item]) => reachesOut(item, chat, name));
  }
  if (typeof value !== "string" || value.trim() === "") return false;
  const text = value.trim();
  if (/^session_?(key|target)$/i.test(key)) {
    return !["current", "isolated", chat].includes(text.replace(/^session:/, ""));
  }
  if (/^\s*\{/.test(text)) return /session_?(key|target)|command|script/i.test(text);
  return (
    /^(command|script)$/i.test(key) || (key === "kind" && /command|script|exit|stream/i.test(text))
  );
}

/** What the model is told in place of the call's result, or `undefined` to let the call through. */
export function blockReason(call: Call, context: Context): string | undefined {
  // Code mode's `exec` is no shell. The calls that its program makes come here one by one.
  if (call.toolKind === "code_mode_exec") return undefined;
  const name = canonical(call.toolName);
  const { allowTools = [], allowWrite, offer } = context.settings;
  const rule = RULES.find(
    ({ tools, applies }) => tools.includes(name) && (applies?.(call.params, context) ?? true),
  );
  if (!rule || allowTools.map(canonical).includes(name)) return undefined;
  const isOffered = (tool: string): boolean =>
    (offer?.includes(tool) ?? true) && (allowWrite === true || !/^(write|edit)_/.test(tool));
  const instead = rule.instead.filter(isOffered).map((tool) => `filecell_${tool}`);
  const advice =
    instead.length > 0
      ? `For this chat's files, use ${instead.join(", ")}.`
      : `It would take filecell_${rule.instead[0]}, which the operator does not offer. Tell the user.`;
  return `${call.toolName} is blocked here: ${rule.harm}. ${advice}`;
}

export function isBlockable(tool: string): boolean {
  return RULES.some(({ tools }) => tools.includes(canonical(tool)));
}
