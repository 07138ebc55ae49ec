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
_CITATION = re.compile(r" ?\[\d{1,2}\]")
_FLAWED_CLAIMS = 0.07
_WITHHELD_PASSAGES = 0.2


def composed_replies(claims: Sequence[Example], count: int, rng: Random) -> Iterator[Example]:
    """Join claims of one split, each with its own passage, into replies of several."""
    sound = [claim for claim in claims if not claim.flawed]
    flawed = [claim for claim in claims if claim.flawed]
    for number in range(count if sound and flawed else 0):
        # Each claim is its own chance of a flaw, so a longer reply is the likelier to hold one.
        scores = [float(rng.random() > _FLAWED_CLAIMS) for _ in range(rng.randint(1, 12))]
        # Most flawed claims are sound ones without their passage, so wording gives nothing away.
        picked = [rng.choice(sound if score or rng.random() < 0.8 else flawed) for score in scores]
        backed = [c for c, score in zip(picked, scores, strict=True) if score or c.flawed]
        steps = [rng.choice(_CITING) + claim.request["reasoning"] for claim in picked]
        if rng.random() < 0.5:
            steps, scores = [rng.choice(_OPENINGS), *steps], [1.0, *scores]
        facts = [claim.request["context"][0] for claim in backed + rng.choices(sound, k=4)]
        rng.shuffle(facts)
        context = [" ".join(facts[start::3]) for start in range(3)]
        request = {**picked[0].request, "reasoning": steps, "context": context}
        yield replace(picked[0].derive("composed", request, scores), id=str(number), model="")


def with_evidence_withheld(example: Example, rng: Random) -> list[Example]:
    """Some of an answer's supported claims, at times without a passage that they rest on."""
    passages = example.request["context"]
    words = [set(passage.lower().split()) for passage in passages]
    claims = [
        claim
        for claim, score in zip(example.request["reasoning"], example.step_scores, strict=True)
        if score == 1 and rng.random() < 0.8
    ]
    sources = [
        max(range(len(words)), key=lambda at: len(words[at].intersection(claim.lower().split())))
        for claim in claims
    ]
    withheld = {source for source in sorted(set(sources)) if rng.random() < _WITHHELD_PASSAGES}
    context = [passage for at, passage in enumerate(passages) if at not in withheld]
    if not claims or not context:
        return []
    request = {
        **example.request,
        "reasoning": [_CITATION.sub("", c) for c in claims],
        "context": context,
    }
    scores = tuple(float(source not in withheld) for source in sources)
    return [example.derive("withheld", request, scores)]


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
    changed = [step.replace(fact, wrong) for step in steps]
    return [
        example.derive("altered", {**request, "reasoning": steps}, [1.0] * len(steps)),
        example.derive("altered", {**request, "reasoning": changed}, scores),
    ]


def names_in(examples: Sequence[Example]) -> list[str]:
    return sorted({name for example in examples for name in _NAME.findall(example.stem)})
