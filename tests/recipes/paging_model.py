"""A model on loopback. It pages through two long files, looks at a.jpg, attaches a file, asks
twice for one that is not there, and keeps each tool result as it arrived."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from apis import BY_PATH

PICTURE_PARTS = ("image", "image_url", "input_image")


class PagingModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.pages = {"long.txt": [], "short.txt": []}
        self.about_picture = self.receipt = self.request = None
        self.has_picture = self.is_finished = False
        self.script = self.play()
        self.calls = 0

    def play(self):
        for path, pages in self.pages.items():
            arguments = {"path": path}
            while arguments:
                pages.append((yield "read", arguments))
                more = re.search(r"For more, call read with (\{.*\})", pages[-1])
                arguments = more and json.loads(more[1])
        self.about_picture = yield "read", {"path": "a.jpg"}
        self.has_picture = has_picture(self.request)
        self.receipt = yield "attach_file", {"path": "long.txt"}
        for path in ("missing.txt", "gone.txt"):
            yield "read", {"path": path}
        self.is_finished = True

    def next_call(self, api, request):
        """Its id, the client's name for the tool, and the arguments. None ends the run."""
        names = api.tools(request)
        prefixes = [name.removesuffix("attach_file") for name in names if "attach_file" in name]
        if not prefixes:
            return None
        self.request = request
        try:
            result = text_of(api.last_result(request)) if self.calls else None
            tool, arguments = self.script.send(result)
        except StopIteration:
            return None
        self.calls += 1
        return f"call_{self.calls}", prefixes[0] + tool, arguments


def text_of(content):
    """Some clients pass a list of blocks on as JSON text, which a model reads as well."""
    if isinstance(content, str):
        if not re.match(r'\[\{?"', content):
            return content
        content = json.loads(content)
    return "\n".join(b if isinstance(b, str) else b.get("text", "") for b in content)


def has_picture(value):
    """Whether a request holds a picture as a part of its own, and not as text."""
    if isinstance(value, list):
        return any(map(has_picture, value))
    if not isinstance(value, dict):
        return False
    is_picture = value.get("type") in PICTURE_PARTS or "inlineData" in value
    return is_picture or any(map(has_picture, value.values()))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = urlsplit(self.path).path
        api = next((api for end, api in BY_PATH.items() if path.endswith(end)), None)
        if not api:
            return self.send_error(404)
        answer = api.answer(request, self.server.next_call(api, request))
        is_stream = isinstance(answer, str)
        body = (answer if is_stream else json.dumps(answer)).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
