"""A local OpenAI-compatible endpoint with scripted replies."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from memhooks.base.config import save_setting


@contextmanager
def serving(home, *replies):
    """Point the home at a server, and yield the requests that it gets.

    A reply is the model's text, raw bytes or an HTTP status, or a function that makes one of those
    from the text that was sent. The last one repeats.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = replies[min(len(requests), len(replies) - 1)]
            requests.append({"path": self.path, "headers": dict(self.headers), **body})
            if callable(reply):
                reply = reply(body["messages"][-1]["content"])
            if isinstance(reply, int):
                self.send_error(reply)
                return
            if isinstance(reply, str):
                reply = json.dumps({"choices": [{"message": {"content": reply}}]}).encode()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        save_setting(home, "llm_url", f"http://127.0.0.1:{server.server_port}/v1")
        save_setting(home, "llm_model", "scripted")
        try:
            yield requests
        finally:
            server.shutdown()
