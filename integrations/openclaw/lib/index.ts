/** The plugin's entry: it connects OpenClaw's hooks to the parts beside this file. */

import { definePluginEntry, type OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry";
import { resolveStateDir } from "openclaw/plugin-sdk/state-paths";
import { blockReason } from "./built_ins.js";
import { Chats, type Settings } from "./chats.js";
import { warnings } from "./check.js";
import { guardReply } from "./guard.js";
import { Inbox } from "./inbox.js";
import { identify } from "./owners.js";
import { Sender } from "./sender.js";
import { TOOL_NAMES, toolsFor } from "./tools.js";

const GUIDANCE =
  "Files: use the filecell_ tools. What the user sent is in uploads/. The only way to send a " +
  "file is filecell_attach_file; MEDIA: lines do not send local files. If a file is not there, " +
  "say so; never guess a name.";

interface Parts {
  chats: Chats;
  inbox: Inbox;
  sender: Sender;
}

/**
 * OpenClaw loads and registers a plugin more than once, and may take a hook from one registration
 * and a tool from another. So those with the same settings share their parts.
 */
function partsFor(settings: Settings): Parts {
  const key = Symbol.for("filecell-openclaw");
  const global = globalThis as { [key]?: Map<string, Parts> };
  global[key] ??= new Map();
  let parts = global[key].get(JSON.stringify(settings));
  if (!parts) {
    const sender = new Sender(resolveStateDir());
    const chats = new Chats(settings, resolveStateDir(), (file) => sender.send(file));
    parts = { chats, sender, inbox: new Inbox(chats) };
    global[key].set(JSON.stringify(settings), parts);
  }
  return parts;
}

function register(api: OpenClawPluginApi): void {
  const settings: Settings = api.pluginConfig ?? {};
  const { chats, inbox, sender } = partsFor(settings);

  api.registerService({
    id: "filecell",
    start({ config }) {
      for (const warning of warnings(config, settings)) api.logger.warn(`filecell: ${warning}`);
      // So that a mistake in the settings shows now, and not at the first message.
      chats.check();
    },
    stop: () => chats.close(),
  });

  api.registerTool(
    (context) => {
      const { sessionKey: chat, messageChannel, agentAccountId, requesterSenderId } = context;
      const person = identify(api.config, messageChannel, agentAccountId, requesterSenderId);
      const delivery = context.delivery && {
        delivery: context.delivery,
        to: context.deliveryContext?.to,
      };
      return chat ? toolsFor({ chat, person, delivery, chats, inbox, sender }) : null;
    },
    { names: TOOL_NAMES },
  );

  // Of the inbound hooks, only this one is awaited and has the name that the user gave a file.
  api.on("reply_dispatch", async ({ sessionKey, ctx }) => {
    const channel = ctx.OriginatingChannel ?? ctx.Provider;
    const person = identify(api.config, channel, ctx.AccountId, ctx.SenderId);
    if (!sessionKey || chats.owners.refusal(sessionKey, person)) return;
    await inbox.receive(sessionKey, ctx.media ?? [], api.logger);
  });

  api.on("before_prompt_build", (_, context) => {
    const { sessionKey, channel, accountId, senderId } = context;
    if (!sessionKey) return;
    const person = identify(api.config, channel, accountId, senderId);
    const refusal = chats.owners.refusal(sessionKey, person);
    if (refusal) return { appendSystemContext: GUIDANCE, appendContext: `Files: ${refusal}` };
    chats.noteContext(sessionKey, context.contextTokenBudget);
    return { appendSystemContext: GUIDANCE, appendContext: inbox.takeNews(sessionKey) };
  });

  api.on("message_sent", ({ success, to }, { sessionKey }) => {
    if (success) sender.noteSent(sessionKey, to);
  });

  api.on("reply_payload_sending", ({ payload, kind, sessionKey }) => {
    const guarded = guardReply(payload, sender, api.logger);
    const outgoing = kind === "final" ? sender.addQueued(sessionKey, guarded) : guarded;
    return outgoing === payload ? undefined : { payload: outgoing };
  });
  api.on("before_tool_call", (call, { sessionKey }) => {
    const reason = blockReason(call, { chat: sessionKey, settings, sender });
    return reason ? { block: true, blockReason: reason } : undefined;
  });
}

export default definePluginEntry({
  id: "filecell",
  name: "filecell",
  description: "Sandboxed file tools, with a workspace for each chat",
  register,
});
