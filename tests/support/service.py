"""A real `trustalarm serve` on a free loopback port."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil
from prometheus_client.parser import text_string_to_metric_families

COMMAND = (sys.executable, "-m", "trustalarm", "serve")


def wait_until(condition, seconds=120):
    """The first true value of `condition()`. The limit is there only to end a broken run."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting after {seconds} s"
        time.sleep(0.02)
    return value


def service_environment(extra=None):
    """This process's variables without the developer's own trustalarm settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("TRUSTALARM_")}
    return {**kept, **{name: str(value) for name, value in (extra or {}).items()}}


class RunningService:
    def __init__(self, process, log_path):
        self.process = process
        self._log_path = log_path
        wait_until(lambda: self.events("ready") or process.poll() is not None)
        assert process.poll() is None, f"the service did not start:\n{self.log()}"
        self.url = self.events("ready")[0]["url"]
        self.port = int(self.url.rpartition(":")[2])
        self.client = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)

    def log(self):
        return self._log_path.read_text()

    def events(self, name):
        whole_lines = self.log().split("\n")[:-1]
        logged = [json.loads(line) for line in whole_lines if line.startswith("{")]
        return [line for line in logged if line["event"] == name]

    def samples(self, name, **labels):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        return [
            sample
            for family in families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(sample.value for sample in self.samples(name, **labels))

    def workers(self, lane):
        """The live worker processes of the `short` or the `long` lane."""
        pids = {event["pid"] for event in self.events("worker_started") if event["lane"] == lane}
        return [child for child in psutil.Process(self.process.pid).children() if child.pid in pids]


@contextmanager
def running_service(*flags, env=None, **popen_options):
    """Start the service, wait until it is ready, and end it afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        log_path = Path(folder, "log")
        with log_path.open("a") as log:
            process = subprocess.Popen(
                [*COMMAND, "--port", "0", *map(str, flags)],
                env=service_environment(env),
                stdout=log,
                stderr=log,
                **popen_options,
            )
        try:
            service = RunningService(process, log_path)
            with service.client:
                yield service
        finally:
            if process.poll() is None:
                family = psutil.Process(process.pid).children()
                process.kill()
                for child in family:
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
            process.wait()
