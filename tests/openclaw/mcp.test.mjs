// OpenClaw with no plugin, set up by the recipe in docs/clients.md. `filecell` must be on the PATH.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Gateway, last, longFile, readToEnd } from "./gateway.mjs";

test("over plain MCP, the first turn pages a long file whole and queues it", async (t) => {
  const gateway = new Gateway();
  t.after(() => gateway.stop());
  const manual = readFileSync(join(import.meta.dirname, "../../docs/clients.md"), "utf8");
  const recipe = /## OpenClaw over plain MCP.*?```json(.*?)```/s.exec(manual)[1];
  await gateway.configure({
    ...JSON.parse(recipe.replace("/path/to/project", gateway.workspace)),
    plugins: { allow: ["telegram"], slots: { memory: "none" } },
  });
  const { lines, data } = longFile("这是一个很长的文件");
  writeFileSync(join(gateway.workspace, "long.txt"), data);
  await gateway.start();
  await gateway.fakes.turn(111, {}, function* () {
    assert.deepEqual(yield* readToEnd("filecell__read", "long.txt"), lines);
    const receipt = last("tool", yield ["filecell__attach_file", { path: "long.txt" }]);
    assert.match(receipt, /has not been sent yet/);
    return "Read.";
  });
});
