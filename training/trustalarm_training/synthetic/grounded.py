"""Replies of several claims over several passages, built from labelled single claims."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from trustalarm_training.example import Example
from trustalarm_training.synthetic.corruptions import near_miss
from trustalarm_training.synthetic.sums import NUMBER, value_of, written

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,20}(?: [A-Z][a-z]{2,20})?")
_OPENINGS = (
    "Here is what the passages say.",
    "Based on the given context, the answer is as follows.",
    "Let me look at the documents provided.",
    "The sources give the following information.",
)
_CITING = ("", "", "", "", "According to the passage, ", "The context says that ")
_FLAWED_CLAIMS = 0.07


def composed_replies(claims: Sequence[Example], count: int, rng: Random) -> Iterator[Example]:
    """Join claims of one split, each with its own passage, so each keeps its human label."""
    sound = [claim for claim in claims if not claim.flawed]
    flawed = [claim for claim in claims if claim.flawed]
    for number in range(count if sound and flawed else 0):
        # Each claim is its own chance of a flaw, so a longer reply is the likelier to hold one.
        pools = rng.choices(
            (sound, flawed), (1 - _FLAWED_CLAIMS, _FLAWED_CLAIMS), k=rng.randint(1, 12)
        )
        picked = [rng.choice(pool) for pool in pools]
        steps = [rng.choice(_CITING) + claim.request["reasoning"] for claim in picked]
        scores = [0.0 if claim.flawed else 1.0 for claim in picked]
        if rng.random() < 0.5:
            steps, scores = [rng.choice(_OPENINGS), *steps], [1.0, *scores]
        facts = [claim.request["context"][0] for claim in picked + rng.choices(sound, k=4)]
        rng.shuffle(facts)
        context = [" ".join(facts[start::3]) for start in range(3)]
        yield replace(
            picked[0],
            source="composed",
            id=str(number),
            request={**picked[0].request, "reasoning": steps, "context": context},
            flawed=0 in scores,
            step_scores=tuple(scores),
            injected=True,
        )


def altered_pair(example: Example, names: Sequence[str], rng: Random) -> list[Example]:
    """A sound grounded chain, and its twin with one number or name from the evidence changed."""
    chain = example.read()
    evidence = " ".join(passage.text for passage in chain.evidence)
    steps = [step.text for step in chain.steps if step.call is None]
    facts = [
        (index, match[0])
        for index, step in enumerate(steps)
        for pattern in (NUMBER, _NAME)
        for match in pattern.finditer(step)
        if len(match[0]) > 1 and match[0] in evidence and match[0] not in chain.question
    ]
    if not facts or not names:
        return []
    fact = rng.choice(facts)[1]
    first = min(index for index, step in enumerate(steps) if fact in step)
    wrong = written(near_miss(value_of(fact), rng)) if fact[0].isdigit() else rng.choice(names)
    if wrong in evidence:
        return []
    scores = [0.5 if fact in step else 1.0 for step in steps]
    scores[first] = 0.0
    request = {"question": chain.question, "context": [p.text for p in chain.evidence]}
    return [
        replace(
            example,
            source="altered",
            request={**request, "reasoning": texts},
            flawed=0 in labels,
            step_scores=tuple(labels),
            injected=True,
        )
        for texts, labels in (
            (steps, [1.0] * len(steps)),
            ([step.replace(fact, wrong) for step in steps], scores),
        )
    ]


def names_in(examples: Sequence[Example]) -> list[str]:
    return sorted({name for example in examples for name in _NAME.findall(example.stem)})
