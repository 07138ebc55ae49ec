"""Step labels that models gave to public chains by the rubric. The files hold no chain text."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.resources import files

from trustalarm.traces import Labels
from trustalarm.traces.labels import parse_labels
from trustalarm_training.example import Example
from trustalarm_training.own_traces import with_labels

_FOLDER = files("trustalarm_training") / "model_labels"


def read_label_file(name: str) -> Iterator[tuple[tuple[str, str], Labels]]:
    """Each chain's source and id, with its labels."""
    for row in map(json.loads, (_FOLDER / name).read_text().splitlines()):
        yield (row["source"], row["id"]), parse_labels(row["labels"])


@cache
def model_labels() -> dict[tuple[str, str], Labels]:
    """For training and testing. The blind labels are apart: those chains have human ones."""
    names = sorted(path.name for path in _FOLDER.iterdir() if path.name != "blind.jsonl")
    return {key: labels for name in names for key, labels in read_label_file(name)}


def with_model_labels(example: Example) -> Example:
    labels = model_labels().get((example.source, example.id))
    if labels is None:
        return example
    judged = replace(with_labels(example, labels), injected=False)
    # Sound steps under a wrong answer: either the reference is wrong or the work is not shown.
    unsettled = example.correct is False and example.task != "hotpotqa" and not judged.flawed
    return replace(example, correct=None) if unsettled else judged
