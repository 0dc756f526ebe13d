"""An OpenAI-compatible server on loopback, whose answers a test scripts."""

import contextlib
import json
import re
import threading
from collections import Counter
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from generation.systems import register_endpoint

HANG_UP = (None, "")


class Call(NamedTuple):
    number: int  # of the dialogue, as `builders.dialogue_corpus` counts
    attempt: int  # at that dialogue, from 1
    path: str
    headers: Message
    body: dict


def completion(content):
    return 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]})


def usual(call):
    return completion(f"Reply {call.number}.")


class ChatServer(ThreadingHTTPServer):
    """`script(call)` gives a status and a body."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.calls, self.asked, self.lock = usual, [], Counter(), threading.Lock()
        self.retry_after = "0.001"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def system(self, name="chat", **options):
        return register_endpoint(name, self.url, "some-model", None, **options)

    def fail(self, numbers, status=400, body="Too long."):
        self.script = lambda call: (status, body) if call.number in numbers else usual(call)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        found = re.search(r"\d+", " ".join(message["content"] for message in body["messages"]))
        number = int(found[0]) if found else 0
        with server.lock:
            server.asked[number] += 1
            call = Call(number, server.asked[number], self.path, self.headers, body)
            server.calls.append(call)
        status, text = server.script(call)
        if status is None:
            return
        content = text.encode() if isinstance(text, str) else text
        with contextlib.suppress(ConnectionError):  # tests kill callers
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Retry-After", server.retry_after)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass
