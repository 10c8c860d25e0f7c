// A filecell tool in JavaScript, on the bare contract: the top-level keys of a JSON file.

import { read, resolve } from "filecell:tool/files@2.0.0";

const LARGEST = 8n << 20n;

export function describe() {
  const path = { type: "string", description: "The file, in the workspace." };
  return {
    name: "json_keys",
    summary: "List the top-level keys of a JSON file.",
    schema: JSON.stringify({ type: "object", properties: { path }, required: ["path"] }),
  };
}

// Whatever is thrown is the contract's `tool-error`.
export function call(json) {
  const { path, opened } = resolve(JSON.parse(json).path, "file");
  const { handle, size: actual } = opened;
  if (actual > LARGEST) {
    throw { tag: "too-large", val: { path, limit: "size", allowed: LARGEST, actual } };
  }
  const bytes = read(handle, 0n, LARGEST);
  try {
    const keys = Object.keys(JSON.parse(new TextDecoder().decode(bytes)));
    return { blocks: [{ tag: "text", val: JSON.stringify(keys) }], notes: [] };
  } catch {
    throw { tag: "unsupported-format", val: { path, detail: "it is not a JSON object" } };
  }
}
