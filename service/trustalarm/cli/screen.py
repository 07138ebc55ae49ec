"""Standard output and standard error, with a progress bar where there is a terminal."""

import io
import os
import shutil
import sys
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress


class Screen:
    def __init__(self, source: io.BufferedReader) -> None:
        self._source = source
        self._size = os.fstat(source.fileno()).st_size if source.seekable() else None
        self._on_terminal = sys.stdout.isatty()
        self.width = shutil.get_terminal_size().columns if self._on_terminal else None
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self.color = self._on_terminal and not plain
        # A bar would draw over a chain that is being typed in.
        self._bar = _make_bar(self._size) if sys.stderr.isatty() and not source.isatty() else None

    def __enter__(self) -> Self:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def show(self, text: str) -> None:
        if self._bar and self._on_terminal:
            self._print_above_bar(self._bar, text)
        else:
            print(text, flush=True)

    def note(self, text: str) -> None:
        if self._bar:
            self._print_above_bar(self._bar, f"trustalarm: {text}")
        else:
            print(f"trustalarm: {text}", file=sys.stderr)

    def count(self, chains: int, flagged: int) -> None:
        if self._bar:
            self._bar.update(
                self._bar.task_ids[0],
                completed=self._source.tell() if self._size else 0,
                description=f"{chains:,} chains, {flagged:,} flagged",
            )

    @staticmethod
    def _print_above_bar(bar: "Progress", text: str) -> None:
        from rich.segment import Segment, Segments

        bar.console.print(Segments([Segment(text + "\n")]), crop=False)


def _make_bar(size: int | None) -> "Progress":
    # Imported late, since a pipeline has no use for it and should start fast.
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    )
    bar.add_task("Verifying", total=size or None)
    return bar
