"""The models under study, and the asking of them."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from trustalarm.errors import InputError, TrustAlarmError
from trustalarm.judge import ChatClient, ChatError
from trustalarm_training.labelling.journal import Journal
from trustalarm_training.labelling.judges import Defaults, parse_judges

_WRONG_SETUP = range(401, 405)
_MAX_FAILURES_IN_A_ROW = 10


@dataclass
class Subject:
    name: str
    client: ChatClient
    identity: str
    """What a stored reply belongs to: the model and its sampling, but not its URL."""
    replies: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By the hash of their prompt."""
    failures: list[str] = field(default_factory=list)
    failures_in_a_row: int = 0
    stopped: bool = False


class StudyJournal(Journal):
    """The judges' journal, with the models' own replies beside theirs."""

    def completions(self, subject: Subject) -> dict[str, dict[str, Any]]:
        query = "SELECT prompt_sha256, reply FROM replies WHERE judge = ?"
        return {key: json.loads(text) for key, text in self._db.execute(query, [subject.identity])}

    def keep(self, subject: Subject, prompt: str) -> None:
        row = [subject.identity, prompt, json.dumps(subject.replies[prompt])]
        try:
            self._db.execute("REPLACE INTO replies VALUES (?, ?, ?)", row)
        except sqlite3.Error as error:
            raise TrustAlarmError(f"cannot write {self._path}: {error}") from None


def at_url(specs: Sequence[str], url: str | None) -> list[str]:
    """Each with `url` as its own, unless it has one: the judges' key goes only to their URL."""
    parted = [spec.partition(",") for spec in specs]
    return [f"{m},url={url}{comma}{rest}" for m, comma, rest in parted] if url else list(specs)


def parse_subjects(specs: Sequence[str], defaults: Defaults) -> list[Subject]:
    """A model is written as a judge is."""
    try:
        endpoints = parse_judges(at_url(specs, defaults.url), replace(defaults, url=None))
    except InputError as error:
        raise InputError(str(error).replace("judge", "model")) from None
    subjects = []
    for spec, endpoint in zip(specs, endpoints, strict=True):
        body = sorted(part for part in map(str.strip, spec.split(",")) if part.startswith("body."))
        identity = json.dumps([endpoint.identity, body, defaults.body], sort_keys=True)
        subjects.append(Subject(endpoint.name, endpoint.client, identity))
    return subjects


async def ask_subjects(
    subjects: Sequence[Subject],
    prompts: Mapping[str, str],
    journal: StudyJournal,
    *,
    concurrency: int,
    on_reply: Callable[[Subject], None],
) -> None:
    """Each model has its own queue, so a slow one holds up no other."""

    async def work(subject: Subject, queue: Iterator[str]) -> None:
        for key in queue:
            if subject.stopped:
                return
            if await _ask(subject, key, prompts[key]):
                journal.keep(subject, key)
            on_reply(subject)

    queues = [(s, iter([key for key in prompts if key not in s.replies])) for s in subjects]
    await asyncio.gather(*(work(*queue) for queue in queues for _ in range(concurrency)))


async def _ask(subject: Subject, key: str, prompt: str) -> bool:
    try:
        reply = await subject.client.acomplete([{"role": "user", "content": prompt}])
    except ChatError as error:
        subject.failures.append(str(error))
        # A prompt that is too long says nothing against the ones after it.
        subject.failures_in_a_row += error.status not in (400, 413, 422)
        if error.status in _WRONG_SETUP or subject.failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
            subject.stopped = True
        return False
    subject.failures_in_a_row = 0
    message = reply.raw["choices"][0]["message"]
    subject.replies[key] = {
        "message": {"role": "assistant", **{k: v for k, v in message.items() if v}},
        "finish_reason": reply.finish_reason,
        "completion_tokens": reply.usage.completion_tokens,
    }
    return True
