#!/usr/bin/env python3
"""A whole Tine frontend: sends one prompt, prints the conversation as it streams, and asks about approvals.

Usage, in a project's folder: client.py PATH_TO_TINE PROMPT
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Client:
    def __init__(self, tine: str) -> None:
        self.server = subprocess.Popen([tine, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.server.stdin and self.server.stdout
        self.input, self.output = self.server.stdin, self.server.stdout
        self.last_id = 0
        self.updates: list[Json] = []
        self.printed: dict[str, str] = {}

    def send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def receive(self) -> Json:
        """Reads one message. An update can come before a response, so it waits in a queue."""
        length = 0
        while header := self.output.readline().strip():
            if header.startswith(b"Content-Length:"):
                length = int(header.split(b":")[1])
        if not length:
            sys.exit("The server exited.")
        message: Json = json.loads(self.output.read(length))
        if message.get("method") == "tine/update":
            self.updates.append(message["params"])
        return message

    def request(self, method: str, params: Json | None) -> Any:
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        while "method" in (message := self.receive()) or message["id"] != self.last_id:
            pass
        if "error" in message:
            sys.exit(message["error"]["message"])
        return message["result"]

    def draw(self, change: Json) -> None:
        """Draws a snapshot or an update. An editor would replace an item; a terminal can only add what is new."""
        for item in change.get("items", []):
            if item["id"] not in self.printed:
                print(f"\n[{item['kind']}] {item.get('title', '')}")
            self.extend(item["id"], item["text"].removeprefix(self.printed.get(item["id"], "")))
        for delta in change.get("deltas", []):
            self.extend(delta["id"], delta["text"])

    def extend(self, item: str, text: str) -> None:
        self.printed[item] = self.printed.get(item, "") + text
        print("".join(each for each in text if each.isprintable() or each in "\n\t"), end="", flush=True)

    def approve(self, session: str, approval: Json) -> None:
        choices = {choice["key"]: choice for choice in approval["choices"]}
        menu = ", ".join(f"{key}: {choice['label']}" for key, choice in choices.items())
        self.extend(approval["id"], f"\n{approval['title']}\n{approval['text']}\n")
        while (choice := choices.get(input(f"{menu}? "))) is None:
            pass
        answer = {"sessionId": session, "approvalId": approval["id"], "choice": choice["id"]}
        if field := choice.get("field"):
            answer["text"] = input(f"{field['title']}: ") or field["value"]
        self.request("tine/answer", answer)

    def converse(self, prompt: str) -> None:
        session = self.request("tine/new", {})["session"]["id"]
        outcome = self.request("tine/prompt", {"sessionId": session, "text": prompt})
        print(outcome.get("text", ""), end="")
        state = self.request("tine/snapshot", {"sessionId": session})
        self.draw(state)
        while state["status"] != "idle":
            for approval in state["approvals"]:
                if approval["id"] not in self.printed:
                    self.approve(session, approval)
            while not self.updates:
                self.receive()
            update = self.updates.pop(0)
            if update["seq"] <= state["seq"]:
                continue
            if update["seq"] > state["seq"] + 1 or update.get("reset"):
                update = self.request("tine/snapshot", {"sessionId": session})
            self.draw(update)
            state |= update
        print(f"\n\n{state['gauge']['label']}")


if __name__ == "__main__":
    client = Client(sys.argv[1])
    folders = [{"uri": Path.cwd().as_uri(), "name": Path.cwd().name}]
    options = {"protocolVersion": 1}
    client.request("initialize", {"capabilities": {}, "workspaceFolders": folders, "initializationOptions": options})
    client.send({"method": "initialized", "params": {}})
    client.converse(sys.argv[2])
    client.request("shutdown", None)
    client.send({"method": "exit"})
    sys.exit(client.server.wait())
