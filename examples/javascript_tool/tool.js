// A filecell tool in JavaScript, on the bare contract: the top-level keys of a JSON file.

import { openFile } from "filecell:tool/paths@1.1.0";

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
  const { handle, path, size: actual } = openFile(JSON.parse(json).path);
  if (actual > LARGEST) {
    throw { tag: "too-large", val: { path, limit: "size", allowed: LARGEST, actual } };
  }
  const [bytes] = handle.read(LARGEST, 0n);
  try {
    const keys = Object.keys(JSON.parse(new TextDecoder().decode(bytes)));
    return { blocks: [{ tag: "text", val: JSON.stringify(keys) }], notes: [] };
  } catch {
    throw { tag: "unsupported-format", val: { path, detail: "it is not a JSON object" } };
  }
}
