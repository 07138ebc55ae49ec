"""One chain of a corpus, with whatever is known about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from trustalarm.chain import Chain
from trustalarm.reading import read_chain
from trustalarm.request import Limits, parse_request


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    source: str
    id: str
    request: dict[str, Any]
    stem: str
    """The question without options or instructions. Splits are made on it."""
    flawed: bool | None = None
    """A label of the reasoning itself, as opposed to its answer."""
    step_scores: tuple[float | None, ...] = ()
    """1, 0.5, 0 or unknown for each step that the request is read into. The first 0 is the
    first flaw."""
    correct: bool | None = None
    gold: str | None = None
    injected: bool = False
    """The flaw was put in on purpose, or this is the untouched twin of such a chain."""
    selected: bool = False
    """The source picked or prompted for flaws, so its share of them says nothing of traffic."""
    model: str = ""
    task: str = ""
    judged: bool = False
    """A judge scored every step, so the chain has a RIS."""

    def read(self) -> Chain:
        return read_chain(parse_request(self.request), Limits())

    def derive(self, source: str, request: dict[str, Any], scores: Sequence[float]) -> "Example":
        """A synthetic chain made from this one."""
        return replace(
            self,
            source=source,
            request=request,
            flawed=0 in scores,
            step_scores=tuple(scores),
            injected=True,
        )

    @property
    def ris(self) -> float | None:
        scores = [score for score in self.step_scores if score is not None]
        return sum(scores) / len(scores) if self.judged and scores else None

    @property
    def target(self) -> bool | None:
        """Whether the chain has a flaw: by its label, else by its answer."""
        if self.flawed is not None:
            return self.flawed
        return None if self.correct is None else not self.correct

    @property
    def typical(self) -> bool:
        """Like real traffic, and so fit to calibrate on."""
        return not (self.injected or self.selected)

    @property
    def first_flaw(self) -> int | None:
        return self.step_scores.index(0) if 0 in self.step_scores else None


def scores_up_to(first_flaw: int | None, steps: int) -> tuple[float | None, ...]:
    """Step scores from a first-flaw label, which says nothing of the steps after it."""
    if first_flaw is None:
        return (1.0,) * steps
    return (1.0,) * first_flaw + (0.0,) + (None,) * (steps - first_flaw - 1)
