"""The guard with a correction, on a real model's replies. Not for CI.

    transformers serve HuggingFaceTB/SmolLM2-1.7B-Instruct --host 127.0.0.1 --port 8001
    python benchmarks/real_model.py --url http://127.0.0.1:8001/v1

Three questions show that the parts fit together. They are too few to measure accuracy.
"""

import argparse
import time

from trustalarm import guard, last_attempts, last_verdict, remedies
from trustalarm.judge import ChatClient

QUESTIONS = {
    "A box holds 12 pens. How many pens are in 3 boxes?": 36,
    "A hall has 47 rows of 68 seats. How many seats are there?": 3196,
    "Mia has 803 stamps and gives away 267. She then doubles what is left. How many has she?": 1072,
}
STYLE = "Write each calculation on one short line. Then give the answer."


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--url", required=True)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--max-tokens", type=int, default=90)
    options = parser.parse_args()
    settings = {"max_tokens": options.max_tokens, "temperature": 0}
    model = ChatClient(options.url, options.model, timeout=600, retries=0, options=settings)

    @guard(on_flag=remedies.correction(), max_retries=1)
    def solve(question):
        asked = [{"role": "system", "content": STYLE}, {"role": "user", "content": question}]
        return model.complete(asked).raw

    for question, right in QUESTIONS.items():
        started = time.perf_counter()
        solve(question)
        print(f"\n{question} (right: {right}; {time.perf_counter() - started:.0f} s)")
        for attempt in last_attempts():
            verdict = attempt.verdict
            print(f"  reply: {attempt.result['choices'][0]['message']['content']!r}")
            print(f"  {verdict.status}, risk {verdict.risk}, {verdict.latency_ms:.1f} ms: ", end="")
            print(verdict.reason)
        print(f"  answer handed back: {last_verdict().answer}", flush=True)
    print(f"\n{last_verdict().model}; {model.usage.completion_tokens} tokens were generated")


if __name__ == "__main__":
    main()
