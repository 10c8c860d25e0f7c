import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Host } from "filecell";

export const ALL_TOOLS = { allowWrite: true, allowManage: true, onAttachment() {} };
/** A call of each built-in tool, in order, with a pattern for its answer. */
export const EVERY_TOOL = JSON.parse(readFileSync("every_tool.json", "utf8"));

/** A host with an empty cache and one workspace, which last as long as the test. */
export async function open(test, options = {}) {
  const base = mkdtempSync(join(tmpdir(), "filecell-"));
  const [root, state, cache] = ["files", "state", "cache"].map((name) => join(base, name));
  mkdirSync(root);
  const host = await Host.create({ state, cache, ...options });
  test.after(() => host.close().then(() => rmSync(base, { recursive: true })));
  const files = (ending) =>
    readdirSync(base, { recursive: true }).filter((name) => name.endsWith(ending));
  const outcomes = () =>
    files(".jsonl")
      .flatMap((log) => readFileSync(join(base, log), "utf8").trim().split("\n"))
      .map((line) => JSON.parse(line).outcome)
      .filter((outcome) => outcome !== "pending");
  return { host, workspace: host.workspace(root, { name: "acme" }), root, state, files, outcomes };
}
