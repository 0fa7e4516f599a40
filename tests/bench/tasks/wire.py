"""Replies in Anthropic's Messages API and in OpenAI's Responses API."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from model import Json

from tasks.billing import Usage
from tasks.requests import call_text, count_tokens

SERIAL = itertools.count(100_000)


@dataclass(frozen=True)
class Call:
    name: str
    input: Json | str  # A string makes a free-form call, which only Responses has.


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: Sequence[Call] = ()

    def pieces(self) -> list[str]:
        return ([self.text] if self.text else []) + [call_text(call.name, call.input) for call in self.calls]

    def tokens(self) -> int:
        return sum(count_tokens(piece) for piece in self.pieces())


def message(reply: Reply, usage: Usage, model: str) -> Json:
    blocks: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
    for call in reply.calls:
        blocks.append({"type": "tool_use", "id": f"toolu_{next(SERIAL)}", "name": call.name, "input": call.input})
    return {
        "id": f"msg_{next(SERIAL)}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": "tool_use" if reply.calls else "end_turn",
        "usage": {
            "input_tokens": usage.plain,
            "cache_read_input_tokens": usage.read,
            "cache_creation_input_tokens": usage.written + usage.written_for_an_hour,
            "cache_creation": {
                "ephemeral_5m_input_tokens": usage.written,
                "ephemeral_1h_input_tokens": usage.written_for_an_hour,
            },
            "output_tokens": usage.output,
        },
    }


def message_events(whole: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            start = block | {"text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            start = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]}
    yield {"type": "message_stop"}


def response_events(reply: Reply, usage: Usage, model: str) -> Iterator[Json]:
    items: list[Json] = []
    if reply.text:
        items.append({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]})
    for call in reply.calls:
        head = {"call_id": f"call_{next(SERIAL)}", "name": call.name}
        if isinstance(call.input, str):
            items.append(head | {"type": "custom_tool_call", "input": call.input})
        else:
            items.append(head | {"type": "function_call", "arguments": json.dumps(call.input)})
    response = {"id": f"resp_{next(SERIAL)}", "model": model}
    yield {"type": "response.created", "response": response}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    counts = {"input_tokens": usage.input, "output_tokens": usage.output, "total_tokens": usage.input + usage.output}
    yield {"type": "response.completed", "response": response | {"output": items, "usage": counts}}


def render(body: Json, reply: Reply, usage: Usage) -> tuple[str, str]:
    """The content type and the text of the response."""
    if "messages" not in body:
        events = response_events(reply, usage, body["model"])
    elif body.get("stream"):
        events = message_events(message(reply, usage, body["model"]))
    else:
        return "application/json", json.dumps(message(reply, usage, body["model"]))
    return "text/event-stream", "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
