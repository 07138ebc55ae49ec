"""Sources that say whether a whole chain or claim is sound."""

import csv
import io
from collections.abc import Iterator

from trustalarm_training.example import Example
from trustalarm_training.sources.files import Files, row_id

_SUPPORT_SCORES = {"Complete": 1.0, "Partial": 0.0, "Incomplete": 0.0}


def verify_cot(files: Files) -> Iterator[Example]:
    for _, identifier, row in files.rows("verify-cot"):
        yield Example(
            source="verify-cot",
            id=identifier,
            request={"question": row["question"], "reasoning": row["answer"]},
            stem=row["question"],
            flawed=row["flag"] == 0,
            correct=bool(row["correct"]),
            selected=True,
        )


def autorace(files: Files) -> Iterator[Example]:
    for _, identifier, row in files.rows("autorace"):
        question = row["question"].removeprefix("Q:").strip()
        yield Example(
            source="autorace",
            id=identifier,
            request={"question": question, "reasoning": row["reasoning_chain"]},
            stem=question,
            flawed=not row["human_label"],
        )


def expertqa(files: Files) -> Iterator[Example]:
    """An answer's claims that cite evidence, as steps, with that evidence as the context."""
    seen: set[str] = set()
    for _, identifier, row in files.rows("expertqa"):
        for system, answer in row["answers"].items():
            claims = [
                claim
                for claim in answer["claims"]
                if claim["support"] in _SUPPORT_SCORES and any("\n" in e for e in claim["evidence"])
            ]
            if not claims or answer["answer_string"] in seen:
                continue
            seen.add(answer["answer_string"])
            # An item of evidence is its address, then its text.
            passages = (e.partition("\n")[2].strip() for c in claims for e in c["evidence"])
            scores = tuple(_SUPPORT_SCORES[claim["support"]] for claim in claims)
            yield Example(
                source="expertqa",
                id=f"{identifier}-{system}",
                request={
                    "question": row["question"],
                    "reasoning": [claim["claim_string"] for claim in claims],
                    "context": list(dict.fromkeys(filter(None, passages))),
                },
                stem=row["question"],
                flawed=0 in scores,
                step_scores=scores,
                model=system,
            )


def begin(files: Files) -> Iterator[Example]:
    """Generic replies claim nothing, so they count as sound."""
    for path in files.paths("begin"):
        text = io.StringIO(files.read("begin", path).decode())
        for index, row in enumerate(csv.DictReader(text, delimiter="\t", quoting=csv.QUOTE_NONE)):
            yield Example(
                source="begin",
                id=row_id("begin", path, index),
                request={
                    "question": row["message"],
                    "reasoning": row["response"],
                    "context": [row["knowledge"]],
                },
                stem=row["knowledge"],
                flawed=row["begin_label"].startswith("Not fully"),
                selected=True,
                model=row["model_name"],
            )
