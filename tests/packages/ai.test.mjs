import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs } from "ai";
import { tools } from "filecell/ai";
import { ALL_TOOLS, EVERY_TOOL, open } from "./scratch.mjs";

const CALLS = [
  ["read", { path: "absent.txt" }],
  ["read", { file_path: "a.txt", limit: "1" }],
  ["read", { path: "a.jpg" }],
  ["attach_file", { path: "a.txt" }],
];

/** Runs the agent, and gives the messages with the tools' results, as the model got them. */
async function results(t, createProvider, options, calls = CALLS) {
  const { workspace, root } = await open(t, ALL_TOOLS);
  writeFileSync(`${root}/a.txt`, "first line\nsecond line\n");
  copyFileSync("fixtures/sideways.jpg", `${root}/a.jpg`);
  const model = spawn("venv/bin/python", ["scripted_model.py", JSON.stringify(calls)]);
  t.after(() => model.kill());
  const baseURL = `${await once(model.stdout, "data")}`.trim();
  const { text } = await generateText({
    model: createProvider({ name: "scripted", baseURL, apiKey: "none" })("scripted"),
    tools: tools(workspace, "chat-7", options),
    stopWhen: stepCountIs(calls.length + 1),
    maxOutputTokens: 100,
    prompt: "Look at the files.",
  });
  const { messages, tools: offered } = JSON.parse(text);
  assert.ok(!JSON.stringify(offered).includes("writeOnly"));
  // Only OpenAI's API has the setting, and its strict mode would make every argument required.
  assert.ok(offered.every((tool) => !tool.function || tool.function.strict === false));
  return calls.map((_, index) => messages[2 * index + 2].content);
}

test("an error does not end the run, and a picture is said to be left out", async (t) => {
  const [error, text, picture, receipt] = await results(t, createOpenAICompatible);
  assert.match(error, /^error\[not_found\]/);
  assert.match(text, /^first line\n/);
  assert.ok(picture.includes("A picture was left out") && picture.length < 1000);
  assert.match(receipt, /delivered/i);
});

test("a picture arrives as a picture", async (t) => {
  const [[error], , [picture]] = await results(t, createAnthropic, { pictures: true });
  assert.ok(error.is_error);
  const { source } = picture.content.find((block) => block.type === "image");
  assert.equal(Buffer.from(source.data, "base64").toString("hex", 0, 2), "ffd8");
});

test("every built-in tool succeeds", async (t) => {
  const calls = EVERY_TOOL.map(({ tool, args }) => [tool, args]);
  const answers = await results(t, createOpenAICompatible, {}, calls);
  for (const [index, { answer }] of EVERY_TOOL.entries())
    assert.match(answers[index], RegExp(answer));
});
