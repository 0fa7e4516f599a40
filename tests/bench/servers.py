"""Clients for the long-running servers: `tine serve` and `codex app-server`."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent import PROMPT, Agent
from model import Json


class Server:
    """JSON-RPC over stdio."""

    def __init__(self, agent: Agent, subcommand: str) -> None:
        pipe, command = subprocess.PIPE, [*agent.program, subcommand]
        with (agent.root / "server.log").open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=agent.project, env=agent.env, stdin=pipe, stdout=pipe, stderr=log
            )
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.last_id = 0
        self.last_ms = 0.0
        self.notifications: list[Json] = []

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def frame(self, body: bytes) -> bytes:
        raise NotImplementedError

    def read(self) -> bytes:
        raise NotImplementedError

    def turn(self) -> None:
        """Sends a prompt in the server's session, which the first call starts, and waits for the turn's end."""
        raise NotImplementedError

    def send(self, message: Json) -> None:
        self.input.write(self.frame(json.dumps({"jsonrpc": "2.0", **message}).encode()))
        self.input.flush()

    def request(self, method: str, params: Json) -> Any:
        """Also sets `last_ms`: the time until the response has been read, before it is parsed."""
        self.last_id += 1
        started = time.perf_counter()
        self.send({"id": self.last_id, "method": method, "params": params})
        while True:
            body = self.read()
            self.last_ms = (time.perf_counter() - started) * 1000
            message = json.loads(body)
            if "method" in message:
                self.notifications.append(message)
            elif "error" in message:
                raise RuntimeError(f"{method} failed: {message['error']}")
            else:
                return message["result"]

    def ms(self, method: str, params: Json) -> float:
        self.request(method, params)
        return self.last_ms

    def wait_for(self, test: Callable[[Json], bool]) -> None:
        """Drops notifications up to and with the first that passes."""
        while not test(self.notifications.pop(0) if self.notifications else json.loads(self.read())):
            pass

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def cpu_ms(self) -> dict[str, float]:
        """By thread."""
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return {thread.name: int((thread / "schedstat").read_text().split()[0]) / 1e6 for thread in threads}


class TineServer(Server):
    def __init__(self, agent: Agent) -> None:
        super().__init__(agent, "serve")
        folder = {"uri": agent.project.as_uri(), "name": "project"}
        self.request("initialize", {"capabilities": {}, "workspaceFolders": [folder]})
        self.send({"method": "initialized", "params": {}})
        self.session = ""

    def frame(self, body: bytes) -> bytes:
        return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)

    def read(self) -> bytes:
        header = self.output.readline()
        while self.output.readline().strip():
            pass
        return self.output.read(int(header.removeprefix(b"Content-Length:")))

    def turn(self) -> None:
        self.session = self.session or self.request("tine/new", {})["session"]["id"]
        self.notifications.clear()
        self.request("tine/prompt", {"sessionId": self.session, "text": PROMPT})
        self.wait_for(lambda message: message.get("params", {}).get("status") == "idle")


class CodexServer(Server):
    def __init__(self, agent: Agent) -> None:
        super().__init__(agent, "app-server")
        self.request("initialize", {"clientInfo": {"name": "bench", "version": "1"}})
        self.send({"method": "initialized"})
        self.thread = ""

    def frame(self, body: bytes) -> bytes:
        return body + b"\n"

    def read(self) -> bytes:
        return self.output.readline()

    def turn(self) -> None:
        self.thread = self.thread or self.request("thread/start", {})["thread"]["id"]
        self.request("turn/start", {"threadId": self.thread, "input": [{"type": "text", "text": PROMPT}]})
        self.wait_for(lambda message: message.get("method") == "turn/completed")
