/** filecell's tools, as OpenClaw offers them in one turn of one chat. */

import { createRequire } from "node:module";
import type { Content, Reply, ToolInfo } from "filecell";
import type { AnyAgentTool } from "openclaw/plugin-sdk/plugin-entry";
import { pack, type Schema, unpack } from "./arguments.js";
import type { Chats } from "./chats.js";
import type { Inbox } from "./inbox.js";
import type { Person } from "./owners.js";
import type { Route, Sender } from "./sender.js";

const PREFIX = "filecell_";
/** A plugin's manifest must name every tool, so third parties' tools are called through this one. */
const DISPATCHER = "filecell_tool";

/** `cargo packages` puts the host's built-in tools into the manifest. */
export const TOOL_NAMES: string[] = createRequire(import.meta.url)("../openclaw.plugin.json")
  .contracts.tools;
const BUILT_INS = TOOL_NAMES.filter((name) => name !== DISPATCHER).map((name) =>
  name.slice(PREFIX.length),
);

export interface Turn {
  chat: string;
  person: Person | undefined;
  delivery: Route | undefined;
  chats: Chats;
  inbox: Inbox;
  sender: Sender;
}

type Run = (args: Record<string, unknown>, signal?: AbortSignal) => Promise<Content[]>;

export function toolsFor(turn: Turn): AnyAgentTool[] {
  const offered = turn.chats.workspace(turn.chat).tools();
  const tools = offered
    .filter(({ name }) => BUILT_INS.includes(name))
    .map((tool) => builtIn(turn, tool));
  const others = offered.filter(({ name }) => !BUILT_INS.includes(name));
  return others.length > 0 ? [...tools, dispatcher(turn, others)] : tools;
}

function builtIn(turn: Turn, { name, description, schema }: ToolInfo): AnyAgentTool {
  // An attachment can go only to this chat.
  const { target, ...properties } = (schema as Schema).properties ?? {};
  const shown = { properties, required: (schema as Schema).required };
  return agentTool(PREFIX + name, withPrefixes(description), shown, (args, signal) =>
    call(turn, name, args, signal),
  );
}

function dispatcher(turn: Turn, tools: ToolInfo[]): AnyAgentTool {
  const list = tools.map(
    ({ name, description, schema }) =>
      `- ${name}: ${description} Arguments: ${JSON.stringify(schema)}`,
  );
  const schema = {
    properties: { tool: { type: "string" }, arguments: { type: "object" } },
    required: ["tool"],
  };
  const description = ["Runs one of these tools on this chat's files.", ...list].join("\n");
  return agentTool(DISPATCHER, description, schema, async ({ tool, ...rest }, signal) => {
    // OpenClaw's policy for a built-in tool goes by that tool's own name.
    if (!tools.some(({ name }) => name === tool)) {
      throw new Error(`tool must be one of: ${tools.map(({ name }) => name).join(", ")}`);
    }
    return call(turn, String(tool), rest.arguments ?? rest, signal);
  });
}

function agentTool(name: string, description: string, schema: Schema, run: Run): AnyAgentTool {
  return {
    name,
    label: name,
    description,
    parameters: { type: "object", ...schema },
    // Tool Search would hide the tool, cut its answers shorter and make text of its pictures.
    catalogMode: "direct-only",
    prepareArguments: (args) => pack(args, schema),
    execute: async (_, args, signal) => ({ content: await run(unpack(args), signal), details: {} }),
  };
}

async function call(
  turn: Turn,
  tool: string,
  args: unknown,
  signal?: AbortSignal,
): Promise<Content[]> {
  const { chat, chats, delivery, inbox, person, sender } = turn;
  const refusal = chats.owners.refusal(chat, person);
  if (refusal) throw new Error(`error[denied]: ${PREFIX}${tool}: ${refusal}`);
  const resolved = await inbox.resolvePaths(chat, args);
  try {
    const reply = await sender.during(chat, delivery, () =>
      chats.workspace(chat).call(chat, tool, resolved, { signal }),
    );
    // A message that arrives during a turn joins it, with no new prompt to carry its hints.
    const news = inbox.takeNews(chat);
    const content = withPrefixedNotes(reply);
    return news
      ? [...content, { type: "text", text: `Meanwhile, from the user:\n${news}` }]
      : content;
  } catch (error) {
    // Known by its name, since the host may come from another loading of this plugin.
    const isForModel = error instanceof Error && error.name === "ToolError";
    throw isForModel ? new Error(withPrefixes(error.message)) : error;
  }
}

/** The payload is the user's text, and stays as it is. Only a last block of notes names tools. */
function withPrefixedNotes({ content, next }: Reply): Content[] {
  const notes = content.at(-1);
  if (notes?.type !== "text" || (content.length === 1 && !next)) return content;
  return content.with(-1, { type: "text", text: withPrefixes(notes.text) });
}

const QUOTED = /"(?:[^"\\]|\\.)*"/.source;
const LONG_NAME = `\\b(?:${BUILT_INS.filter((name) => name.includes("_")).join("|")})\\b`;
/** These are also plain words, such as `read`. */
const SHORT_NAME = `(?<=\\b(?:[Uu]se|[Cc]all|with) )(?:${BUILT_INS.join("|")})\\b`;
const MENTION = new RegExp(`${QUOTED}|${LONG_NAME}|${SHORT_NAME}`, "g");

/** Gives the tools that a message mentions the names that they have here. */
function withPrefixes(text: string): string {
  return text.replace(MENTION, (match) => (match.startsWith('"') ? match : PREFIX + match));
}
