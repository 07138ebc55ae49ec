"""The worst chains, with their findings."""

from collections.abc import Sequence
from heapq import nsmallest

from trustalarm.traces import Trace
from trustalarm.verdict import Verdict
from trustalarm_training.report.process import MIN_RIS, Row
from trustalarm_training.report.records import Record, judged_steps, read_meta

_MAX_STEPS = 12
_MAX_FINDINGS = 3
_MAX_CHARACTERS = 1000


def pick_worst(records: Sequence[Record], count: int) -> list[Record]:
    """Half are right for wrong reasons, if there are that many: no test of answers finds those."""

    def rank(record: Record) -> tuple[bool, float]:
        return not record.view.flawed, _ris(record)

    bad = [record for record in records if record.view.flawed or _ris(record) < MIN_RIS]
    right = nsmallest(count, (record for record in bad if record.correct), rank)
    rest = nsmallest(count, (record for record in bad if not record.correct), rank)
    right = right[: max((count + 1) // 2, count - len(rest))]
    return [*right, *rest][:count]


def _ris(record: Record) -> float:
    return 1.0 if record.view.ris is None else record.view.ris


def describe(record: Record, place: str, trace: Trace, verdict: Verdict, *, judged: bool) -> Row:
    scores = [(step.score, None) for step in verdict.steps]
    labelled = judged_steps(trace.labels, trace.request) if judged and trace.labels else []
    shown = [score or (None, None) for _, score in labelled] if judged else scores
    steps: list[Row] = [
        {
            "step": index,
            "text": _cut(step.text),
            "score": score,
            "error": error,
            "findings": [f.message for f in verdict.findings if f.step == index][:_MAX_FINDINGS],
        }
        for index, (step, (score, error)) in enumerate(zip(verdict.steps, shown, strict=True))
    ]
    kept = nsmallest(
        _MAX_STEPS, steps, lambda s: (s["score"] is None, s["score"], not s["findings"])
    )
    return {
        "place": place,
        "id": trace.request.id,
        "model": record.model,
        "task": record.task,
        "condition": record.condition,
        "question": _cut(trace.request.question or ""),
        "answer": _cut(verdict.answer or ""),
        "gold": _cut(read_meta(trace)["gold"] or ""),
        "correct": record.correct,
        "ris": record.view.ris,
        "verifier_reason": verdict.reason,
        "step_count": len(steps),
        "steps": sorted(kept, key=lambda step: step["step"]),
    }


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]} […]"
