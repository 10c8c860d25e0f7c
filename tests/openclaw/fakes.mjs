// A Telegram Bot API and a scripted model, on one loopback port.

import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

export class Fakes extends EventEmitter {
  #server = createServer((request, response) => {
    this.#answer(request, response).catch((error) => this.emit("error", error));
  });
  #updates = [];
  #files = new Map();
  #nextId = 1;
  #script;
  #sent = [];

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.address = `http://127.0.0.1:${this.#server.address().port}`;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  /**
   * A user writes, and `script` plays the model. It is a generator, which gets the first request,
   * yields each tool call as `[name, arguments]`, gets back the next request, and returns the reply.
   * Gives everything that the chat was sent, up to a text that ends the turn.
   */
  async turn(chat, { text = "Hello", document, photo }, script) {
    const user = { id: chat, is_bot: false, first_name: `User ${chat}` };
    const id = this.#nextId++;
    const date = Math.floor(Date.now() / 1000);
    const message = { message_id: id, date, from: user, chat: { id: chat, type: "private" } };
    const stored = (data, path) => {
      this.#files.set(path, data);
      return { file_id: path, file_unique_id: path, file_size: data.length };
    };
    if (document) {
      message.document = { ...stored(document.data, `file_${id}`), file_name: document.name };
    }
    if (photo) message.photo = [{ ...stored(photo, `file_${id}.jpg`), width: 40, height: 20 }];
    message[document || photo ? "caption" : "text"] = text;
    const playing = { start: script };
    [this.#script, this.#sent] = [playing, []];
    this.#updates.push({ update_id: id, message });
    await once(this, "reply");
    if (playing.error) throw playing.error;
    return this.#sent;
  }

  async #answer(request, response) {
    const headers = { "content-type": request.headers["content-type"] ?? "" };
    const body = new Response(await buffer(request), { headers });
    const name = request.url.split("?")[0].split("/").at(-1);
    if (request.url.startsWith("/file/")) return response.end(this.#files.get(name));
    if (name === "completions") return this.#complete(await body.json(), response);
    const isForm = headers["content-type"].startsWith("multipart/");
    const params = isForm ? await readForm(body) : await body.json().catch(() => ({}));
    const answer = await this.#bot(name, params);
    response.writeHead(answer.error_code ?? 200, { "content-type": "application/json" });
    response.end(JSON.stringify(answer));
  }

  async #bot(method, params) {
    const ok = (result) => ({ ok: true, result });
    if (method === "getMe")
      return ok({ id: 123456, is_bot: true, first_name: "Bot", username: "a_bot" });
    if (method === "getFile") return ok({ file_id: params.file_id, file_path: params.file_id });
    if (method === "getUpdates") {
      this.emit("polling");
      this.#updates = this.#updates.filter((update) => update.update_id >= (params.offset ?? 0));
      if (this.#updates.length === 0) await setTimeout(200);
      return ok(this.#updates);
    }
    if (!method.startsWith("send") || method === "sendChatAction") return ok(true);
    if (params.file?.name === "refused.txt") {
      return { ok: false, error_code: 400, description: "Bad Request: not allowed here" };
    }
    const chat = Number(params.chat_id);
    const text = params.text ?? params.caption;
    this.#sent.push({ chat, text, file: params.file });
    if (text && !this.#script) setImmediate(() => this.emit("reply"));
    return ok({ message_id: this.#nextId++, date: 0, chat: { id: chat, type: "private" } });
  }

  #complete(request, response) {
    // A request with no tools is OpenClaw's own, to shorten a long history.
    const isTurn = request.tools?.length > 0;
    const { done, value } = isTurn
      ? step(this.#script, request)
      : { done: true, value: "A summary." };
    let delta = { content: value };
    if (done) {
      if (isTurn) this.#script = undefined;
    } else {
      const call = { name: value[0], arguments: JSON.stringify(value[1]) };
      const id = `call${this.#nextId++}`;
      delta = { tool_calls: [{ index: 0, id, type: "function", function: call }] };
    }
    const choices = [{ index: 0, delta, finish_reason: done ? "stop" : "tool_calls" }];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify({ id: "1", choices })}\n\ndata: [DONE]\n\n`);
  }
}

/** A script that fails still ends its turn, so that the chat is free for the next test. */
function step(script, request) {
  try {
    script.running ??= script.start(request);
    return script.running.next(request);
  } catch (error) {
    script.error = error;
    return { done: true, value: "The script failed." };
  }
}

/** The Bot API's client quotes no field names, which `Response.formData` insists on. */
async function readForm(body) {
  const boundary = body.headers.get("content-type").split("boundary=")[1];
  const text = Buffer.from(await body.arrayBuffer()).toString("latin1");
  const params = {};
  for (const part of text.split(`--${boundary}`).slice(1, -1)) {
    const end = part.indexOf("\r\n\r\n");
    const head = Buffer.from(part.slice(0, end), "latin1").toString();
    const data = Buffer.from(part.slice(end + 4, -2), "latin1");
    const fileName = /filename="?([^"\r]*)/.exec(head)?.[1];
    if (fileName) params.file = { name: fileName, data };
    else params[/name="?([^";\r]*)/.exec(head)[1]] = data.toString();
  }
  return params;
}
