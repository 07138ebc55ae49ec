"""A report on public chains: `overthinking` and `zeroeval`, with its lifts beside the paper's.

    python benchmarks/report.py FOLDER [--mirror DIR]

The page quotes the chains, whose licences are their sources'. Keep it out of the repository.
"""

import argparse
import json
import random
import time
from pathlib import Path

from trustalarm.request import parse_request
from trustalarm.traces import Trace
from trustalarm_training.commands.report import report
from trustalarm_training.corpus import TRAINING_SOURCES
from trustalarm_training.labelling.rows import write_traces
from trustalarm_training.sources.files import Files
from trustalarm_training.splits import split_of

SIZES = {"overthinking": 800, "zeroeval": 2500}


def sample(source, mirror):
    """Chains with a gold answer, on questions that no model of ours was fitted on."""
    examples = TRAINING_SOURCES[source](Files(mirror))
    unseen = [e for e in examples if e.gold is not None and split_of(e) != "train"]
    return random.Random(0).sample(unseen, min(SIZES[source], len(unseen)))


def as_trace(example):
    # zeroeval has only the hardest level of MATH, so it is not the task that overthinking has.
    task = "math-5" if (example.source, example.task) == ("zeroeval", "math") else example.task
    meta = {"model": example.model, "task": task, "gold": example.gold}
    return Trace(parse_request(example.request), meta=meta)


def shown(estimate, form="{:+.0f}", scale=100):
    if estimate["value"] is None:
        return "undefined"
    value, low, high = (form.format(estimate[key] * scale) for key in ("value", "low", "high"))
    return f"{value} ({low} to {high}){' ⚠' * estimate['small']}".replace("-", "−")


def print_lifts(behaviors):
    print("| Behaviour | Prevalence | Lift | Lift within a group | The paper | Amplification |")
    print("|---" * 6 + "|")
    for row, twins in zip(behaviors["overall"], behaviors["amplification"], strict=True):
        cells = (
            f"`{row['behavior']}`{' (experimental)' * row['experimental']}",
            f"{row['prevalence']['value']:.0%}",
            shown(row["lift"]),
            shown(row["lift_within"]),
            f"{100 * row['paper_lift']:+.1f}".replace("-", "−"),
            shown(twins["amplification"], "{:.1f}", 1),
        )
        print(f"| {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mirror", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    paths, sides = [], []
    for source in SIZES:
        examples = sample(source, options.mirror)
        paths.append(options.folder / f"{source}.jsonl")
        sides.append(",".join(sorted({example.model for example in examples})))
        write_traces(paths[-1], map(as_trace, examples))
        print(f"{source}: {len(examples):,} chains")
    started = time.process_time()
    report(paths, out=options.folder / "report.html", twins=["=".join(sides)])
    figures = json.loads((options.folder / "report.json").read_text())
    print(f"{time.process_time() - started:.0f} s of CPU, with {figures['verifier']}")
    for name, estimate in figures["overall"].items():
        print(f"{name}: {shown(estimate, '{:.1f}')}")
    print_lifts(figures["behaviors"])


if __name__ == "__main__":
    main()
