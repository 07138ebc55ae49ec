"""From tasks and conditions to prompts, and from replies to graded traces."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from trustalarm.errors import InputError
from trustalarm.request import parse_request
from trustalarm.traces import Trace, text_hash
from trustalarm.verifier import Verifier
from trustalarm_training.study.conditions import Condition, prompt_for
from trustalarm_training.study.grading import Question
from trustalarm_training.study.subjects import Subject
from trustalarm_training.study.tasks import Task


class Trial(NamedTuple):
    task: Task
    question: Question
    condition: Condition
    prompt: str

    @property
    def key(self) -> str:
        return text_hash(self.prompt)


def plan(tasks: Sequence[Task], conditions: Sequence[Condition]) -> list[Trial]:
    """Question by question, so that a study that is cut short is still balanced."""
    if len({task.name for task in tasks}) < len(tasks):
        raise InputError("two tasks have the same name; give each once, or rename a file")
    trials = [
        Trial(task, question, condition, prompt_for(question, condition, task.answer_form))
        for task in tasks
        for question in task.questions
        for condition in dict.fromkeys(conditions)
        if question.context or condition is not Condition.RAG
    ]
    if not trials:
        raise InputError("no question has a `context`, which the rag condition needs")
    return trials


def traces_of(subject: Subject, trials: Sequence[Trial], verifier: Verifier) -> Iterator[Trace]:
    for trial in trials:
        if reply := subject.replies.get(trial.key):
            try:
                yield _trace(subject.name, trial, reply, verifier)
            except InputError as error:
                subject.failures.append(f"a reply cannot be read: {error}")


def _trace(model: str, trial: Trial, reply: Mapping[str, Any], verifier: Verifier) -> Trace:
    # The instruction is left out, so that no scorer is told which condition it is scoring.
    fields: dict[str, Any] = {
        "question": trial.question.text,
        "reasoning": reply["message"],
        "context": list(trial.question.context) if trial.condition is Condition.RAG else None,
        "finish_reason": reply["finish_reason"],
        "signals": True,
    }
    identifier = text_hash(f"{model} {trial.task.name} {trial.question.id} {trial.key}")[:16]
    verdict = replace(verifier.verify(id=identifier, **fields), latency_ms=0.0)
    meta = {
        "model": model,
        "task": trial.task.name,
        "condition": trial.condition.value,
        "question_id": trial.question.id,
        "gold": trial.question.gold,
        **trial.task.metric(verdict.answer or "", trial.question),
        "completion_tokens": reply["completion_tokens"],
    }
    return Trace(parse_request({"id": identifier, **fields}), verdict, meta=meta)
