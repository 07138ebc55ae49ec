"""How many real loops a stream stops, how many correct traces it stops, and what that saves."""

import argparse
import re
import statistics
import time
from collections import Counter
from pathlib import Path

import trustalarm
from trustalarm.reading.answers import find_answer
from trustalarm.stream import Stream
from trustalarm_training.corpus import load_source
from trustalarm_training.splits import split_of

SOURCES = ("overthinking", "slm-math500")
CHUNK_LENGTH = 32
CHARACTERS_PER_TOKEN = 4
# Plain on purpose: what counts as a loop must not depend on the reader that is being measured.
SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")


def repeats(text):
    """One sentence of 40 characters or more comes five times."""
    counts = Counter(s for s in map(str.strip, SENTENCE_END.split(text)) if len(s) >= 40)
    return max(counts.values(), default=0) >= 5


def reaches_answer(text):
    return "\\boxed" in text or find_answer(text[-300:]) is not None


def stop_point(text):
    """How many characters were read when the stream asked to stop, or None."""
    stream = Stream(verify=trustalarm.verify, check=None)
    for start in range(0, len(text), CHUNK_LENGTH):
        stream.feed(text[start : start + CHUNK_LENGTH])
        if stream.should_stop:
            return min(start + CHUNK_LENGTH, len(text))
    return None


def share(flags):
    flags = list(flags)
    return f"{sum(flags)}/{len(flags)} ({sum(flags) / max(len(flags), 1):.1%})"


def report(title, looping, correct, stops):
    saved = sum(len(text) - (stops[text] or len(text)) for text in looping)
    # The simplest rival: a cap on length that stops 1% of the correct traces.
    cap = statistics.quantiles(map(len, correct), n=100)[-1]
    print(title)
    print(f"  looping traces stopped   {share(stops[text] is not None for text in looping)}")
    print(f"  correct traces stopped   {share(stops[text] is not None for text in correct)}")
    print(
        f"  saved on looping traces  about {saved // CHARACTERS_PER_TOKEN:,} tokens "
        f"({saved / sum(map(len, looping)):.0%} of their text)"
    )
    print(f"  a cap at {cap:,.0f} characters: looping {share(len(t) > cap for t in looping)}")
    print(f"  stop at the fifth repeat: correct {share(map(repeats, correct))}")


def cost_by_length():
    """The time for a step early and late in one stream, with every check and the model."""
    stream = trustalarm.Verifier().stream(question="How many books are there?")
    times = []
    for n in range(2000):
        started = time.process_time()
        for word in f"Shelf {n} gets {n} + 2 = {n + 2} books.".split():
            stream.feed(word + " ")
        times.append(time.process_time() - started)
    early, late = statistics.median(times[20:220]), statistics.median(times[-200:])
    print(
        f"a step costs {early * 1000:.2f} ms early on, and {late / early:.2f}x that at step 2,000"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, help="a folder that holds the sources")
    mirror = parser.parse_args().mirror
    traces = [
        (example.request["reasoning"], example.correct, split_of(example) == "train")
        for source in SOURCES
        for example in load_source(source, mirror)
    ]
    looping = [(t, train) for t, _, train in traces if repeats(t) and not reaches_answer(t)]
    correct = [(t, train) for t, is_correct, train in traces if is_correct]
    stops = {text: stop_point(text) for text, _ in looping + correct}
    for title, splits in (("all traces", (True, False)), ("outside the training split", (False,))):
        groups = (
            [text for text, train in group if train in splits] for group in (looping, correct)
        )
        report(title, *groups, stops)
    cost_by_length()


if __name__ == "__main__":
    main()
