"""`trustalarm label`: an ensemble of judges scores every step of every trace."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from trustalarm.cli.display import printable
from trustalarm.errors import InputError
from trustalarm.judge.grading import Judgement, default_rubric
from trustalarm_training.labelling.asking import Run, ask_judges, resume
from trustalarm_training.labelling.journal import Journal
from trustalarm_training.labelling.judges import KEY_VARIABLE, Defaults, Judge, parse_judges
from trustalarm_training.labelling.rows import Item, labelled, read_items, write_traces
from trustalarm_training.labelling.summary import progress, summarise

_EXIT_INCOMPLETE, _EXIT_ERROR, _EXIT_INTERRUPTED = 1, 2, 130
_MAX_NAMED_ROWS = 20
_JUDGE_HELP = (
    "A model's name, then any of ,url=URL ,key_env=VARIABLE ,rpm=N ,name=NAME ,body.FIELD=VALUE. "
    "Repeat it for an ensemble."
)
_URL_HELP = f"The base URL for judges with none of their own. Its key is read from {KEY_VARIABLE}."


def label(
    traces: Annotated[Path, typer.Argument(help="Traces, or any file that `verify` reads.")],
    judge: Annotated[list[str], typer.Option(metavar="MODEL", help=_JUDGE_HELP)],
    out: Annotated[Path, typer.Option(help="Where to write the labelled traces.")],
    url: Annotated[str | None, typer.Option(envvar="TRUSTALARM_JUDGE_URL", help=_URL_HELP)] = None,
    concurrency: Annotated[int, typer.Option(min=1, help="Calls at once to each judge.")] = 4,
    rpm: Annotated[float | None, typer.Option(help="Requests a minute to each judge.")] = None,
    timeout: Annotated[float, typer.Option(help="Seconds for one reply.")] = 120,
    retries: Annotated[int, typer.Option(min=0, help="After a time-out, 429 or 5xx.")] = 3,
    attempts: Annotated[int, typer.Option(min=1, help="Replies to try, if they are broken.")] = 2,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The longest reply.")] = None,
    rubric: Annotated[Path | None, typer.Option(help="Your own copy of the rubric.")] = None,
    relabel: Annotated[
        bool, typer.Option("--relabel", help="Also judge rows that have step labels.")
    ] = False,
    retry_missing: Annotated[
        bool, typer.Option("--retry-missing", help="Ask again where replies were broken.")
    ] = False,
    skip_unreadable: Annotated[
        bool, typer.Option("--skip-unreadable", help="Go on without rows that cannot be read.")
    ] = False,
) -> None:
    """Label every step with an ensemble of judges. Run the same command again to resume.

    Exits 0 if every judge replied on every chain, 1 if some are missing, and 2 on an error or if
    none replied.
    """
    body = {"temperature": 0, "max_tokens": max_tokens}
    defaults = Defaults(url=url, timeout=timeout, retries=retries, rpm=rpm, body=body)
    judges = parse_judges(judge, defaults)
    instructions = _read_rubric(rubric) if rubric else default_rubric()
    items, errors = read_items(traces, instructions, relabel=relabel)
    _check_rows(traces, items, errors, skip_unreadable)
    chains = {item.prompt: item.chain for item in items if item.prompt}
    with closing(_open_journal(traces, out)) as journal:
        run = Run(
            chains=chains,
            journal=journal,
            rubric=instructions,
            attempts=attempts,
            concurrency=concurrency,
        )
        resume(judges, run, retry_missing=retry_missing)
        _ask(judges, run)
        results = [labelled(item, judges) for item in items]
        write_traces(out, results)
    for line in (*summarise(items, results, judges), f"Wrote {out}."):
        typer.echo(printable(line))
    _exit_if_incomplete(judges, len(chains))


def _read_rubric(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"the rubric {path} is not UTF-8 text") from None
    if not text.strip():
        raise InputError(f"the rubric {path} is empty")
    return text


def _check_rows(path: Path, items: Sequence[Item], errors: Sequence[str], skip: bool) -> None:
    for error in errors[:_MAX_NAMED_ROWS]:
        _note(error)
    unreadable = f"{len(errors):,} of {len(items) + len(errors):,} rows cannot be read"
    if errors and not skip:
        raise InputError(f"{unreadable}; mend them, or pass --skip-unreadable")
    if errors:
        _note(f"{unreadable}, and are left out")
    if not any(item.chain.steps for item in items):
        raise InputError(f"{path}: no reasoning was found to label")


def _open_journal(traces: Path, out: Path) -> Journal:
    journal = Path(f"{out}.journal")
    if out.exists():
        if out.samefile(traces):
            raise InputError("--out must not be the file that is read")
        if not out.is_file() or (out.stat().st_size and not journal.exists()):
            raise InputError(f"{out} exists and is not from an earlier run; choose another --out")
    return Journal(journal)


def _ask(judges: Sequence[Judge], run: Run) -> None:
    if stored := sum(len(judge.replies) for judge in judges):
        _note(f"resuming with {stored:,} of {len(judges) * len(run.chains):,} replies")
    try:
        with progress(judges, len(run.chains)) as on_reply:
            asyncio.run(ask_judges(judges, run, on_reply))
    except KeyboardInterrupt:
        _note("interrupted; the replies so far are kept, and the same command resumes")
        raise typer.Exit(_EXIT_INTERRUPTED) from None


def _exit_if_incomplete(judges: Sequence[Judge], chains: int) -> None:
    judged = sum(isinstance(r, Judgement) for judge in judges for r in judge.replies.values())
    if judged < chains * len(judges):
        _note("run it again to repeat failed calls, with --retry-missing for broken replies too")
        raise typer.Exit(_EXIT_INCOMPLETE if judged else _EXIT_ERROR)


def _note(text: str) -> None:
    typer.echo(printable(f"trustalarm: {text}"), err=True)
