"""How many other replies to the same question reach the same answer."""

import re
from collections.abc import Sequence
from typing import Any

from trustalarm.errors import InputError, LimitError
from trustalarm.reading import read_chain
from trustalarm.request import Limits, Request
from trustalarm.signals.answers import MAX_ANSWER_LENGTH, Answer, parse_answer, same_answer

__all__ = ["measure_agreement", "same_answer"]

_MAX_BARE_WORDS = 6
_REPLY_MARK = re.compile(r'answer|boxed|####|\{\s*"|</?[a-z|]|\n|[a-z]{2}\. ', re.IGNORECASE)
_DECLINES = re.compile(
    r"\W*(?:n/a|unknown|unsure)\W*$|\W*(?:sorry\b|let me\b|i(?:'m| am) (?:not|unable|sorry)\b"
    r"|i (?:do|can|could) ?(?:not|n't|'t)\b|(?:it )?can(?:not|'t) be determined)",
    re.IGNORECASE,
)


def measure_agreement(
    answer: str | None, alternatives: Sequence[Any], limits: Limits
) -> dict[str, Any]:
    if len(alternatives) > limits.max_batch:
        raise LimitError(
            f"{len(alternatives)} alternatives are past the limit of {limits.max_batch} (max_batch)"
        )
    others, unreadable = [], 0
    for alternative in alternatives:
        try:
            others.append(_answer_in(alternative, limits))
        except LimitError as error:
            raise LimitError(f"alternatives: {error}") from None
        except InputError:
            unreadable += 1
    answered = [(text, found) for text in others if text and (found := parse_answer(text)).terms]
    own = parse_answer(answer)
    compared = answered if own.terms else []
    rivals = [(text, other) for text, other in compared if not own.agrees_with(other)]
    largest = max(_groups(rivals), key=len, default=[])
    counts = {
        "available": bool(compared),
        "compared": len(compared),
        "agreeing": len(compared) - len(rivals),
        "largest_rival": len(largest),
        "rival_answer": largest[0] if largest else None,
        "unanswered": len(others) - len(answered),
        "unreadable": unreadable,
    }
    if not compared:
        counts["reason"] = "no_alternative_answer" if own.terms else "no_answer"
    return counts


def _answer_in(alternative: Any, limits: Limits) -> str | None:
    """The answer of a reply, or the alternative itself if it is a bare answer."""
    if alternative is None:
        return None
    if isinstance(alternative, int | float):
        return str(alternative)
    if isinstance(alternative, str) and _is_bare(alternative):
        return None if _DECLINES.match(alternative) else alternative.strip()
    chain = read_chain(Request(reasoning=alternative), limits)
    if chain.truncated:
        return None
    reply = [step.text for step in chain.steps if step.source == "reply"]
    answer = chain.answer or (reply[0] if len(reply) == 1 and _is_bare(reply[0]) else None)
    return None if answer is None or _DECLINES.match(answer) else answer


def _is_bare(text: str) -> bool:
    if len(text) > MAX_ANSWER_LENGTH or _REPLY_MARK.search(text.strip()):
        return False
    return len(text.split()) <= _MAX_BARE_WORDS or not parse_answer(text).is_free_text


def _groups(answers: list[tuple[str, Answer]]) -> list[list[str]]:
    groups: list[tuple[Answer, list[str]]] = []
    for text, answer in answers:
        for first, members in groups:
            if first.agrees_with(answer):
                members.append(text)
                break
        else:
            groups.append((answer, [text]))
    return [members for _, members in groups]
