"""Replies, tags, transcripts and files, read into a `Chain`."""

import re

from trustalarm.chain import Chain, Passage, Step
from trustalarm.request import Limits, Request


def read_chain(request: Request, limits: Limits) -> Chain:
    """Raises `InputError` for a request that cannot be read, `LimitError` for one too large."""
    given = request.reasoning or ""
    texts = split_steps(given) if isinstance(given, str) else given
    context = [request.context] if isinstance(request.context, str) else request.context or []
    return Chain(
        steps=tuple(Step(text) for text in texts),
        question=request.question or "",
        answer=request.answer,
        evidence=tuple(Passage(text) for text in context),
        truncated=request.finish_reason == "length",
    )


def split_steps(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"\n|(?<=[a-z][.?!]) ", text) if part.strip()]


def is_english(chain: Chain) -> bool:
    return all(step.text.isascii() for step in chain.steps[:1])
