"""Train, calibration and test splits, made by question across all sources at once."""

import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

from trustalarm_training.example import Example

Split = Literal["train", "calibration", "test", "reserved"]
_BY_TENTH: dict[int, Split] = {0: "test", 1: "calibration"}


class Splits(NamedTuple):
    train: list[Example]
    calibration: list[Example]
    test: list[Example]


def question_key(question: str) -> str:
    """Matches one question across public sources, which differ in case and punctuation."""
    letters = re.sub(r"[^a-z0-9]", "", question.lower())
    return hashlib.sha256(letters[:120].encode()).hexdigest()[:16]


@cache
def reserved_keys() -> frozenset[str]:
    """Questions of the evaluation benchmarks: never trained or calibrated on."""
    return frozenset((files("trustalarm_training") / "reserved-questions.txt").read_text().split())


def split_of(example: Example) -> Split:
    key = question_key(example.stem)
    asked = question_key(example.request.get("question") or example.stem)
    if not reserved_keys().isdisjoint((key, asked)):
        return "reserved"
    return _BY_TENTH.get(int(key, 16) % 10, "train")
