"""Replies, tags, transcripts and files, read into a `Chain`."""

from typing import Any

from trustalarm.chain import Chain
from trustalarm.errors import InputError
from trustalarm.reading.builder import ChainBuilder, check_size, final_answer, utf8_size
from trustalarm.reading.language import is_english
from trustalarm.reading.replies import is_cut_off, logprobs_of, plain_text, read_reply
from trustalarm.reading.steps import split_pieces
from trustalarm.reading.transcript import is_transcript, read_transcript
from trustalarm.request import Limits, Request

__all__ = ["answer_of", "is_english", "logprobs_of", "read_chain", "split_steps", "text_of"]


def read_chain(request: Request, limits: Limits) -> Chain:
    """Raises `InputError` for a request that cannot be read, `LimitError` for one too large."""
    builder = ChainBuilder(limits, request.question)
    context = request.context or []
    for passage in [context] if isinstance(context, str) else context:
        builder.add_evidence(plain_text(passage), "context")
    given, messages = request.reasoning, request.messages
    is_list = isinstance(given, list | tuple)
    if messages and given is not None:
        raise InputError("give `reasoning` or `messages`, not both")
    if is_list and all(isinstance(step, str) for step in given):
        builder.add_given_steps(list(given[:-1] if request.partial else given))
    elif messages or (is_list and is_transcript(given)):
        read_transcript(messages or given, request.scope, builder, partial=request.partial)
    elif is_list and any(step is None or isinstance(step, int | float) for step in given):
        raise InputError("every step in a list must be a string")
    else:
        if isinstance(given, str):
            check_size(utf8_size(given), limits)
        builder.add_reply(read_reply(given), partial=request.partial)
    return builder.build(
        answer=request.answer and builder.count(request.answer),
        cut_off=is_cut_off(request.finish_reason),
        partial=request.partial,
    )


def split_steps(text: str) -> list[str]:
    """The steps that `read_chain` finds in a text."""
    steps = []
    for part in read_reply(text).parts:
        if part.kind == "call":
            steps.append(part.text)
        elif part.kind in ("thinking", "reply"):
            steps.extend(piece.text for piece in split_pieces(part.text))
    return steps


def answer_of(reply: Any) -> str | None:
    """The final answer of a text or of a provider's reply."""
    return final_answer(read_reply(reply))


def text_of(reply: Any) -> str:
    """What a text or a provider's reply says to its user, without the thinking."""
    parts = read_reply(reply).parts
    return "\n".join(part.text.strip() for part in parts if part.kind == "reply")
