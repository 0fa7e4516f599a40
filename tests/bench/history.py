"""Grows a long session by having the agent itself read files, and compact when it sees fit."""

import random
from itertools import count

from agent import Resumable, Run

LIVE_BYTES = 400_000
OUTPUT_BYTES = 16_000
CALLS_PER_STEP = 4
PARTS = 64
# Codex asks for a summary with its tools on offer, so the model cannot tell that request from a turn's.
CODEX_SUMMARY = {"when": "CHECKPOINT COMPACTION", "say": "We read many files.", "repeat": True}


class History:
    def __init__(self, agent: Resumable) -> None:
        self.agent = agent
        words = [f"{a}{b}_{n}" for a in ("get", "set", "map") for b in ("Node", "File", "Span") for n in range(99)]
        pick = random.Random(0).choices
        for number in range(PARTS):
            text = "".join(" ".join(pick(words, k=7)) + "\n" for _ in range(400))
            (agent.project / f"part{number}.txt").write_text(text[:OUTPUT_BYTES])
        self.session = agent.start_session()
        self.calls = count()

    def stored(self) -> int:
        return self.agent.log(self.session).stat().st_size

    def read(self, steps: int) -> int:
        """One turn. Returns the size of its last request."""
        script = [
            self.agent.shell(*(f"cat part{next(self.calls) % PARTS}.txt" for _ in range(CALLS_PER_STEP)))
            for _ in range(steps)
        ]
        args = self.agent.resume_args(self.session, "Read on.")
        return self.agent.run(args, [CODEX_SUMMARY, *script], keep_last=2).turns[-1].size

    def grow(self, size: int) -> "History":
        """Reads until the log has about `size` bytes and the live context has just passed LIVE_BYTES."""
        step_bytes = CALLS_PER_STEP * OUTPUT_BYTES
        live = self.read(1)
        while (missing := size - self.stored()) > 0:
            # No agent stores four bytes for one, so this does not overshoot.
            live = self.read(min(40, max(1, missing // (4 * step_bytes))))
        for _ in range(100):
            if LIVE_BYTES <= live < LIVE_BYTES + 1.2 * step_bytes:
                return self
            live = self.read(1)
        raise RuntimeError(f"the context of {self.agent.name} does not come to {LIVE_BYTES} bytes")

    def resume(self) -> Run:
        return self.agent.run(self.agent.resume_args(self.session))

    def __str__(self) -> str:
        return f"{self.stored() / 1e6:,.0f} MB"
