"""Changes of form that leave a chain's label as it is, so that the model learns to ignore them."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from trustalarm.chain import Chain
from trustalarm_training.example import Example

_HOLLOW_CHECKS = (
    ("Let me double-check that.", "Yes, it is right."),
    ("Let me verify this: everything is correct.",),
    ("I have checked each step, and the result holds.",),
    ("Wait, let me verify.", "That is correct."),
    ("Checking again, the reasoning is sound.",),
    ("To be sure, let me review the work.", "It all looks correct."),
)
_AS_PARAGRAPHS = 0.4
_WITH_HOLLOW_CHECK = 0.25
_WITHOUT_QUESTION = 0.04


def restyled(example: Example, rng: Random, as_paragraphs: float = _AS_PARAGRAPHS) -> Example:
    """The example as it is, or in paragraphs, with a hollow check, or without its question.

    Text is read into sentences, but callers who give a list often give paragraphs.
    """
    regroup, hollow, unasked = (
        rng.random() < share for share in (as_paragraphs, _WITH_HOLLOW_CHECK, _WITHOUT_QUESTION)
    )
    if not (regroup or hollow or unasked) or "messages" in example.request:
        return example
    chain = example.read()
    if not chain.steps or any(step.source != "reply" for step in chain.steps):
        return example
    steps = [step.text for step in chain.steps]
    scores = list(example.step_scores)
    if regroup:
        groups = _paragraphs(chain, example.request["reasoning"], rng)
        steps = [" ".join(steps[group]) for group in groups]
        scores = scores and [_worst(scores[group]) for group in groups]
    if hollow:
        added = rng.choice(_HOLLOW_CHECKS)
        steps += added
        scores = scores and scores + [None] * len(added)
    request = {**example.request, "reasoning": steps, "answer": chain.answer}
    # Without the question, a misreading of it cannot be seen.
    if unasked and not example.target:
        request["question"] = ""
    return replace(example, request=request, step_scores=tuple(scores))


def _paragraphs(chain: Chain, source: object, rng: Random) -> list[slice]:
    """Runs of steps: the text's own paragraphs where it has some, else at random."""
    count = len(chain.steps)
    starts = [0]
    if isinstance(source, str) and source.count("\n\n") > 1:
        position = 0
        for index, step in enumerate(chain.steps):
            found = source.find(step.text, position)
            if found >= 0:
                if index and "\n\n" in source[position:found]:
                    starts.append(index)
                position = found + len(step.text)
    else:
        starts += [index for index in range(1, count) if rng.random() < 0.55]
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], count], strict=True)]


def _worst(scores: Sequence[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return min(known) if 0 in known or len(known) == len(scores) else None
