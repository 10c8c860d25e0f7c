/** A workspace's tools, for the Vercel AI SDK. It needs the `ai` package. */

import { jsonSchema, type Tool, type ToolResultPart, tool } from "ai";
import { type Reply, textOf, type Workspace } from "./index.js";

export interface ToolsOptions {
  /**
   * Whether the model's API takes pictures in a tool's result. If not, which is the default, the
   * model is told that one was left out.
   */
  pictures?: boolean;
}

/** The tools, run for `caller`. The SDK gives the model a `ToolError` as its message. */
export function tools(
  workspace: Workspace,
  caller: string,
  { pictures = false }: ToolsOptions = {},
): Record<string, Tool<unknown, Reply>> {
  const entries = workspace.tools().map(({ name, description, schema }) => [
    name,
    tool({
      description,
      // With no validator the SDK checks nothing, so filecell's leniency holds.
      inputSchema: jsonSchema<unknown>(schema),
      // In strict mode, OpenAI's Responses API makes every argument required.
      strict: false,
      execute: (args, { abortSignal }) =>
        workspace.call(caller, name, args, { signal: abortSignal }),
      toModelOutput: ({ output }) => forModel(output, pictures),
    }),
  ]);
  return Object.fromEntries(entries);
}

function forModel(reply: Reply, pictures: boolean): ToolResultPart["output"] {
  // Some providers turn a list of blocks into JSON text, so one is sent only when it is needed.
  if (!pictures || reply.content.every((block) => block.type === "text")) {
    return { type: "text", value: textOf(reply) };
  }
  return {
    type: "content",
    value: reply.content.map((block) =>
      block.type === "text"
        ? block
        : { type: "file", mediaType: block.mimeType, data: { type: "data", data: block.data } },
    ),
  };
}
