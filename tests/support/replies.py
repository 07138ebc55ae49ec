"""One reply, in the shapes that servers and SDKs give it."""

from trustalarm.reading import read_chain
from trustalarm.request import Limits, parse_request

THINKING = "There are 6 boxes of 14 pens. That makes 6 * 14 = 84 pens."
REPLY = "The answer is 84."
STEPS = [
    ("There are 6 boxes of 14 pens.", "thinking"),
    ("That makes 6 * 14 = 84 pens.", "thinking"),
    (REPLY, "reply"),
]


def read(reasoning=None, limits=None, **fields):
    return read_chain(parse_request({"reasoning": reasoning, **fields}), limits or Limits())


def texts(chain):
    return [step.text for step in chain.steps]


def sourced(chain):
    return [(step.text, step.source) for step in chain.steps]


def chat_completion(finish_reason="stop", usage=None, logprobs=None, **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "logprobs": logprobs,
        "message": {"role": "assistant", "content": REPLY, **message},
    }
    head = {"id": "c", "object": "chat.completion", "created": 1, "model": "m"}
    return {**head, "choices": [choice], "usage": usage}


def responses_reply(*output, status="completed"):
    return {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "status": status,
        "output": list(output),
    }


def reasoning_item(content=None, summary=None, **fields):
    return {
        "type": "reasoning",
        "id": "rs",
        "summary": [{"type": "summary_text", "text": summary}] if summary else [],
        "content": [{"type": "reasoning_text", "text": content}] if content else None,
        **fields,
    }


def message_item(text=REPLY, **fields):
    content = [{"type": "output_text", "text": text, "annotations": [], **fields}]
    head = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    return {**head, "content": content}


def anthropic_message(*content, stop_reason="end_turn"):
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": list(content),
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
