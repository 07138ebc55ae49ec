"""The reader on real chains: English refused as another language, speed, and growth."""

import argparse
import contextlib
import random
import statistics
import time
import timeit
from pathlib import Path

from trustalarm import InputError, Limits
from trustalarm.reading import is_english, read_chain
from trustalarm.request import Request, parse_request
from trustalarm_training.corpus import load_source

SOURCES = ("zeroeval", "qwen3b-math", "llama3b-math", "slm-math500", "fireact", "tau-airline")
SAMPLE = 2000
UNCLOSED = ("\\[", "\\(", "$1 ", "```a\n", "\\begin{a}", '{"a":"', "<think>", "\\boxed{", "a:\n")
LIMITS = Limits()


def seconds(request):
    """The best of three readings. One that ends at a limit counts too."""

    def read():
        with contextlib.suppress(InputError):
            read_chain(request, LIMITS)

    return min(timeit.repeat(read, timer=time.process_time, repeat=3, number=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, help="a folder that holds the sources")
    mirror = parser.parse_args().mirror
    chains, typical = [], []
    for source in SOURCES:
        examples = load_source(source, mirror)
        for example in random.Random(0).sample(examples, min(SAMPLE, len(examples))):
            request = parse_request(example.request)
            chains.append(read_chain(request, LIMITS))
            if isinstance(request.reasoning, str) and 800 <= len(request.reasoning) <= 1000:
                typical.append(request)
    refused = sum(not is_english(chain) for chain in chains)
    print(f"taken for another language: {refused}/{len(chains)} ({refused / len(chains):.2%})")
    median = statistics.median(map(seconds, typical))
    print(f"reading 800 to 1,000 characters: {median * 1000:.2f} ms, median of {len(typical)}")
    growth = max(
        seconds(Request(reasoning=mark * 100_000)) / seconds(Request(reasoning=mark * 10_000))
        for mark in UNCLOSED
    )
    print(f"ten times as many unclosed marks: at worst {growth:.1f} times as long")


if __name__ == "__main__":
    main()
