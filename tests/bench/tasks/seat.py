"""Lets a person or a program take the model's seat, through files in a folder."""

import json
import time
from pathlib import Path

from tasks.requests import Request
from tasks.wire import Call, Reply


class Seat:
    """Writes N.request, and waits for N.reply: {"text": "...", "calls": [{"name": "...", "input": {...}}]}."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise RuntimeError(f"{folder} is not empty; name a new folder")
        self.folder = folder
        self.number = 0

    def __call__(self, request: Request) -> Reply:
        self.number += 1
        asked = self.folder / f"{self.number}.request"
        answer = asked.with_suffix(".reply")
        asked.write_text(request.listing())
        print(f"Read {asked}, then write {answer}", flush=True)
        while True:
            time.sleep(0.2)
            if not answer.exists() or answer.stat().st_size == 0:
                continue
            try:
                reply = json.loads(answer.read_text())
                return Reply(reply.get("text", ""), [Call(**call) for call in reply.get("calls", [])])
            except (ValueError, TypeError, AttributeError) as error:
                answer.rename(answer.with_suffix(".refused"))
                print(f"{answer} is not a reply ({error}). Write it again.", flush=True)
