"""A vote on the answer, between the guarded model and others."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from trustalarm.chain import Chain
from trustalarm.intervention import feedback
from trustalarm.intervention.attempts import Attempt, Attempts
from trustalarm.intervention.bridge import wait
from trustalarm.reading import answer_of, text_of
from trustalarm.signals.agreement import same_answer

if TYPE_CHECKING:
    from trustalarm.judge import ChatClient

Model: TypeAlias = "ChatClient | Callable[[str], Any]"

_ANSWER_FORMAT = 'Reason step by step, and end with "The answer is ...".'


class _Opinion(NamedTuple):
    answer: str
    reply: Any
    attempt: Attempt | None
    """None if the reply is not of the type that the guarded function returns."""


class Vote:
    def __init__(self, attempts: Attempts) -> None:
        self._attempts = attempts
        first = attempts[0]
        self._own = _Opinion(first.verdict.answer or "", first.result, first)
        self._opinions = [self._own]
        self._agreed: list[_Opinion] = []

    def ask(self, model: Model) -> bool:
        """Add one model's answer, and say whether two now agree."""
        first = self._attempts[0]
        prompt = _prompt(first.chain())
        if callable(model):
            reply = wait(model(prompt))
        else:
            asked = [{"role": "user", "content": f"{prompt}\n\n{_ANSWER_FORMAT}"}]
            completion = model.complete(asked)
            if completion.finish_reason == "length":
                return False
            reply = completion.content
        attempt = self._attempts.add(reply) if type(reply) is type(first.result) else None
        answer = attempt.verdict.answer if attempt else answer_of(reply)
        if answer is None:
            return False
        self._opinions.append(_Opinion(answer, reply, attempt))
        self._agreed = [o for o in self._opinions if same_answer(o.answer, answer)]
        return len(self._agreed) > 1

    def settle(self) -> Any:
        """The result to hand back."""
        decided = len(self._agreed) > 1
        for opinion in self._agreed if decided else ():
            # A right answer does not mend a step that is certainly wrong.
            if opinion.attempt and not opinion.attempt.certainly_flawed:
                self._attempts.clear(opinion.attempt, by="second_opinion")
                return opinion.reply
        rival = (self._agreed if decided else self._opinions)[-1]
        disagrees = not same_answer(rival.answer, self._own.answer)
        if rival.attempt is None and disagrees and self._attempts.retries_left:
            challenge = feedback.challenge(self._own.answer, rival.answer, text_of(rival.reply))
            self._attempts.retry(challenge)
            latest = self._attempts[-1]
            if same_answer(latest.verdict.answer, rival.answer) and not latest.certainly_flawed:
                self._attempts.clear(latest, by="second_opinion")
        return self._attempts.best.result


def _prompt(chain: Chain) -> str:
    """What the first model was given, and nothing that it reasoned in this turn."""
    if not chain.question:
        raise ValueError("no question was found to ask; give guard a `question` extractor")
    return "\n\n".join([*(passage.text for passage in chain.evidence), chain.question])
