"""A model on loopback, with OpenAI's and Anthropic's APIs. It pages through long.txt, looks at
a.jpg, attaches long.txt, and keeps each tool result as it arrived."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class PagingModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.picture, self.receipt = [], None, None
        self.script = self.play()
        self.calls = 0

    def play(self):
        arguments = {"path": "long.txt"}
        while arguments:
            self.pages.append(text_of((yield "read", arguments)))
            more = re.search(r"For more, call read with (\{.*\})", self.pages[-1])
            arguments = more and json.loads(more[1])
        self.picture = yield "read", {"path": "a.jpg"}
        self.receipt = text_of((yield "attach_file", {"path": "long.txt"}))

    def next_call(self, request):
        """Its id, the client's name for the tool, and the arguments. None ends the run."""
        names = [tool.get("function", tool)["name"] for tool in request.get("tools", [])]
        prefixes = [name.removesuffix("attach_file") for name in names if "attach_file" in name]
        if not prefixes:
            return None
        try:
            tool, arguments = self.script.send(last_result(request) if self.calls else None)
        except StopIteration:
            return None
        self.calls += 1
        return f"call_{self.calls}", prefixes[0] + tool, json.dumps(arguments)


def last_result(request):
    for message in reversed(request["messages"]):
        if message["role"] == "tool":
            return message["content"]
        for block in message["content"] if isinstance(message["content"], list) else []:
            if block["type"] == "tool_result":
                return block["content"]


def text_of(content):
    if isinstance(content, str):
        return content
    assert all(block["type"] == "text" for block in content), content
    return "\n".join(block["text"] for block in content)


def openai_events(call):
    delta = {"role": "assistant", "content": None if call else "Done."}
    if call:
        function = {"name": call[1], "arguments": call[2]}
        delta["tool_calls"] = [
            {"index": 0, "id": call[0], "type": "function", "function": function}
        ]
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    chunk = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    return f"data: {json.dumps({**chunk, 'choices': [choice]})}\n\ndata: [DONE]\n\n"


def anthropic_events(call):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": call[2]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m_{call and call[0]}", "role": "assistant", "content": [], "usage": usage}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    events = [
        {"type": "message_start", "message": {"type": "message", "model": "scripted", **message}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not request.get("stream"):
            return self.send_error(404)
        events = openai_events if "completions" in self.path else anthropic_events
        body = events(self.server.next_call(request)).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
