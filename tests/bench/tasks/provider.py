"""The model's server on loopback. It keeps the clock and the bill, and asks a player what to reply."""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tasks.billing import Cache, Usage
from tasks.requests import Request
from tasks.wire import Reply, render

# A summary holds no facts, and has the same length for every agent: about 600 tokens.
SUMMARY = "The user asked for several things in this project, and each of them was looked at and answered. " * 30
SIDE_REPLIES = {"summary": Reply(SUMMARY), "title": Reply("Work on the project")}
JSON_TYPE = "application/json"


def refusal(message: str) -> tuple[int, str, str]:
    error = {"type": "invalid_request_error", "message": message}
    return 400, JSON_TYPE, json.dumps({"type": "error", "error": error})


class Provider(ThreadingHTTPServer):
    def __init__(self, window: int | None, dump: Path | None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.window = window
        self.dump = dump
        self.player: Callable[[Request], Reply] = lambda _: Reply("Done.")
        self.failure: Exception | None = None
        self.cache = Cache()
        self.usages: list[Usage] = []
        self.clock = 0.0
        self.waited = 0.0
        self.lock = threading.Lock()

    def answer(self, request: Request) -> tuple[int, str, str]:
        size = sum(part.tokens for part in request.parts)
        if self.window and size > self.window:
            return refusal(f"prompt is too long: {size} tokens > {self.window} maximum")
        kind = request.kind()
        try:
            reply = SIDE_REPLIES.get(kind) or self.player(request)
        except Exception as error:  # noqa: BLE001 - the thread that runs the task reports it
            self.failure = error
            return refusal("the task cannot go on")
        usage = self.cache.charge(request, self.clock)
        usage.output = reply.tokens()
        self.usages.append(usage)
        if kind != "title":  # Nobody waits for a title.
            self.clock += usage.seconds
            self.waited += usage.seconds
        if self.dump:
            name = f"{len(self.usages):03}-{kind}"
            listing = f"cost {usage.cost:.0f}: {usage}\n{request.listing()}=== reply\n" + "\n".join(reply.pieces())
            (self.dump / f"{name}.txt").write_text(listing + "\n")
            (self.dump / f"{name}.json").write_text(json.dumps(request.body))
        return 200, *render(request.body, reply, usage)


class Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = self.path.partition("?")[0]
        if route.endswith(("/messages", "/responses")):
            with self.server.lock:
                status, content_type, text = self.server.answer(Request(json.loads(raw)))
        elif route.endswith("/count_tokens"):
            tokens = sum(part.tokens for part in Request(json.loads(raw)).parts)
            status, content_type, text = 200, JSON_TYPE, json.dumps({"input_tokens": tokens})
        else:
            status, content_type, text = 404, JSON_TYPE, "{}"
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

    def log_message(self, format: str, *args: object) -> None:
        pass
