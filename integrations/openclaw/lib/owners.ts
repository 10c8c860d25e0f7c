/**
 * Whose files an agent's main session holds.
 *
 * Without `dmScope`, every direct chat is that one session, with one transcript. A folder for each
 * sender would not keep them apart, since what one has read stays in the transcript. So the tools
 * serve only the first sender there.
 */

import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { OpenClawConfig } from "openclaw/plugin-sdk/plugin-entry";
import { folderName } from "./names.js";

/** A sender, in lower case as in a session's key. */
export interface Person {
  channel: string;
  account: string;
  id: string;
  /** Their name in `session.identityLinks`, which they have on every channel. */
  link?: string;
}

const MAIN_SESSION = /^(global|agent:[^:]+:(main|global))$/;
const DIRECT_SESSION = /^(agent:[^:]+):(?:([^:]+):)?(?:([^:]+):)?direct:(.+)$/;

const SHARED_SESSION =
  "all direct chats of this agent share one session, so its files are kept to the first person " +
  "who wrote. No file of this user was stored, and none can be read or sent. Tell the user that " +
  'the operator must set session.dmScope to "per-channel-peer" in openclaw.json.';

/** `undefined` for a turn that no channel's user began: a scheduled one, or one in the Control UI. */
export function identify(
  config: OpenClawConfig,
  channel = "",
  account = "default",
  id = "",
): Person | undefined {
  const plain = (text: string): string => text.trim().toLowerCase();
  const person = { channel: plain(channel), account: plain(account), id: plain(id) };
  if (!person.id) return undefined;
  const links = Object.entries(config.session?.identityLinks ?? {});
  const link = links.find(([, ids]) => ids.some((id) => isNamed(person, plain(id))))?.[0];
  return link ? { ...person, link: plain(link) } : person;
}

function isNamed({ channel, id }: Person, name: string): boolean {
  return name === id || name === `${channel}:${id}`;
}

function isSame(a: Person, b: Person): boolean {
  const isLinked = a.link !== undefined && a.link === b.link;
  return isLinked || (a.channel === b.channel && a.account === b.account && a.id === b.id);
}

export class Owners {
  readonly #state: string;
  readonly #isShared: boolean;

  /** With `isShared`, the operator wants all chats to have the same files. */
  constructor(state: string, isShared: boolean) {
    this.#state = state;
    this.#isShared = isShared;
  }

  /** Why this turn gets no files, if it does not. The first person to ask becomes the owner. */
  refusal(chat: string, person: Person | undefined): string | undefined {
    if (this.#isShared || !MAIN_SESSION.test(chat)) return undefined;
    const hasOthers = join(this.#folder(chat), "has-other-senders");
    // Such a turn answers on the route that was used last, which may be anyone's.
    if (!person) return existsSync(hasOthers) ? SHARED_SESSION : undefined;
    const owner = this.#owner(chat);
    if (owner && !isSame(owner, person)) {
      writeFileSync(hasOthers, "");
      return SHARED_SESSION;
    }
    // This also takes in a link that the operator has added since.
    if (!owner || owner.link !== person.link) this.#save(chat, person);
    return undefined;
  }

  /** The main session, if this is a direct chat of the person who owns that. */
  earlierSession(chat: string): string | undefined {
    const [, agent, channel, account, peer] = DIRECT_SESSION.exec(chat) ?? [];
    const main = `${agent}:main`;
    const owner = agent && this.#owner(main);
    if (!owner) return undefined;
    const isSender =
      peer === owner.id &&
      (channel ?? owner.channel) === owner.channel &&
      (account ?? owner.account) === owner.account;
    return isSender || peer === owner.link ? main : undefined;
  }

  #folder(chat: string): string {
    return join(this.#state, "openclaw", folderName(chat));
  }

  /** Throws if the file is there and cannot be read, which refuses the call. */
  #owner(chat: string): Person | undefined {
    const file = join(this.#folder(chat), "owner.json");
    return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  }

  #save(chat: string, person: Person): void {
    const file = join(this.#folder(chat), "owner.json");
    mkdirSync(this.#folder(chat), { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.tmp`, JSON.stringify(person), { flush: true });
    renameSync(`${file}.tmp`, file);
  }
}
