// Real OpenClaw in a folder of its own, with everything that would call out switched off.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Fakes } from "./fakes.mjs";

const OPENCLAW = join(
  import.meta.dirname,
  "../../integrations/openclaw/node_modules/openclaw/openclaw.mjs",
);

export class Gateway {
  home = mkdtempSync(join(tmpdir(), "filecell-openclaw-"));
  workspace = join(this.home, "workspace");
  fakes = new Fakes();
  log = "";
  #child;
  #env = {
    PATH: process.env.PATH,
    HOME: this.home,
    TMPDIR: this.home,
    DO_NOT_TRACK: "1",
    OPENCLAW_NO_AUTO_UPDATE: "1",
    OPENCLAW_DISABLE_BONJOUR: "1",
    OPENCLAW_OFFLINE: "1",
    NO_COLOR: "1",
    npm_config_offline: "true",
  };

  /** Writes the configuration: an offline one, with `more` laid over its top level. */
  async configure(more) {
    await this.fakes.start();
    const model = {
      id: "m",
      name: "m",
      input: ["text", "image"],
      contextWindow: 128000,
      maxTokens: 4096,
    };
    const provider = {
      baseUrl: `${this.fakes.address}/v1`,
      apiKey: "none",
      api: "openai-completions",
    };
    const config = {
      update: { checkOnStart: false, auto: { enabled: false } },
      logging: { file: join(this.home, "gateway.log") },
      telemetry: { enabled: false },
      discovery: { mdns: { mode: "off" } },
      gateway: {
        mode: "local",
        bind: "loopback",
        port: await freePort(),
        auth: { mode: "token", token: "a-token-for-this-test-only" },
        controlUi: { enabled: false },
      },
      models: {
        mode: "replace",
        catalogRefresh: { enabled: false },
        providers: { scripted: { ...provider, models: [model] } },
      },
      agents: {
        defaults: {
          model: { primary: "scripted/m" },
          workspace: this.workspace,
          skipBootstrap: true,
          heartbeat: { every: "0m" },
        },
      },
      channels: {
        telegram: {
          enabled: true,
          botToken: "123456:fake",
          apiRoot: this.fakes.address,
          dmPolicy: "allowlist",
          allowFrom: ["111", "222", "333", "444"],
          streaming: { mode: "off" },
        },
      },
      ...more,
    };
    mkdirSync(this.workspace);
    mkdirSync(join(this.home, ".openclaw"));
    writeFileSync(join(this.home, ".openclaw/openclaw.json"), JSON.stringify(config));
  }

  run(...args) {
    execFileSync(process.execPath, [OPENCLAW, ...args], { env: this.#env, cwd: this.home });
  }

  /** With the manual's line for a machine that has no terminal. */
  install(tarball) {
    const manual = readFileSync(join(import.meta.dirname, "../../docs/openclaw.md"), "utf8");
    const words = /^openclaw (plugins install .*--force.*)$/m.exec(manual)[1].split(" ");
    this.run(...words.map((word) => (word.startsWith("npm-pack:") ? `npm-pack:${tarball}` : word)));
  }

  async restart(setting, value) {
    await this.#end();
    this.run("config", "set", setting, value);
    await this.start();
  }

  async start() {
    const options = { env: this.#env, cwd: this.home };
    this.#child = spawn(process.execPath, [OPENCLAW, "gateway", "run"], options);
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream.on("data", (data) => {
        this.log += data;
        if (process.env.SHOW_LOG) process.stderr.write(data);
      });
    }
    const exited = once(this.#child, "exit").then(() => false);
    if (!(await Promise.race([once(this.fakes, "polling"), exited]))) throw new Error(this.log);
  }

  async #end() {
    if (this.#child?.kill()) {
      // It would wait for minutes on a turn that a failed test left open.
      const timer = setTimeout(() => this.#child.kill("SIGKILL"), 20_000);
      await once(this.#child, "exit");
      clearTimeout(timer);
    }
  }

  async stop() {
    await this.#end();
    this.fakes.stop();
    rmSync(this.home, { recursive: true, force: true });
  }
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function textOf({ content }) {
  return typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n");
}

/** The text of the newest message from this role, in a request to the model. */
export function last(role, request) {
  return textOf(request.messages.findLast((message) => message.role === role));
}

export function userText(request) {
  return request.messages
    .filter((message) => message.role === "user")
    .map(textOf)
    .join("\n");
}

export function longFile(words) {
  const lines = Array.from({ length: 5000 }, (_, index) => `line ${index + 1} ${words}`);
  return { lines, data: Buffer.from(`${lines.join("\n")}\n`) };
}

/** A part of a script: follows each next call, and gives the lines that reached the model. */
export function* readToEnd(tool, path) {
  const received = [];
  for (let args = { path }; args; ) {
    const page = last("tool", yield [tool, args]);
    received.push(...page.split("\n").filter((line) => line.startsWith("line ")));
    args = JSON.parse(/For more, call \w+ with (.*)/.exec(page)?.[1] ?? "null");
  }
  return received;
}
