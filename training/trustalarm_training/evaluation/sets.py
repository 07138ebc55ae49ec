"""The chains that a model is measured on: benchmarks whole, and the test split of the rest."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from trustalarm.errors import InputError
from trustalarm_training.corpus import BENCHMARKS, TRAINING_SOURCES, load_source
from trustalarm_training.example import Example
from trustalarm_training.judged import model_labels, with_model_labels
from trustalarm_training.own_traces import read_examples
from trustalarm_training.sources.files import pinned
from trustalarm_training.splits import split_of

_log = logging.getLogger(__name__)
_MODEL_LABELLED = "model-labelled"
_POOLED = "test-split"
_FEWEST_IN_A_TASK = 40

NamedSet = tuple[str, list[Example]]


def evaluation_sets(
    traces: Path | None, names: Sequence[str] | None, mirror: Path | None
) -> Iterator[NamedSet]:
    if traces and names:
        raise InputError("give either a file of traces or --source, not both")
    if traces:
        yield traces.name, read_examples(traces)
        return
    if not names and mirror is None:
        _log.warning("leaving out the benchmarks that only a --mirror holds")
    benchmarks = [name for name in BENCHMARKS if mirror or name in pinned()]
    loaded: dict[str, list[Example]] = {}

    def held_out(name: str) -> list[Example]:
        if name not in loaded:
            kept = (
                e for e in load_source(name, mirror) if name in BENCHMARKS or split_of(e) == "test"
            )
            loaded[name] = [e for e in map(with_model_labels, kept) if e.target is not None]
        return loaded[name]

    for name in names or [*benchmarks, *TRAINING_SOURCES, _MODEL_LABELLED, _POOLED]:
        if name == _MODEL_LABELLED:
            sources = sorted({source for source, _ in model_labels()})
            examples = [e for source in sources for e in held_out(source) if e.judged]
        elif name == _POOLED:
            examples = [e for source in TRAINING_SOURCES for e in held_out(source) if e.typical]
        else:
            examples = held_out(name)
        if examples:
            yield name, examples


def with_tasks(sets: Iterable[NamedSet]) -> Iterator[NamedSet]:
    for name, examples in sets:
        yield name, examples
        for task in sorted({example.task for example in examples}):
            part = [example for example in examples if example.task == task]
            if _FEWEST_IN_A_TASK <= len(part) < len(examples):
                yield f"{name}/{task}", part
