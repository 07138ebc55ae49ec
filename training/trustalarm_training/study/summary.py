"""What a study tells its user, while it runs and when it ends."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

import typer

from trustalarm.cli.display import printable
from trustalarm.reading.replies import is_cut_off
from trustalarm.traces import Trace
from trustalarm_training.study.subjects import Subject

_SECONDS_BETWEEN_LINES = 10
_MAX_REASONS = 3


def note(text: str) -> None:
    typer.echo(printable(f"trustalarm: {text}"), err=True)


def progress_lines(total: int) -> Callable[[Subject], None]:
    due: dict[str, float] = defaultdict(float)

    def update(subject: Subject) -> None:
        if time.monotonic() >= due[subject.name]:
            due[subject.name] = time.monotonic() + _SECONDS_BETWEEN_LINES
            note(f"{subject.name}: {len(subject.replies):,} of {total:,} replies")

    return update


def subject_lines(subject: Subject, traces: Sequence[Trace], *, judged: bool) -> Iterator[str]:
    own = [trace for trace in traces if trace.meta["model"] == subject.name]
    cut = sum(is_cut_off(trace.request.finish_reason) for trace in own)
    unanswered = sum(not (trace.verdict and trace.verdict.answer) for trace in own)
    yield (
        f"{subject.name}: {len(own):,} replies, {cut:,} cut off, {unanswered:,} with no final "
        f"answer (graded wrong); this run used {subject.client.usage.total_tokens:,} tokens."
    )
    for reason, count in Counter(subject.failures).most_common(_MAX_REASONS):
        yield f"  {count:,} failed: {reason}"
    if subject.stopped:
        yield "  stopped after those failures"
    cells = defaultdict(list)
    for trace in own:
        cells[trace.meta["task"], trace.meta["condition"]].append(trace)
    for (task, condition), cell in cells.items():
        scored = [trace.labels if judged else trace.verdict for trace in cell]
        ris = [each.ris for each in scored if each and each.ris is not None]
        right = sum(trace.meta["correct"] for trace in cell)
        mean = f"mean RIS {fmean(ris):.3f}" if ris else "none scored"
        yield f"  {task}, {condition}: {right:,} of {len(cell):,} correct, {mean}"
