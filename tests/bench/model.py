"""Starts the scripted model and talks to its control routes."""

import json
import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any

Json = dict[str, Any]
KEY = "made-up-key"


@dataclass(frozen=True)
class Request:
    """A request of the agent loop. Times are seconds since 1970."""

    arrived: float
    answered: float
    size: int


class Model:
    def __init__(self) -> None:
        program = os.environ["TINE_SCRIPTED_MODEL"]
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        self.url = self.process.stdout.readline().strip()
        self.connection = HTTPConnection(self.url.removeprefix("http://"))

    def close(self) -> None:
        self.process.communicate()

    def load(self, steps: Iterable[Json] = (), keep_last: int = 100) -> None:
        self.call("POST", "/reset")
        self.call("POST", "/options", {"lenient": True, "keepLast": keep_last})
        self.call("POST", "/script", list(steps))

    def turns(self) -> list[Request]:
        seen = self.call("GET", "/timings")
        return [Request(each["arrived"], each["answered"], each["bytes"]) for each in seen if each["kind"] == "turn"]

    def last_body(self) -> str:
        return str([each for each in self.call("GET", "/requests") if each["kind"] == "turn"][-1]["raw"])

    def call(self, method: str, path: str, body: object = None) -> Any:
        self.connection.request(method, path, json.dumps(body).encode())
        response = self.connection.getresponse()
        answer = json.load(response)
        if response.status != 200:
            raise RuntimeError(f"the scripted model refused {path}: {answer}")
        return answer
