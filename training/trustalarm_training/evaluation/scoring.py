"""Running a verifier, and the trivial baselines, over labelled chains."""

from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np

from trustalarm import Verdict
from trustalarm_training.evaluation.measures import NO_FLAW, UNKNOWN_PLACE, Outcomes
from trustalarm_training.example import Example


def outcomes_of(examples: Sequence[Example], verdicts: Sequence[Verdict]) -> Outcomes:
    """An unchecked chain counts as not flagged, with no risk."""
    return Outcomes(
        flawed=np.array([bool(example.target) for example in examples]),
        first_flaw=np.array([_place(example) for example in examples]),
        right_answer=np.array([bool(example.correct) for example in examples]),
        judged_ris=np.array([nan if example.ris is None else example.ris for example in examples]),
        length=np.array([sum(len(step.text) for step in verdict.steps) for verdict in verdicts]),
        subset=np.array([example.task for example in examples]),
        question=np.unique([example.stem for example in examples], return_inverse=True)[1],
        risk=np.array([verdict.risk or 0.0 for verdict in verdicts]),
        flagged=np.array([verdict.flagged for verdict in verdicts]),
        certain=np.array([any(f.stands for f in verdict.findings) for verdict in verdicts]),
        weakest_step=np.array([verdict.weakest_step or 0 for verdict in verdicts]),
        ris=np.array([1.0 if verdict.ris is None else verdict.ris for verdict in verdicts]),
    )


def _place(example: Example) -> int:
    if example.first_flaw is not None:
        return example.first_flaw
    return UNKNOWN_PLACE if example.target else NO_FLAW


def always_flag(outcomes: Outcomes) -> Outcomes:
    count = len(outcomes)
    return replace(
        outcomes,
        risk=np.ones(count),
        flagged=np.ones(count, bool),
        certain=np.ones(count, bool),
        weakest_step=np.ones(count, int),
        ris=np.zeros(count),
    )


def length_only(outcomes: Outcomes) -> Outcomes:
    """Risk is a chain's rank by characters, and its second step takes the blame.

    It flags as many chains as the model does, and puts as many under a RIS of 0.8.
    """
    rank = outcomes.length.argsort(kind="stable").argsort() / len(outcomes)
    return replace(
        always_flag(outcomes),
        risk=rank,
        flagged=rank >= 1 - outcomes.flagged.mean(),
        certain=np.zeros(len(outcomes), bool),
        ris=np.quantile(outcomes.ris, 1 - rank),
    )
