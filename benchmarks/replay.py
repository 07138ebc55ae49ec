"""What second opinions gain when they are spent on the riskiest chains, and when at random.

    python benchmarks/replay.py --mirror DIR [--plot FILE]

Replays nine models' replies to held-out GSM8K questions. A second opinion is two other models'
answers, and the answer changes only if both agree on another.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

from trustalarm import Verifier
from trustalarm_training.corpus import load_source
from trustalarm_training.splits import split_of

SHARES = (0, 0.05, 0.1, 0.25, 0.5, 0.75, 1)
DRAWS = 3
CALLS = 2


def replay(mirror: Path, splits: tuple[str, ...]) -> dict[str, np.ndarray]:
    """A row for each reply and each draw of two other models."""
    verifier, rng, by_question = Verifier(), Random(0), defaultdict(list)
    for example in load_source("zeroeval", mirror):
        if example.task == "gsm8k" and split_of(example) in splits:
            by_question[example.stem].append((example, verifier.verify(**example.request)))
    rows = []
    for number, replies in enumerate(by_question.values()):
        for example, alone in replies:
            for _ in range(DRAWS):
                others = rng.sample([reply for reply in replies if reply[0] is not example], CALLS)
                answers = [verdict.answer for _, verdict in others]
                asked = verifier.verify(**example.request, alternatives=answers)
                votes = asked.signals.get("agreement", {})
                outvoted = votes.get("largest_rival") == CALLS
                rows.append({
                    "question": number,
                    "right": bool(example.correct),
                    "right after": bool((others[0][0] if outvoted else example).correct),
                    # An unchecked reply is the first that one would ask about.
                    "risk": 1.0 if alone.risk is None else alone.risk,
                    "risk after": 1.0 if asked.risk is None else asked.risk,
                    "disagreement": CALLS - votes.get("agreeing", 0),
                    "length": len(example.request["reasoning"]),
                })  # fmt: skip
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def changes(rows: dict[str, np.ndarray], by: str | None, share: float) -> tuple[float, float]:
    """Points of accuracy gained, and of right answers turned wrong. `by=None` is at random."""
    gain = rows["right after"].astype(float) - rows["right"]
    if by is None:
        return 100 * share * gain.mean(), 100 * share * (gain < 0).mean()
    picked = gain[np.argsort(-rows[by], kind="stable")[: round(share * len(gain))]]
    return 100 * picked.sum() / len(gain), 100 * (picked < 0).sum() / len(gain)


def ratio_interval(rows: dict[str, np.ndarray]) -> np.ndarray:
    """Of the gain by risk over the gain at random, at a quarter, resampling questions."""
    questions = [np.flatnonzero(rows["question"] == q) for q in np.unique(rows["question"])]
    ratios = []
    for draw in np.random.default_rng(0).integers(len(questions), size=(300, len(questions))):
        picked = np.concatenate([questions[index] for index in draw])
        sample = {name: column[picked] for name, column in rows.items()}
        ratios.append(changes(sample, "risk", 0.25)[0] / changes(sample, None, 0.25)[0])
    return np.quantile(ratios, [0.025, 0.975])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, required=True)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--with-reserved", action="store_true", help="also never trained on")
    options = parser.parse_args()
    rows = replay(options.mirror, ("test", "reserved") if options.with_reserved else ("test",))
    before = 100 * rows["right"].mean()
    print(f"{len(rows['right']) // DRAWS} replies to {rows['question'].max() + 1} questions")
    ways = {"by risk": "risk", "by length": "length", "at random": None}
    print("asked  calls a reply  " + "".join(f"{way + ': right, spoilt':28}" for way in ways))
    for share in SHARES:
        cells = (changes(rows, by, share) for by in ways.values())
        line = "".join(f"{before + gain:14.1f}%{spoilt:7.2f}%     " for gain, spoilt in cells)
        print(f"{share:5.0%}{share * CALLS:10.1f}     {line}")
    ratio = changes(rows, "risk", 0.25)[0] / changes(rows, None, 0.25)[0]
    low, high = ratio_interval(rows)
    print(f"The riskiest quarter gains {ratio:.2f} ({low:.2f}-{high:.2f}) times as much as random")
    for name in ("risk after", "disagreement", "risk", "length"):
        print(f"AUROC for wrong answers, {name}: {roc_auc_score(~rows['right'], rows[name]):.3f}")

    if options.plot:
        figure = Figure(figsize=(6, 3.6), layout="constrained")
        axes = figure.subplots()
        for way, by in ways.items():
            accuracy = [before + changes(rows, by, share)[0] for share in SHARES]
            axes.plot([share * CALLS for share in SHARES], accuracy, "o-", label=way)
        axes.set(xlabel="extra LLM calls for each reply", ylabel="right answers, %")
        axes.legend(title="second opinions spent")
        figure.savefig(options.plot, dpi=110)


if __name__ == "__main__":
    main()
