"""`trustalarm evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from trustalarm_training.commands.common import Mirror, start


def evaluate(
    traces: Annotated[
        Path | None, typer.Argument(help="Labelled traces. Default: the public sources.")
    ] = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="A bundle; repeat to compare. Default: the shipped.")
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(help="A public source or benchmark. Default: all.")
    ] = None,
    mirror: Mirror = None,
    by_task: Annotated[bool, typer.Option("--by-task", help="A table for each task too.")] = False,
    resamples: Annotated[int, typer.Option(min=0, help="Bootstrap draws of questions.")] = 200,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a source.")] = False,
) -> None:
    """Measure models on held-out questions, beside the length-only and always-flag baselines."""
    start("evaluate", "train", "sklearn")
    from rich.console import Console

    from trustalarm import Policy, Verifier
    from trustalarm_training.evaluation.sets import evaluation_sets, with_tasks
    from trustalarm_training.evaluation.table import as_table, evaluate_on

    loaded = [Verifier(model=folder, policy=Policy()) for folder in model or [None]]  # type: ignore[list-item]
    verifiers = {verifier.model: verifier for verifier in loaded}
    sets = evaluation_sets(traces, source, mirror)
    for name, examples in with_tasks(sets) if by_task else sets:
        results = evaluate_on(examples, verifiers, resamples)
        if as_json:
            typer.echo(json.dumps({"source": name, **results}))
        else:
            Console().print(as_table(name, results))
