"""How sure the model was of what it wrote, from the log-probabilities of its tokens."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Any, Literal

from trustalarm.chain import Chain
from trustalarm.signals.answers import MAX_ANSWER_LENGTH
from trustalarm.signals.tokens import (
    Span,
    Token,
    Tokens,
    UnavailableError,
    checked_logprob,
    encode,
    read_tokens,
    top_logprobs,
)

State = Literal["overthinking", "underthinking"]
_DIGITS = 4
# ReBalance's fallback limits (arXiv 2603.12372).
_LOW_CONFIDENCE, _HIGH_CONFIDENCE = 0.65, 0.90
_LOW_VARIANCE, _HIGH_VARIANCE = 0.0005, 0.01
# DeepConf (arXiv 2508.15260) slides 2,048 tokens, which for an agent's turn is just the mean.
_WINDOW = 64
_TOP_K = 20


def measure_confidence(chain: Chain, logprobs: Any) -> dict[str, Any]:
    try:
        return _measure(chain, read_tokens(logprobs))
    except UnavailableError as error:
        return {"available": False, "reason": error.reason, "detail": str(error)}


def _measure(chain: Chain, tokens: Tokens) -> dict[str, Any]:
    spans = _step_spans(chain, tokens)
    used = sorted({index for span in spans.values() for index in tokens.within(span)})
    logprobs = {index: checked_logprob(tokens.tokens[index].logprob) for index in used}
    if not any(logprobs.values()):
        raise UnavailableError("placeholder")

    measured = {step: _confidence(tokens, span) for step, span in spans.items()}
    states = {step: _state(measured[before], measured[step]) for before, step in pairwise(measured)}
    lowest_step = min(measured, key=measured.__getitem__)
    shown = {step: round(value, _DIGITS) for step, value in measured.items()}
    answer = _answer_span(chain.answer, tokens, min(spans.values())[0])
    return {
        "available": True,
        "mean": round(math.exp(fmean(logprobs.values())), _DIGITS),
        "lowest": shown[lowest_step],
        "lowest_step": lowest_step,
        "answer": round(_confidence(tokens, answer), _DIGITS) if answer else None,
        "steps": [shown.get(step) for step in range(len(chain.steps))],
        "states": [states.get(step) for step in range(len(chain.steps))],
        "state": _prevailing(list(states.values())),
        "deepconf": _deepconf([tokens.tokens[index] for index in used]),
    }


def _step_spans(chain: Chain, tokens: Tokens) -> dict[int, Span]:
    """Where each step lies in the tokens. Servers send none for a tool call."""
    written = {
        n: step for n, step in enumerate(chain.steps) if step.source != "call" and step.text.strip()
    }
    last = chain.steps[-1].message_index
    latest = {n: step for n, step in written.items() if step.message_index == last}
    for steps in (written, latest):
        if spans := tokens.locate([step.text for step in steps.values()]):
            return dict(zip(steps, spans, strict=True))
    if not latest:
        raise UnavailableError("no_logprobs")
    reply = [step.text for step in latest.values() if step.source == "reply"]
    raise UnavailableError("answer_only" if _is_only_reply(chain, reply, tokens) else "misaligned")


def _is_only_reply(chain: Chain, reply: list[str], tokens: Tokens) -> bool:
    if chain.answer and tokens.text.strip(b" \n.") == encode(chain.answer):
        return True
    spans = tokens.locate(reply)
    return spans is not None and not tokens.text[: spans[0][0]].strip()


def _confidence(tokens: Tokens, span: Span) -> float:
    """The geometric mean of the probabilities of the sampled tokens."""
    return math.exp(fmean(checked_logprob(tokens.tokens[i].logprob) for i in tokens.within(span)))


def _answer_span(answer: str | None, tokens: Tokens, start: int) -> Span | None:
    """The answer's last mention that is not part of a longer word or number."""
    if not answer or not answer.strip() or len(answer) > MAX_ANSWER_LENGTH:
        return None
    literal = re.escape(encode(answer.strip()))
    mention = re.compile(rb"(?<![\w-])(?<!\d[.,/])" + literal + rb"(?!\w|[.,/]\d)")
    return max((match.span() for match in mention.finditer(tokens.text, start)), default=None)


def _state(before: float, confidence: float) -> State | None:
    variance = (confidence - before) ** 2 / 4
    if confidence < _LOW_CONFIDENCE and variance > _HIGH_VARIANCE:
        return "overthinking"
    if confidence > _HIGH_CONFIDENCE and variance < _LOW_VARIANCE:
        return "underthinking"
    return None


def _prevailing(states: Sequence[State | None]) -> State | None:
    """One step says little: a chain's state takes two of them, and a third of the chain."""
    for state, count in Counter(filter(None, states)).most_common(1):
        if count >= max(2, len(states) / 3):
            return state
    return None


def _deepconf(tokens: list[Token]) -> dict[str, Any] | None:
    tops = [top_logprobs(token) for token in tokens]
    # The scale depends on k, so all positions use the same; with k = 1 its direction reverses.
    k = min(_TOP_K, *map(len, tops))
    if k < 2:
        return None
    totals = [0.0, *accumulate(-sum(top[:k]) / k for top in tops)]
    window = min(_WINDOW, len(tops))
    lowest = min(end - start for start, end in zip(totals, totals[window:], strict=False))
    return {
        "lowest_window": round(lowest / window, _DIGITS),
        "mean": round(totals[-1] / len(tops), _DIGITS),
        "window": window,
        "k": k,
    }
