"""Sources that say which step is flawed."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from trustalarm_training.example import Example, scores_up_to
from trustalarm_training.sources.files import Files

_STEP_NUMBER = re.compile(r"\s*Step (\d+)\s*[:.]")
_HAS_WORD = re.compile(r"[A-Za-z]{2}")


def first_flaw_example(
    source: str, row_id: str, stem: str, steps: Sequence[str], flaw: int | None, **known: Any
) -> Example:
    request = {"question": known.pop("question", stem), "reasoning": list(steps)}
    return Example(
        source=source,
        id=row_id,
        request=request,
        stem=stem,
        flawed=flaw is not None,
        step_scores=scores_up_to(flaw, len(steps)),
        **known,
    )


def mr_ben(files: Files) -> Iterator[Example]:
    for _, row_id, solutions in files.rows("mr-ben"):
        for index, row in enumerate(solutions):
            steps = _join_continuations(row["Model_Solution_Steps"])
            numbers = [match and match[1] for match in map(_STEP_NUMBER.match, steps)]
            label = str(row["Model_Solution_First_Error_Step"])
            sound = row["Model_Solution_Correctness"] == "correct"
            if steps and (sound or label in numbers):
                yield first_flaw_example(
                    "mr-ben",
                    f"{row_id}-{index}",
                    row["Question"],
                    steps,
                    None if sound else numbers.index(label),
                    question=f"{row['Question']}\n{row['Options']}",
                    selected=True,
                    model=row["Sampled_Model"],
                    task=row["Subject"],
                )


def _join_continuations(lines: Sequence[str]) -> list[str]:
    """Mr-Ben's labels count "Step N" lines, while its lists also hold blank and run-on lines."""
    steps: list[str] = []
    for line in filter(str.strip, lines):
        if not steps or _STEP_NUMBER.match(line) or line.startswith("Solution:"):
            steps.append(line.strip())
        else:
            steps[-1] += "\n" + line.strip()
    return steps


def mr_gsm8k(files: Files) -> Iterator[Example]:
    for _, row_id, row in files.rows("mr-gsm8k"):
        flaw = None if row["label"] < 0 else row["label"]
        if flaw is None or flaw < len(row["steps"]):
            known = {"correct": row["final_answer_correct"], "selected": True, "task": "gsm8k"}
            yield first_flaw_example(
                "mr-gsm8k", row_id, row["problem"], row["steps"], flaw, **known
            )


def stepverify(files: Files) -> Iterator[Example]:
    """Only the flawed solutions: their sound twins are in another style, which gives them away."""
    for _, row_id, row in files.rows("stepverify"):
        *steps, answer = row["student_incorrect_solution"]
        steps.append(f"The answer is {answer.strip()}.")
        if row["incorrect_index"] < len(steps):
            flaw = row["incorrect_index"]
            known = {"correct": False, "selected": True, "task": "gsm8k"}
            yield first_flaw_example("stepverify", row_id, row["problem"], steps, flaw, **known)


def prm800k(files: Files) -> Iterator[Example]:
    """Each problem's chosen path, and that path up to one rejected rival of each step."""
    for _, row_id, row in files.rows("prm800k-phase1-test"):
        problem = row["question"]["problem"]
        path: list[str] = []
        for index, step in enumerate(row["label"]["steps"]):
            rejected = [
                rival["text"] for rival in step["completions"] or () if rival["rating"] == -1
            ]
            if rejected:
                steps = [*path, rejected[0]]
                yield first_flaw_example(
                    "prm800k-phase1-test", f"{row_id}-{index}", problem, steps, index, injected=True
                )
            if step["chosen_completion"] is not None:
                path.append(step["completions"][step["chosen_completion"]]["text"])
            elif step["human_completion"]:
                path.append(step["human_completion"]["text"])
            else:
                break
        if path:
            yield first_flaw_example(
                "prm800k-phase1-test", row_id, problem, path, None, injected=True
            )


def parc(files: Files) -> Iterator[Example]:
    for path, row_id, row in files.rows("parc"):
        marks = row.get("error_annotation", {}).get("error_annotations", {}).get("step_level", [])
        flaws = [
            mark["step_number"] - 1
            for mark in marks
            if any(error["error_type"] != "Accumulation_Error" for error in mark["errors"])
        ]
        flaw = min((step for step in flaws if 0 <= step < len(row["steps"])), default=None)
        correct = path.endswith("positives.json")
        if row["steps"] and (correct or flaw is not None):
            known = {"correct": correct, "selected": True, "injected": "perturbed" in path}
            yield first_flaw_example("parc", row_id, row["question"], row["steps"], flaw, **known)


def prmbench(files: Files) -> Iterator[Example]:
    """Redundant and circular edits are left out: their steps are not wrong."""
    seen: set[str] = set()
    for _, row_id, row in files.rows("prmbench"):
        stem, steps = row["original_question"], row["modified_process"]
        if stem not in seen:
            seen.add(stem)
            original = row["original_process"]
            yield first_flaw_example("prmbench", f"{row_id}-o", stem, original, None, injected=True)
        flaw = min(row["error_steps"], default=0) - 1
        if 0 <= flaw < len(steps) and row["classification"] not in ("redundency", "circular"):
            question = row["modified_question"]
            yield first_flaw_example(
                "prmbench", row_id, stem, steps, flaw, question=question, injected=True
            )


def arc_mistakes(files: Files) -> Iterator[Example]:
    """Each real chain, which nobody verified, and its twin with one step falsified."""
    for path, row_id, row in files.rows("arc-mistakes"):
        # The source's own splitter left list numbers as steps.
        kept = [i for i, text in enumerate(row["segmented_cot"]) if _HAS_WORD.search(text)]
        if not kept or row["step_idx"] != kept[zlib.crc32(row["question"].encode()) % len(kept)]:
            continue
        steps = [row["segmented_cot"][i].removesuffix("</s>") for i in kept]
        index = kept.index(row["step_idx"])
        question = "\n".join([row["question"], *row["options"]])
        _, task, model, _ = path.split("/")
        known = {"injected": True, "task": task, "model": model, "question": question}
        changed = [*steps[:index], row["mistake_cot_step"], *steps[index + 1 :]]
        stem = row["question"]
        yield first_flaw_example("arc-mistakes", f"{row_id}-o", stem, steps, None, **known)
        yield first_flaw_example("arc-mistakes", row_id, stem, changed, index, **known)
