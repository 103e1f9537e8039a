"""An OpenAI-compatible server on loopback.

with language_model(lambda prompt: prompt.upper()) as server:
    endpoint.save(folder, server.options)
    server.answer = lambda prompt: Reply(status=429, headers={"Retry-After": "0"})
"""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """`body` replaces the whole JSON document."""

    content: str | None = ""
    finish_reason: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    body: bytes | None = None


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**request, "path": self.path, "authorization": self.headers["Authorization"]})
        reply = self.server.answer(request["messages"][-1]["content"])
        reply = Reply(reply) if isinstance(reply, str) else reply
        choice = {"message": {"role": "assistant", "content": reply.content}, "finish_reason": reply.finish_reason}
        body = json.dumps({"choices": [choice]}).encode() if reply.body is None else reply.body
        time.sleep(reply.delay)
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {"Content-Length": str(len(body)), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def language_model(answer=lambda prompt: prompt):
    """`answer` maps the last prompt to a string or a Reply. The server has `answer`, `requests` and `options`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests = answer, []
        server.options = {"url": f"http://127.0.0.1:{server.server_port}/v1", "model": "qwen", "key": "test-key"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
