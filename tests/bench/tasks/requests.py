"""A request as a list of parts in the order in which a provider caches them, each with its tokens."""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import tiktoken  # type: ignore[import-not-found, unused-ignore]
from agents import tool
from model import Json

FRAME_TOKENS = 4  # What marks the start and the end of a part.
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
SUMMARY_MARKS = ("<summary-request>", "detailed summary of", "CHECKPOINT COMPACTION", "summarization assistant")


@cache
def encoding() -> Any:
    """OpenAI's o200k_base, from the table in js-tiktoken, since tiktoken itself would download it."""
    source = tool("tokenizer/node_modules/js-tiktoken/dist/ranks/o200k_base.js").read_text()
    table = json.loads(source.removeprefix("export default ").rstrip(";\n"))
    ranks = {}
    for line in table["bpe_ranks"].splitlines():
        _, first, *tokens = line.split(" ")
        ranks.update({base64.b64decode(token): rank for rank, token in enumerate(tokens, int(first))})
    return tiktoken.Encoding("o200k_base", pat_str=table["pat_str"], mergeable_ranks=ranks, special_tokens={})


@cache
def count_tokens(text: str) -> int:
    return len(encoding().encode_ordinary(text)) + FRAME_TOKENS


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True)
class Part:
    role: str
    text: str  # What is counted.
    readable: str  # The same without JSON's escapes, to look for facts in.
    lifetime: int = 0  # Seconds, if the part has a cache mark.

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings(list(value.values()))
    elif isinstance(value, list):
        for each in value:
            yield from strings(each)


def call_text(name: str, arguments: Json | str) -> str:
    return f"{name} {arguments if isinstance(arguments, str) else compact_json(arguments)}"


def text_of(content: Any) -> str:
    """The text of a string, a block or a list of blocks, in either API."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(text_of(block) for block in content)
    if "name" in content:
        return call_text(content["name"], content.get("input", content.get("arguments", "")))
    for key in ("text", "content", "output", "thinking"):
        if key in content:
            return text_of(content[key])
    return compact_json(content)


def lifetime(block: Json) -> int:
    mark = block.get("cache_control")
    if not mark:
        return 0
    return 3600 if mark.get("ttl") == "1h" else 300


def content_parts(role: str, content: str | list[Json]) -> Iterator[Part]:
    for block in [{"text": content}] if isinstance(content, str) else content:
        text = text_of(block)
        # Claude Code's first system block is a header for the provider, not a part of the prompt.
        if not text.startswith("x-anthropic-billing-header"):
            yield Part(role, text, "\n".join([text, *strings(block.get("input"))]), lifetime(block))


class Request:
    def __init__(self, body: Json) -> None:
        self.body = body
        self.has_marks = "messages" in body
        self.tools: list[Json] = [each for each in body.get("tools") or [] if not each.get("defer_loading")]
        for item in body.get("input", []):
            self.tools += item.get("tools", [])
        self.parts = list(self.split())

    def split(self) -> Iterator[Part]:
        for each in self.tools:
            shown = {key: each[key] for key in each if key not in ("cache_control", "strict", "eager_input_streaming")}
            yield Part("tool", compact_json(shown), "", lifetime(each))
        yield from content_parts("instructions", self.body.get("system") or self.body.get("instructions") or [])
        for message in self.body.get("messages", []):
            yield from content_parts(message["role"], message["content"])
        for item in self.body.get("input", []):
            if "tools" not in item:
                yield from content_parts(item.get("role", "assistant" if "name" in item else "user"), [item])

    def visible(self) -> str:
        """All that the conversation shows."""
        said = [part.readable for part in self.parts if part.role not in ("tool", "instructions")]
        return COLOUR.sub("", "\n".join(said))

    def newest(self) -> str:
        """What has come since the model's last reply."""
        replies = [index for index, part in enumerate(self.parts) if part.role == "assistant"]
        start = replies[-1] + 1 if replies else 0
        return COLOUR.sub("", "\n".join(part.readable for part in self.parts[start:]))

    def kind(self) -> str:
        if any(mark in self.newest() for mark in SUMMARY_MARKS):
            return "summary"
        return "turn" if self.tools else "title"

    def parameters(self, name: str) -> Json:
        """The parameters of a tool, or none if it is not offered."""
        for each in self.tools:
            if each.get("name") == name:
                return dict(each["input_schema"]["properties"])
        return {}

    def listing(self) -> str:
        return "".join(
            f"--- {part.role}, {part.tokens} tokens{f', cached for {part.lifetime} s' if part.lifetime else ''}\n"
            f"{part.text}\n"
            for part in self.parts
        )
