"""A model on loopback, with OpenAI's and Anthropic's APIs. It makes the given tool calls, one a
turn, and then answers with the last request that it got, so that a test sees what reached it.

usage: scripted_model.py '[["read", {"path": "a.txt"}], ...]'. It prints its address.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

CALLS = json.loads(sys.argv[1])


def openai_answer(call_id, call, text):
    message = {"role": "assistant", "content": text}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if call else "stop"}
    return {"id": call_id, "created": 0, "model": "scripted", "choices": [choice]}


def anthropic_answer(call_id, call, text):
    block = {"type": "text", "text": text}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call[0], "input": call[1]}
    return {
        "id": call_id,
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [block],
        "stop_reason": "tool_use" if call else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["content-length"])).decode()
        turn = sum(message["role"] == "assistant" for message in json.loads(request)["messages"])
        call = CALLS[turn] if turn < len(CALLS) else None
        answer = openai_answer if "completions" in self.path else anthropic_answer
        body = json.dumps(answer(f"call_{turn}", call, None if call else request)).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = HTTPServer(("127.0.0.1", 0), Model)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
