import * as z from "zod";
import { openFile, tool, unsupported } from "./filecell.js";

export const { describe, call } = tool({
  name: "my_tool",
  summary: "Count the lines, words and bytes of a text file in the workspace.",
  arguments: z.object({
    path: z.string().describe("The file, relative to the workspace."),
  }),
  run({ path }) {
    // Finds the file under any spelling, or fails with an error that the model can act on.
    const file = openFile(path);
    const bytes = file.readAll(16 << 20);
    let text;
    try {
      text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    } catch {
      throw unsupported(file.path, "it is not UTF-8 text");
    }
    const lines = text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0;
    const words = text.match(/\S+/g)?.length ?? 0;
    return { text: `${lines} lines, ${words} words, ${bytes.length} bytes` };
  },
});
