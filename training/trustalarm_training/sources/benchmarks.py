"""Human-labelled benchmarks. They are for evaluation only."""

import re
from collections.abc import Iterator

from trustalarm_training.example import Example
from trustalarm_training.sources.files import Files, parse_rows
from trustalarm_training.sources.step_labels import first_flaw_example

_SUBSETS = ("gsm8k", "math", "olympiadbench", "omnimath")


def processbench_dev(files: Files) -> Iterator[Example]:
    for subset in _SUBSETS:
        for row in parse_rows(files.read_unpinned("processbench-dev", f"{subset}.json")):
            yield first_flaw_example(
                "processbench-dev",
                row["id"],
                row["problem"],
                row["steps"],
                None if row["label"] < 0 else row["label"],
                correct=row["final_answer_correct"],
                model=row["generator"],
                task=subset,
            )


def ragtruth_dev(files: Files) -> Iterator[Example]:
    for row in parse_rows(files.read_unpinned("ragtruth-dev", "qa.jsonl")):
        question = row["source"]["question"]
        parts = re.split(r"(?m)^passage \d+:", row["source"]["passages"])
        context = [part.strip() for part in parts if part.strip()]
        for reply in row["responses"]:
            yield Example(
                source="ragtruth-dev",
                id=f"{row['source_id']}-{reply['model']}",
                request={"question": question, "reasoning": reply["response"], "context": context},
                stem=question,
                flawed=bool(reply["labels"]),
                model=reply["model"],
            )


def bigbench_mistake(files: Files) -> Iterator[Example]:
    for path, row_id, row in files.rows("bigbench-mistake"):
        yield first_flaw_example(
            "bigbench-mistake",
            row_id,
            row["input"],
            row["steps"],
            row["mistake_index"],
            task=path.removesuffix(".jsonl"),
        )
