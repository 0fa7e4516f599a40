"""A provider's prompt cache, and what a request costs in units of one input token."""

import hashlib
from dataclasses import dataclass
from itertools import accumulate

from tasks.requests import Request, compact_json, lifetime

SMALLEST_CACHED = 1024
LOOK_BACK_PARTS = 20
AUTOMATIC_LIFETIME = 1800


@dataclass
class Usage:
    plain: int = 0
    read: int = 0
    written: int = 0
    written_for_an_hour: int = 0
    output: int = 0

    @property
    def input(self) -> int:
        return self.plain + self.read + self.written + self.written_for_an_hour

    @property
    def cost(self) -> float:
        return self.plain + 0.1 * self.read + 1.25 * self.written + 2 * self.written_for_an_hour + 5 * self.output

    @property
    def seconds(self) -> float:
        return 2 + self.output / 80


def prefix_keys(request: Request) -> list[str]:
    """A key for the request up to each part. Settings for thinking and tool choice belong to the messages."""
    settings = compact_json([request.body.get(name) for name in ("thinking", "tool_choice")])
    digest = hashlib.sha256(request.body["model"].encode())
    keys = []
    for part in request.parts:
        in_messages = part.role not in ("tool", "instructions")
        digest.update(f"{settings if in_messages else ''}\0{part.role}\0{part.text}\0".encode())
        keys.append(digest.hexdigest())
    return keys


class Cache:
    def __init__(self) -> None:
        self.last_used: dict[str, float] = {}
        self.lifetimes: dict[str, int] = {}

    def holds(self, key: str, now: float) -> bool:
        return key in self.last_used and now - self.last_used[key] <= self.lifetimes[key]

    def charge(self, request: Request, now: float) -> Usage:
        keys = prefix_keys(request)
        totals = list(accumulate(part.tokens for part in request.parts))
        asked = [part.lifetime if request.has_marks else AUTOMATIC_LIFETIME for part in request.parts]
        asked[-1] = asked[-1] or lifetime(request.body)
        marks = [index for index, seconds in enumerate(asked) if seconds and totals[index] >= SMALLEST_CACHED]

        reachable = {index for mark in marks for index in range(max(0, mark - LOOK_BACK_PARTS), mark + 1)}
        hits = [index for index in reachable if self.holds(keys[index], now)]
        for index in hits:
            self.last_used[keys[index]] = now
        usage = Usage(read=totals[max(hits)] if hits else 0)

        for mark in marks:
            added = max(0, totals[mark] - usage.input)
            if asked[mark] >= 3600:
                usage.written_for_an_hour += added
            else:
                usage.written += added
            # A longer life is had only by paying for a write.
            if added or not self.holds(keys[mark], now):
                self.last_used[keys[mark]] = now
                self.lifetimes[keys[mark]] = asked[mark] if added else min(asked[mark], self.lifetimes[keys[max(hits)]])
        usage.plain = totals[-1] - usage.input
        return usage
