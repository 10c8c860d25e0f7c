// Makes calls through the Node package, for the data cases and the benchmark: a line of JSON in,
// and a line out.

import { createInterface } from "node:readline";
import { Host, ToolError } from "filecell";

const setup = JSON.parse(process.argv[2]);
const { state, deny, limits, root, offer } = setup;
const { allow_write: allowWrite, allow_manage: allowManage } = setup;
const host = await Host.create({ state, allowWrite, allowManage, deny, limits });
const workspace = host.workspace(root, { offer });

async function answer(request) {
  const started = performance.now();
  try {
    const reply = await workspace.call("test", request.tool, request.arguments);
    const seconds = (performance.now() - started) / 1000;
    const attachments = reply.attachments.map(({ mediaType, ...rest }) => ({
      ...rest,
      media_type: mediaType,
    }));
    return { seconds, ...reply, attachments };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    const { code, retryable, tool, message } = error;
    return { error: { code, retryable, tool, message } };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await answer(JSON.parse(line))));
}
await host.close();
