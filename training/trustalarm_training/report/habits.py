"""Behaviours, recovery and reflection."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trustalarm.errors import InputError
from trustalarm.traces import BEHAVIORS
from trustalarm_training.report import stats
from trustalarm_training.report.process import Row, cells
from trustalarm_training.report.records import Record, group

PAPER_LIFTS = {
    "knowledge_alignment": 0.803,
    "confidence_calibration": 0.796,
    "self_awareness": 0.527,
    "goal_tracking": 0.525,
    "evidence_citation": 0.491,
    "planning": 0.263,
    "self_correction": 0.124,
    "hypothesis_testing": 0.010,
    "uncertainty_acknowledgment": -0.139,
}
"""For text models, from "Amplified is not predictive" (Nyandwi et al., 2026) and its repository."""


class Twins(NamedTuple):
    thinking: tuple[str, ...]
    instruct: tuple[str, ...]


def parse_twins(spec: str) -> Twins:
    sides = [tuple(name.strip() for name in side.split(",")) for side in spec.split("=")]
    if len(sides) != 2 or not all(all(side) for side in sides):
        raise InputError("--twins is written THINKING=INSTRUCT, with commas between several models")
    return Twins(*sides)


def _has(records: Sequence[Record], name: str) -> list[bool]:
    return [name in r.view.behaviors for r in records if r.view.behaviors is not None]


def _outcomes(records: Sequence[Record], name: str) -> tuple[list[bool], list[bool]]:
    """Whether each chain is correct: those with the behaviour, and those without."""
    known = [
        (name in r.view.behaviors, r.correct)
        for r in records
        if r.view.behaviors is not None and r.correct is not None
    ]
    return [right for has, right in known if has], [right for has, right in known if not has]


def _lifts(records: Sequence[Record], experimental: frozenset[str]) -> Iterator[Row]:
    strata = group(records, lambda r: (r.model, r.task, r.condition)).values()
    for name in BEHAVIORS:
        yield {
            "behavior": name,
            "experimental": name in experimental,
            "prevalence": stats.share(_has(records, name)),
            "lift": stats.difference(*_outcomes(records, name)),
            "lift_within": stats.stratified_difference(_outcomes(s, name) for s in strata),
        }


def behaviors(
    records: Sequence[Record], twins: Sequence[Twins], experimental: frozenset[str]
) -> dict[str, list[Row]]:
    models = dict(sorted(group(records, lambda record: record.model).items()))
    for name in (name for pair in twins for side in pair for name in side):
        if name not in models:
            raise InputError(f"--twins names {name!r}, and the models are {', '.join(models)}")
    thinking = tuple(m for m, own in models.items() if 2 * sum(r.thinks for r in own) > len(own))
    pairs = twins or [Twins(thinking, tuple(m for m in models if m not in thinking))]
    return {
        "overall": [
            {**row, "paper_lift": PAPER_LIFTS[row["behavior"]]}
            for row in _lifts(records, experimental)
        ],
        "by_model": [
            {"model": m, **row} for m, own in models.items() for row in _lifts(own, experimental)
        ],
        "amplification": [row for p in pairs for row in _amplification(records, p, experimental)],
    }


def _amplification(
    records: Sequence[Record], twins: Twins, experimental: frozenset[str]
) -> Iterator[Row]:
    """On the tasks and conditions that both sides have."""
    sides = [[record for record in records if record.model in side] for side in twins]
    shared = set.intersection(*({(r.task, r.condition) for r in side} for side in sides))
    thinking, instruct = ([r for r in side if (r.task, r.condition) in shared] for side in sides)
    for name in BEHAVIORS if shared else ():
        yield {
            "twins": " against ".join(", ".join(side) for side in twins),
            "behavior": name,
            "experimental": name in experimental,
            "thinking": stats.share(_has(thinking, name)),
            "instruct": stats.share(_has(instruct, name)),
            "amplification": stats.ratio(_has(thinking, name), _has(instruct, name)),
        }


def recovery(records: Sequence[Record]) -> list[Row]:
    return [
        {**names, "recovery": stats.share(record.correct for record in cell if record.view.failed)}
        for names, cell in cells(records)
    ]


def reflection(records: Sequence[Record]) -> list[Row]:
    rows = []
    for model, own in sorted(group(records, lambda record: record.model).items()):
        read = [(record.reflection, record.correct) for record in own if record.reflection]
        doubts = [(each, right) for each, right in read if each.doubted]
        graded = [(each.first_correct, right) for each, right in doubts if right is not None]
        rows.append(
            {
                "model": model,
                "doubted": stats.share(each.doubted for each, _ in read),
                "changed": stats.share(each.changed for each, _ in doubts),
                "repaired": stats.share(right for first, right in graded if first is False),
                "broken": stats.share(not right for first, right in graded if first),
                "after_settled": stats.mean([each.share_after_settled for each, _ in read]),
            }
        )
    return rows
