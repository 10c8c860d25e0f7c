// A filecell tool in JavaScript: the top-level keys of a JSON file.

import { stripRoot } from "filecell:tool/context@1.1.0";
import { getDirectories } from "wasi:filesystem/preopens@0.2.12";

const LARGEST = 8n << 20n;
const TYPED = {
  "not-directory": "not-directory",
  "is-directory": "is-directory",
  "cross-device": "outside-workspace",
  "not-permitted": "denied",
  "no-device": "not-regular-file",
};

export function describe() {
  const path = { type: "string", description: "The file, in the workspace." };
  return {
    name: "json_keys",
    summary: "List the top-level keys of a JSON file.",
    schema: JSON.stringify({ type: "object", properties: { path }, required: ["path"] }),
  };
}

// Whatever is thrown is the contract's `tool-error`.
function readBytes(path) {
  const [[root]] = getDirectories();
  const relative = stripRoot(path) ?? path;
  for (const form of [relative, relative.normalize?.("NFC"), relative.normalize?.("NFD")]) {
    try {
      const file = root.openAt({ symlinkFollow: true }, form ?? relative, {}, { read: true });
      return [file.read(LARGEST, 0n)[0], file.stat().size];
    } catch ({ payload: code }) {
      if (code in TYPED) throw { tag: TYPED[code], val: path };
      if (code !== "no-entry") {
        throw { tag: "unreadable", val: { path, detail: "it cannot be opened" } };
      }
    }
  }
  throw { tag: "not-found", val: { path, found: [] } };
}

export function call(json) {
  const { path } = JSON.parse(json);
  const [bytes, actual] = readBytes(path);
  if (actual > LARGEST) {
    throw { tag: "too-large", val: { path, limit: "size", allowed: LARGEST, actual } };
  }
  try {
    const keys = Object.keys(JSON.parse(new TextDecoder().decode(bytes)));
    return { blocks: [{ tag: "text", val: JSON.stringify(keys) }], notes: [] };
  } catch {
    throw { tag: "unsupported-format", val: { path, detail: "it is not a JSON object" } };
  }
}
