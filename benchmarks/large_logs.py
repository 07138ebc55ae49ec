"""`trustalarm verify` on a log and on one ten times as long, with one worker and with several."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

EXAMPLES = Path(__file__).parents[1] / "examples" / "chains.jsonl"


def measure(path, workers):
    """Seconds from start to exit, and the peak memory of all its processes together, in MB."""
    command = [sys.executable, "-m", "trustalarm", "verify", path, "--json", f"--workers={workers}"]
    started, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children()]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
    if process.returncode not in (0, 1):
        raise SystemExit("trustalarm verify failed")
    return time.perf_counter() - started, peak / 10**6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    lines = EXAMPLES.read_bytes().splitlines(keepends=True)
    print("workers    rows  seconds  peak MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.jsonl")
        for workers in (1, options.workers):
            for rows in (options.rows // 10, options.rows):
                path.write_bytes(b"".join(lines[index % len(lines)] for index in range(rows)))
                seconds, peak = measure(path, workers)
                print(f"{workers:7} {rows:7} {seconds:8.1f} {peak:8.0f}", flush=True)


if __name__ == "__main__":
    main()
