"""Labels on character spans, and the way from steps to spans and back."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    StrictBool,
    ValidationError,
    model_validator,
)

from trustalarm.chain import Step
from trustalarm.errors import InputError
from trustalarm.request import Request
from trustalarm.traces.align import Span, locate_steps
from trustalarm.traces.text import canonical_text, text_hash

ErrorType = Literal[
    "calculation", "hallucination", "logical_leap", "other", "inherited", "repaired"
]
Behavior = Literal[
    "knowledge_alignment",
    "confidence_calibration",
    "self_awareness",
    "goal_tracking",
    "evidence_citation",
    "planning",
    "self_correction",
    "hypothesis_testing",
    "uncertainty_acknowledgment",
]
FailureMode = Literal[
    "factual_error",
    "logical_failure",
    "context_misread",
    "knowledge_gap",
    "post_hoc_rationalization",
    "shortcut",
    "lucky_guess",
]
ERROR_TYPES: tuple[ErrorType, ...] = get_args(ErrorType)
BEHAVIORS: tuple[Behavior, ...] = get_args(Behavior)
FAILURE_MODES: tuple[FailureMode, ...] = get_args(FailureMode)
SCORES = (0.0, 0.5, 1.0)


class StepScore(NamedTuple):
    score: float
    error: ErrorType | None = None


def _on_the_scale(score: float) -> float:
    if score not in SCORES:
        raise ValueError("a score is 1, 0.5 or 0")
    return score


class SpanScore(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    start: NonNegativeInt
    end: NonNegativeInt
    score: Annotated[float, AfterValidator(_on_the_scale)]
    error: ErrorType | None = None


class Labels(BaseModel):
    """What is known of a chain's soundness. None always means "not labelled"."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    flawed: StrictBool | None = None
    """The whole chain's label, where one was given. It overrules the steps in `is_flawed`."""
    by: tuple[str, ...] = ()
    text_sha256: str | None = None
    ris: Annotated[float | None, Field(ge=0, le=1)] = None
    steps: tuple[SpanScore, ...] = ()
    behaviors: dict[Behavior, tuple[tuple[NonNegativeInt, NonNegativeInt], ...]] | None = None
    """Only those that are present, each with the spans that show it, if any do."""
    failure_modes: tuple[FailureMode, ...] | None = None

    @model_validator(mode="after")
    def _spans_are_usable(self) -> Self:
        if (self.steps or any((self.behaviors or {}).values())) and not self.text_sha256:
            raise ValueError("spans need the text_sha256 of the text that they point at")
        if any(s.start >= s.end for s in self.steps) or any(
            a.end > b.start for a, b in pairwise(self.steps)
        ):
            raise ValueError("step spans must be in order, not empty and not overlapping")
        return self

    @property
    def is_flawed(self) -> bool | None:
        """The chain's own label, else whether a step scores 0. The paper's rule is `ris < 0.8`."""
        if self.flawed is not None or not self.steps:
            return self.flawed
        return any(step.score == 0 for step in self.steps)

    def fits(self, request: Request) -> bool:
        """False if the text was changed after it was labelled."""
        return self.text_sha256 in (None, text_hash(canonical_text(request)))

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


def parse_labels(fields: Any) -> Labels:
    try:
        return Labels.model_validate(fields)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(["labels", *(str(part)[:40] for part in first["loc"])])
        raise InputError(f"{place}: {first['msg'].removeprefix('Value error, ')}") from None


def make_labels(
    request: Request,
    steps: Sequence[Step],
    scores: Sequence[StepScore | None],
    *,
    by: Iterable[str],
    behaviors: Mapping[Behavior, Iterable[int]] | None = None,
    failure_modes: Iterable[FailureMode] | None = None,
) -> Labels:
    """Labels from one score for each step (None if unknown) and behaviours' steps, from 0."""
    if len(scores) != len(steps):
        raise InputError(f"there are {len(scores)} scores for {len(steps)} steps")
    spans = locate_steps(request, steps)
    scored = [(span, score) for span, score in zip(spans, scores, strict=True) if score]
    located = sorted((span, score) for span, score in scored if span)
    # A flaw must not vanish with a step that cannot be located.
    lost_flaw = any(span is None and score.score == 0 for span, score in scored)
    fields: dict[str, Any] = {
        "flawed": lost_flaw or None,
        "by": tuple(by),
        "text_sha256": text_hash(canonical_text(request)),
        "ris": round(fmean(score.score for _, score in scored), 4) if scored else None,
        "steps": [{"start": a, "end": b, **score._asdict()} for (a, b), score in located],
        "failure_modes": None if failure_modes is None else tuple(failure_modes),
    }
    if behaviors is not None:
        fields["behaviors"] = {name: _spans_at(spans, shown) for name, shown in behaviors.items()}
    return parse_labels(fields)


def _spans_at(spans: Sequence[Span | None], indexes: Iterable[int]) -> list[Span]:
    wanted = set(indexes)
    if not all(0 <= index < len(spans) for index in wanted):
        raise InputError(f"a behaviour names a step outside 0 to {len(spans) - 1}")
    return sorted(span for index in wanted if (span := spans[index]))


def scores_on_steps(
    labels: Labels, request: Request, steps: Sequence[Step]
) -> list[StepScore | None]:
    """Each step's lowest score among the spans that it shares; None where there is none."""
    labelled = [(span.start, span.end) for span in labels.steps]
    scores = [StepScore(span.score, span.error) for span in labels.steps]
    return [
        min((scores[i] for i in _sharing(labelled, span)), key=lambda s: s.score, default=None)
        for span in _locate(labels, request, steps)
    ]


def behaviors_on_steps(
    labels: Labels, request: Request, steps: Sequence[Step]
) -> dict[Behavior, list[int]] | None:
    """The behaviours that are present, each with the steps that show it."""
    if labels.behaviors is None:
        return None
    spans = _locate(labels, request, steps)
    shown = {name: sorted(places) for name, places in labels.behaviors.items()}
    return {
        name: [index for index, span in enumerate(spans) if list(_sharing(places, span))]
        for name, places in shown.items()
    }


def _locate(labels: Labels, request: Request, steps: Sequence[Step]) -> list[Span | None]:
    if not labels.fits(request):
        raise InputError("the text was changed after it was labelled; label it again")
    return locate_steps(request, steps)


def _sharing(labelled: Sequence[Span], span: Span | None) -> Iterator[int]:
    """Indexes of the sorted spans that overlap `span` by half of the shorter of the two."""
    if span is None:
        return
    start, end = span
    for index in range(bisect_right(labelled, start, key=lambda s: s[1]), len(labelled)):
        low, high = labelled[index]
        if low >= end:
            return
        if 2 * (min(end, high) - max(start, low)) >= min(end - start, high - low):
            yield index
