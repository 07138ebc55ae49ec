"""Real chains that come with a gold answer only."""

import csv
import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from string import ascii_uppercase
from typing import Any

from trustalarm_training.example import Example
from trustalarm_training.sources.files import Files, parse_rows, row_id

_GSM8K_WRITERS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")
_SAMPLES_A_QUESTION = 10


def outcome_example(source: str, identifier: str, stem: str, text: str, **known: Any) -> Example:
    request = {"question": known.pop("question", stem), "reasoning": text}
    return Example(source=source, id=identifier, request=request, stem=stem, **known)


def _with_options(stem: str, options: list[str]) -> str:
    lines = (f"({letter}) {text}" for letter, text in zip(ascii_uppercase, options, strict=False))
    return "\n".join([stem, *lines])


def _after_marks(solution: str) -> str:
    return solution.rpartition("#")[2].strip()


def zeroeval(files: Files) -> Iterator[Example]:
    for path, identifier, row in files.rows("zeroeval"):
        is_gsm8k = row["dataset"] == "gsm"
        yield outcome_example(
            "zeroeval",
            identifier,
            row["question" if is_gsm8k else "problem"],
            row["output"][0],
            gold=_after_marks(row["answer"]) if is_gsm8k else row["answer"],
            model=PurePosixPath(path).stem,
            task="gsm8k" if is_gsm8k else "math",
        )


def qwen3b_math(files: Files) -> Iterator[Example]:
    for path, identifier, row in files.rows("qwen3b-math"):
        model, _, task, _ = path.split("/")[-4:]
        known = {"correct": row["score"][0], "gold": row["gt"], "model": model, "task": task}
        yield outcome_example("qwen3b-math", identifier, row["question"], row["code"][0], **known)


def llama3b_math(files: Files) -> Iterator[Example]:
    """A few samples of each question: there are many, on few questions."""
    for path in files.paths("llama3b-math"):
        results = json.loads(files.read("llama3b-math", path))["categories"][0]["datasets"][0]
        for index, row in enumerate(results["results"]):
            for number, sample in enumerate(row["completions"][:_SAMPLES_A_QUESTION]):
                yield outcome_example(
                    "llama3b-math",
                    f"{row_id('llama3b-math', path, index)}-{number}",
                    row["question"],
                    sample["full_model_response"],
                    correct=sample["score"] == 1,
                    gold=str(row["expected_answer"]),
                    model="Llama-3B",
                    task="competition",
                )


def rereading(files: Files) -> Iterator[Example]:
    for path, identifier, row in files.rows("rereading"):
        texts = row["cot"]["generation"]
        if not texts or not texts[0]:
            continue
        if "input" in row:
            stem = question = row["input"]
        else:
            stem = row["question"]["stem"]
            question = _with_options(stem, [c["text"] for c in row["question"]["choices"]])
        task = PurePosixPath(path).name.partition("_")[0]
        yield outcome_example(
            "rereading",
            identifier,
            stem,
            texts[0],
            question=question,
            correct=row["cot"]["score"] == 1,
            gold=str(row.get("target", row.get("answerKey"))),
            model="gpt-4o-mini" if "4o-mini" in path else "gpt-3",
            task="gsm8k" if task == "gsm" else task,
        )


def mmlu_pro(files: Files) -> Iterator[Example]:
    for path in files.paths("mmlu-pro"):
        archive = zipfile.ZipFile(io.BytesIO(files.read("mmlu-pro", path)))
        for index, row in enumerate(json.loads(archive.read(archive.namelist()[0]))):
            if row["pred"]:
                yield outcome_example(
                    "mmlu-pro",
                    row_id("mmlu-pro", path, index),
                    row["question"],
                    row["generated_text"],
                    question=_with_options(row["question"], row["options"]),
                    correct=row["pred"] == row["answer"],
                    gold=row["answer"],
                    model="Llama-3.1-8B" if "Llama" in path else "Mistral-7B",
                    task=row["category"],
                )


def overthinking(files: Files) -> Iterator[Example]:
    """Long thinking traces. Questions that lack a premise (task `*-mip`) have no right answer."""
    for path in files.paths("overthinking", "response/"):
        _, task, kind, model, _ = path.split("/")
        rows = parse_rows(files.read("overthinking", path))
        # Some models' files hold no questions; R1's hold them all.
        asked = parse_rows(files.read("overthinking", path.replace(model, "deepseekR1")))
        for index, own in enumerate(rows):
            twin = own if "question" in own else asked[index]
            if own.get("answer") != twin.get("answer"):
                continue
            lacks_premise = kind == "MiP"
            question = twin["insufficient_question" if lacks_premise else "question"]
            text = next(v for k, v in own.items() if k.startswith(("model_answer", "deepseek-")))
            yield outcome_example(
                "overthinking",
                row_id("overthinking", path, index),
                twin.get("question", question),
                text or "",
                question=question,
                gold=None if lacks_premise else _after_marks(own["answer"]),
                model=model,
                task=f"{task}-mip" if lacks_premise else task,
            )


def slm_math500(files: Files) -> Iterator[Example]:
    for path in files.paths("slm-math500"):
        rows = csv.DictReader(io.StringIO(files.read("slm-math500", path).decode()))
        for index, row in enumerate(rows):
            yield outcome_example(
                "slm-math500",
                row_id("slm-math500", path, index),
                row["problem"],
                row["model_response"].partition("\nassistant\n")[2],
                gold=row["answer"],
                model=f"Qwen-1.5B-{path.split('/')[1]}",
                task="math",
            )


def gsm8k(files: Files) -> Iterator[Example]:
    """GPT-3's solutions to the test questions."""
    for _, identifier, row in files.rows("gsm8k", "example_model_solutions"):
        for model in _GSM8K_WRITERS:
            yield outcome_example(
                "gsm8k",
                f"{identifier}-{model}",
                row["question"],
                row[model]["solution"].replace("\nA: ", "\nThe answer is "),
                correct=row[model]["is_correct"],
                gold=row["ground_truth"].rpartition("A: ")[2],
                model=model,
                task="gsm8k",
            )


def gsm8k_references(files: Files) -> Iterator[Example]:
    """People's solutions to the training questions: sound chains to corrupt."""
    for _, identifier, row in files.rows("gsm8k", "train.jsonl"):
        text = row["answer"].replace("\n#### ", "\nThe answer is ")
        known = {"correct": True, "gold": _after_marks(row["answer"]), "injected": True}
        yield outcome_example(
            "gsm8k-references", identifier, row["question"], text, task="gsm8k", **known
        )
