"""What labels of one's own are worth: two comparisons on held-out questions.

    python benchmarks/own_labels.py --mirror DIR paper|tuning

`paper` trains the paper's recipe on the model-labelled chains, to stand beside the shipped model.
`tuning` trains a model on maths alone, and fine-tunes it on the ReAct runs of one source.
"""

import argparse
import tempfile
from pathlib import Path

from rich.console import Console

from trustalarm import Verifier
from trustalarm.model.bundle import Bundle, write_bundle
from trustalarm_training.evaluation.table import as_table, evaluate_on
from trustalarm_training.example import Example
from trustalarm_training.judged import model_labels
from trustalarm_training.recipes.jobs import Job
from trustalarm_training.recipes.mix import public_splits
from trustalarm_training.splits import Splits
from trustalarm_training.static_table import ENCODER


def saved(bundle: Bundle, folder: Path) -> Verifier:
    write_bundle(bundle, folder)
    return Verifier(model=folder)


def paper(mirror: Path, scratch: Path) -> tuple[list[Example], dict[str, Verifier]]:
    sources = sorted({source for source, _ in model_labels()})
    splits = Splits(
        *([e for e in split if e.judged] for split in public_splits(sources, mirror, 0))
    )
    bundle = Job("paper", ENCODER, 0, "paper", "1").on_own_traces(splits, tune=None, afresh=True)
    return splits.test, {"shipped": Verifier(), "paper's recipe": saved(bundle, scratch)}


def tuning(mirror: Path, scratch: Path) -> tuple[list[Example], dict[str, Verifier]]:
    job = Job("default", ENCODER, 0, "own", "1")
    maths = job.on_public_sources(["qwen3b-math", "mr-gsm8k", "parc"], mirror, model_labels=True)
    before = saved(maths, scratch / "maths")
    splits = public_splits(["fireact"], mirror, 0)
    tuned = job.on_own_traces(splits, tune=scratch / "maths", afresh=False)
    return splits.test, {"tuned": saved(tuned, scratch / "tuned"), "never saw it": before}


def main() -> None:
    comparisons = {"paper": paper, "tuning": tuning}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, required=True)
    parser.add_argument("comparison", choices=comparisons)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        test, verifiers = comparisons[options.comparison](options.mirror, Path(scratch))
    Console().print(as_table(options.comparison, evaluate_on(test, verifiers, 200)))


if __name__ == "__main__":
    main()
