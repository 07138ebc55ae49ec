"""`trustalarm study`: models × tasks × conditions, graded and scored."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from trustalarm.cli.display import printable
from trustalarm.errors import InputError
from trustalarm.judge.grading import default_rubric
from trustalarm.traces import Trace
from trustalarm.verifier import Verifier
from trustalarm_training.commands.common import Mirror
from trustalarm_training.labelling.asking import Run, ask_judges, resume
from trustalarm_training.labelling.judges import KEY_VARIABLE, Defaults, Judge, parse_judges
from trustalarm_training.labelling.rows import item_for, labelled, write_traces
from trustalarm_training.labelling.summary import progress, summarise
from trustalarm_training.sources.files import Files
from trustalarm_training.study.conditions import Condition
from trustalarm_training.study.subjects import (
    StudyJournal,
    Subject,
    ask_subjects,
    at_url,
    parse_subjects,
)
from trustalarm_training.study.summary import note, progress_lines, subject_lines
from trustalarm_training.study.tasks import load_task
from trustalarm_training.study.trials import Trial, plan, traces_of

_EXIT_INCOMPLETE, _EXIT_ERROR, _EXIT_INTERRUPTED = 1, 2, 130
_JUDGE_ATTEMPTS = 2
_MODEL_HELP = (
    "A model to study: its name, then any of ,url=URL ,key_env=VARIABLE ,rpm=N ,name=NAME "
    ",body.FIELD=VALUE. Repeat it."
)
_TASK_HELP = "gsm8k, arc, hotpotqa, strategyqa, or a file of question, gold and context. Repeat it."
_JUDGE_HELP = "A judge, written as a model is. Repeat it. With none, the verifier scores."
_JUDGE_URL_HELP = f"The judges' base URL, if not --url. Its key is read from {KEY_VARIABLE}."


def study(
    model: Annotated[list[str], typer.Option("--model", metavar="MODEL", help=_MODEL_HELP)],
    task: Annotated[list[str], typer.Option("--task", metavar="TASK", help=_TASK_HELP)],
    out: Annotated[Path, typer.Option(help="Where to write the traces.")],
    url: Annotated[str | None, typer.Option(help="The base URL for models with none.")] = None,
    condition: Annotated[
        list[Condition] | None, typer.Option(help="Repeat it. Default: all six.")
    ] = None,
    questions: Annotated[int, typer.Option(min=1, help="The most from each task.")] = 100,
    seed: Annotated[int, typer.Option(help="Picks the questions.")] = 0,
    judge: Annotated[list[str] | None, typer.Option(metavar="MODEL", help=_JUDGE_HELP)] = None,
    judge_url: Annotated[
        str | None, typer.Option(envvar="TRUSTALARM_JUDGE_URL", help=_JUDGE_URL_HELP)
    ] = None,
    temperature: Annotated[float, typer.Option(min=0, help="Of the models under study.")] = 0,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="A model's longest reply.")] = None,
    concurrency: Annotated[int, typer.Option(min=1, help="Calls at once to each model.")] = 4,
    timeout: Annotated[float, typer.Option(help="Seconds for one reply.")] = 300,
    retries: Annotated[int, typer.Option(min=0, help="After a time-out, 429 or 5xx.")] = 3,
    retry_missing: Annotated[
        bool, typer.Option("--retry-missing", help="Ask again where a judge's reply was broken.")
    ] = False,
    mirror: Mirror = None,
) -> None:
    """Ask models each question under each condition. Run the same command again to resume.

    Exits 0 if every reply came, 1 if some are missing, and 2 on an error or if none came.
    """
    body = {"temperature": float(temperature), "max_tokens": max_tokens}
    defaults = Defaults(url=url, timeout=timeout, retries=retries, rpm=None, body=body)
    subjects = parse_subjects(model, defaults)
    for_judges = replace(defaults, url=judge_url, body={"temperature": 0})
    judges = parse_judges(at_url(judge or (), None if judge_url else url), for_judges)
    tasks = [load_task(name, Files(mirror), limit=questions, seed=seed) for name in task]
    trials = plan(tasks, condition or list(Condition))
    for each in tasks if Condition.RAG in (condition or Condition) else ():
        if bare := sum(not question.context for question in each.questions):
            note(f"{each.name}: {bare:,} questions have no context, and are not asked under rag")
    verifier = Verifier()
    with closing(_open_journal(out)) as journal:
        try:
            _ask(subjects, trials, journal, concurrency)
            traces = [trace for s in subjects for trace in traces_of(s, trials, verifier)]
            lines = [f"Scores are from the verifier, {verifier.model}."]
            if judges:
                traces, lines = _judge(judges, traces, journal, concurrency, retry_missing)
        except KeyboardInterrupt:
            note("interrupted; the replies so far are kept, and the same command resumes")
            raise typer.Exit(_EXIT_INTERRUPTED) from None
        if traces:
            write_traces(out, traces)
    _finish(subjects, judges, traces, [*lines, f"Wrote {out}."] if traces else [])


def _open_journal(out: Path) -> StudyJournal:
    journal = Path(f"{out}.journal")
    if out.exists() and (not out.is_file() or (out.stat().st_size and not journal.exists())):
        raise InputError(f"{out} exists and is not from an earlier run; choose another --out")
    return StudyJournal(journal)


def _ask(
    subjects: Sequence[Subject], trials: Sequence[Trial], journal: StudyJournal, concurrency: int
) -> None:
    prompts = {trial.key: trial.prompt for trial in trials}
    for subject in subjects:
        subject.replies = {k: v for k, v in journal.completions(subject).items() if k in prompts}
    stored, total = sum(len(s.replies) for s in subjects), len(subjects) * len(prompts)
    note(f"resuming with {stored:,} of {total:,} replies" if stored else f"{total:,} calls to make")
    on_reply = progress_lines(len(prompts))
    asyncio.run(
        ask_subjects(subjects, prompts, journal, concurrency=concurrency, on_reply=on_reply)
    )


def _judge(
    judges: Sequence[Judge],
    traces: Sequence[Trace],
    journal: StudyJournal,
    concurrency: int,
    retry_missing: bool,
) -> tuple[list[Trace], list[str]]:
    """The traces with the ensemble's labels, and its summary."""
    rubric = default_rubric()
    items = [item_for(trace, rubric, relabel=True) for trace in traces]
    run = Run(
        chains={item.prompt: item.chain for item in items if item.prompt},
        journal=journal,
        rubric=rubric,
        attempts=_JUDGE_ATTEMPTS,
        concurrency=concurrency,
    )
    resume(judges, run, retry_missing=retry_missing)
    with progress(judges, len(run.chains)) as on_reply:
        asyncio.run(ask_judges(judges, run, on_reply))
    results = [labelled(item, judges) for item in items]
    source = f"Scores are from judges: {', '.join(judge.name for judge in judges)}."
    return results, [source, *summarise(items, results, judges)]


def _finish(
    subjects: Sequence[Subject],
    judges: Sequence[Judge],
    traces: Sequence[Trace],
    last_lines: Sequence[str],
) -> None:
    lines = [line for s in subjects for line in subject_lines(s, traces, judged=bool(judges))]
    for line in (*lines, *last_lines):
        typer.echo(printable(line))
    unjudged = any(trace.meta.get("judging", {}).get("missing") for trace in traces)
    if unjudged or any(subject.failures for subject in subjects):
        note("some replies are missing; run it again to repeat the calls that failed")
        raise typer.Exit(_EXIT_INCOMPLETE if traces else _EXIT_ERROR)
