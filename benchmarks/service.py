"""The service under load from this process, on loopback. Takes about two minutes.

python benchmarks/service.py [overhead] [throughput] [long] [overload] [faults] [sizes]
"""

import argparse
import itertools
import json
import os
import random
import resource
import socket
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
from service_load import Connection, drive, get, post

import trustalarm

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.service import running_service

MIB = 1024 * 1024
LIMITS = trustalarm.Limits()
REFERENCE_APP = """
import socket, sys, fastapi, trustalarm, uvicorn
app = fastapi.FastAPI()

@app.post("/verify")
async def empty():
    return {}

@app.post("/inline")
async def inline(request: fastapi.Request):
    return fastapi.responses.JSONResponse(trustalarm.verify(**await request.json()).to_dict())

config = uvicorn.Config(app, log_level="error", timeout_keep_alive=600, server_header=False)
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
"""
WORDS = """north south river market garden station harbour village bridge museum bakery orchard
school library factory meadow clinic theatre quarry stable cellar tower forest island"""
GOODS = "apples bricks candles tickets bottles stamps jackets lamps ropes tiles kettles maps"


def sum_step(rng):
    place = " ".join(rng.sample(WORDS.split(), 2))
    goods, crates, each = rng.choice(GOODS.split()), rng.randint(3, 999), rng.randint(3, 999)
    given = f"The {place} has {crates} crates of {each} {goods}."
    step = f"At the {place} there are {crates} crates with {each} {goods} in each, "
    return given, f"{step}which makes {crates} * {each} = {crates * each} {goods}.", crates * each


def short_chain(rng):
    """Seven steps and about 1 kB with the question, as a worked word problem has."""
    givens, steps, counts = zip(*(sum_step(rng) for _ in range(5)), strict=True)
    total = f"Together that is {' + '.join(map(str, counts))} = {sum(counts)} things."
    return {
        "question": f"{' '.join(givens)} How many things are there in all?",
        "reasoning": "\n".join([*steps, total, f"The answer is {sum(counts)}."]),
    }


def long_chain(size):
    """A body of just `size` bytes: steps of four different sums each, near 10,000 at 4 MiB."""
    rng, steps, room = random.Random(size), [], size - 600
    while room > 0:
        steps.append(" ".join(sum_step(rng)[1] for _ in range(4)))
        room -= len(steps[-1]) + 4
    return json.dumps({"reasoning": steps}).encode().ljust(size)


CHAINS = [short_chain(random.Random(seed)) for seed in range(3000)]
REQUESTS = [post(chain) for chain in CHAINS]


def p50(seconds):
    return statistics.median(seconds) * 1000


def p99(seconds):
    return sorted(seconds)[int(len(seconds) * 0.99)] * 1000


def show_speed(name, latencies, seconds=None):
    rate = len(latencies) / (seconds or sum(latencies))
    print(
        f"  {name:32} {rate:6.0f} a second, p50 {p50(latencies):6.2f}, p99 {p99(latencies):6.2f} ms"
    )


def cpu_seconds(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def megabytes(service):
    front = psutil.Process(service.process.pid)
    return sum(process.memory_info().rss for process in [front, *front.children()]) / MIB


@contextmanager
def reference_routes():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", REFERENCE_APP, str(listener.fileno())]
        server = subprocess.Popen(command, pass_fds=[listener.fileno()])
        try:
            yield Connection(listener.getsockname()[1])
        finally:
            server.kill()
            server.wait()


def overhead(one, two, seconds):
    """What HTTP adds, one request at a time"""
    verifier, service = trustalarm.Verifier(), Connection(one.port)

    def in_library(chain):
        started = time.perf_counter()
        verifier.verify(**chain)
        return time.perf_counter() - started

    with reference_routes() as reference:
        ways = {
            "library": in_library,
            "empty FastAPI route": lambda chain: reference.call(post(chain))[1],
            "route that scores on its loop": lambda chain: reference.call(post(chain, "/inline"))[
                1
            ],
            "service, 1 worker": lambda chain: service.call(post(chain))[1],
        }
        reference.call(post(CHAINS[0], "/inline"))
        timings, ends = {name: [] for name in ways}, time.monotonic() + 4 * seconds
        # In turns of 50, so that all meet the same noise.
        for start in itertools.cycle(range(0, len(CHAINS), 50)):
            for name, timed in ways.items():
                timings[name] += map(timed, CHAINS[start : start + 50])
            if time.monotonic() > ends:
                break
    for name, latencies in timings.items():
        show_speed(name, latencies)
    library, empty, inline, served = map(p50, timings.values())
    for name, added in (("the service", served - library), ("the bare route", inline - library)):
        print(f"  {name} adds {added:.2f} ms: {added / empty:.2f} times the empty route")


def throughput(one, two, seconds):
    """Chains a second over 16 connections"""
    for name, service in (("1 worker", one), ("2 workers", two)):
        before = cpu_seconds(service.process)
        load = drive(service.port, REQUESTS, connections=16, seconds=seconds)
        show_speed(name, load.latencies, load.seconds)
    front_ms = (cpu_seconds(two.process) - before) / len(load.latencies) * 1000
    print(f"  the HTTP process spends {front_ms:.2f} ms of CPU a request")


def long(one, two, seconds):
    """Short requests while 4 MiB chains are scored"""
    connection, requests = Connection(one.port), itertools.cycle(REQUESTS)
    largest, idle, beside, long_calls = post(long_chain(LIMITS.max_bytes)), [], [], []
    with ThreadPoolExecutor(1) as pool:
        while sum(beside) < 2 * seconds:
            idle += drive(one.port, REQUESTS, connections=1, seconds=seconds).latencies
            scoring = pool.submit(Connection(one.port).call, largest)
            while not scoring.done():
                beside.append(connection.call(next(requests))[1])
            long_calls.append(scoring.result())
    show_speed("idle", idle)
    show_speed("beside a 4 MiB chain", beside)
    print(f"  p99 is {p99(beside) / p99(idle):.2f} times its idle value")
    print("  the long ones:", ", ".join(f"{status} in {took:.1f} s" for status, took in long_calls))


def overload(one, two, seconds):
    """One worker at 10 times its capacity"""

    def counters():
        refused = one.metric("trustalarm_refusals_total", code="overloaded")
        return one.metric("trustalarm_verifications_total"), refused

    calm = drive(one.port, REQUESTS, connections=16, seconds=seconds / 2)
    capacity, before = len(calm.latencies) / calm.seconds, counters()
    health, memory, probe = [], [], Connection(one.port)
    with ThreadPoolExecutor(1) as pool:
        flood = pool.submit(
            drive, one.port, REQUESTS, connections=600, seconds=3 * seconds, rate=10 * capacity
        )
        while not flood.done():
            health.append(probe.call(get("/healthz")))
            memory.append(megabytes(one))
            time.sleep(0.1)
    load, statuses = flood.result(), {status for status, _ in health}
    offered = load.statuses.total() / (3 * seconds)
    print(f"  capacity {capacity:.0f} a second; sent {offered:.0f}, {offered / capacity:.1f} times")
    show_speed("served", load.latencies, load.seconds)
    counted = [int(after - earlier) for after, earlier in zip(counters(), before, strict=True)]
    print(f"  replies {dict(load.statuses)}; counted {counted[0]} verdicts, {counted[1]} refusals")
    print(f"  /healthz gave {statuses}, slowest {max(took for _, took in health) * 1000:.0f} ms")
    thirds = [memory[(len(memory) - 1) * third // 3] for third in range(4)]
    print("  MiB of all processes, by thirds:", ", ".join(f"{size:.0f}" for size in thirds))


def faults(one, two, seconds):
    """A killed worker, then SIGTERM, under load"""
    threading.Timer(0.5, two.workers("short")[0].kill).start()
    load = drive(two.port, REQUESTS, connections=32, seconds=seconds)
    two.wait_for("trustalarm_workers", 2, lane="short")
    restarts = two.metric("trustalarm_worker_restarts_total")
    print(f"  SIGKILL to a worker: replies {dict(load.statuses)}; {restarts:.0f} replaced")
    threading.Timer(1, two.process.terminate).start()
    load = drive(two.port, REQUESTS, connections=200, seconds=30)
    print(f"  SIGTERM: replies {dict(load.statuses)}; exit status {two.process.wait()}")


def sizes(one, two, seconds):
    """Up to the limits, and past them"""
    with running_service() as fresh:
        [worker], connection = fresh.workers("long"), Connection(fresh.port)
        at_rest = worker.memory_info().rss
        for size in (MIB // 4, MIB, 2 * MIB, 4 * MIB):
            request, peak = post(long_chain(size)), 0
            with ThreadPoolExecutor(1) as pool:
                scoring = pool.submit(connection.call, request)
                while not scoring.done():
                    peak = max(peak, worker.memory_info().rss)
                    time.sleep(0.005)
            (status, took), grown = scoring.result(), peak - at_rest
            print(
                f"  {size / MIB:.2f} MiB: {status} in {took:5.2f} s ({took / size * MIB:.2f}/MiB),"
                f" worker grew {grown / MIB:4.0f} MiB ({grown / size:.0f}/MiB)"
            )
        sentences = "\n".join(sum_step(random.Random(n))[1] for n in range(35_000))
        for name, request in {
            "a byte past max_bytes": post(b" " * (LIMITS.max_bytes + 1)),
            "a step past max_steps": post({"reasoning": ["Add one."] * (LIMITS.max_steps + 1)}),
            "35,000 steps as text": post({"reasoning": sentences}),
            "an item past max_batch": post({"items": CHAINS[:257]}, "/verify/batch"),
        }.items():
            status, took = Connection(fresh.port).call(request)
            print(f"  {name}: {status} in {took * 1000:.0f} ms")


def main():
    parts = {part.__name__: part for part in (overhead, throughput, long, overload, faults, sizes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=float, default=5, help="length of one measurement")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is named {unknown.pop()}")
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (2048, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    with running_service() as one, running_service("--workers", 2) as two:
        model = one.events("ready")[0]["model"]
        print(f"{model}, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
        for name, part in parts.items():
            if name in options.parts or not options.parts:
                print(part.__doc__, flush=True)
                part(one, two, options.seconds)


if __name__ == "__main__":
    main()
