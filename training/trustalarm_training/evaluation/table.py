"""The measures of a model on one source, with bootstrap intervals and baselines."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rich.markup import escape
from rich.table import Table

from trustalarm import Verifier
from trustalarm_training.evaluation.measures import MEASURES, Outcomes
from trustalarm_training.evaluation.scoring import always_flag, length_only, outcomes_of
from trustalarm_training.example import Example

Results = dict[str, Any]


def evaluate_on(
    examples: Sequence[Example], verifiers: Mapping[str, Verifier], resamples: int
) -> Results:
    """`measures` maps each measure that the labels allow to each scorer's value and interval."""
    requests = [example.request for example in examples]
    verdicts = {name: verifier.verify_many(requests) for name, verifier in verifiers.items()}
    models = {name: outcomes_of(examples, each) for name, each in verdicts.items()}
    first = next(iter(models.values()))
    samples = _resample_questions(first, resamples)
    measures: dict[str, dict[str, Any]] = {}
    for measure_name, measure in MEASURES.items():
        if math.isnan(measure(first)):
            continue
        cells = measures[measure_name] = {}
        for name, outcomes in models.items():
            values = [measure(outcomes.where(rows)) for rows in samples]
            cells[name] = _cell(measure(outcomes), [v for v in values if not math.isnan(v)])
        cells["length only"] = _cell(measure(length_only(first)))
        cells["always flag"] = _cell(measure(always_flag(first)))
    return {
        "chains": len(first),
        "flawed": int(first.flawed.sum()),
        "unchecked": sum(v.status == "unchecked" for v in next(iter(verdicts.values()))),
        "measures": measures,
    }


def _resample_questions(outcomes: Outcomes, resamples: int) -> list[Any]:
    """Chains on one question rise and fall together, so whole questions are drawn."""
    rows = [np.flatnonzero(outcomes.question == q) for q in np.unique(outcomes.question)]
    draws = np.random.default_rng(0).integers(len(rows), size=(resamples, len(rows)))
    return [np.concatenate([rows[index] for index in draw]) for draw in draws]


def _cell(value: float, resampled: Sequence[float] = ()) -> dict[str, Any]:
    interval = np.quantile(resampled, [0.025, 0.975]).round(4).tolist() if resampled else None
    return {"value": None if math.isnan(value) else round(value, 4), "interval": interval}


def as_table(source: str, results: Results) -> Table:
    counts = ", ".join(f"{results[name]} {name}" for name in ("chains", "flawed", "unchecked"))
    table = Table(title=escape(f"{source}: {counts}"), title_justify="left")
    table.add_column("measure (95% interval)")
    for scorer in next(iter(results["measures"].values()), ()):
        table.add_column(escape(scorer))
    for measure, cells in results["measures"].items():
        table.add_row(measure, *map(_written, cells.values()))
    return table


def _written(cell: Mapping[str, Any]) -> str:
    if cell["value"] is None:
        return "-"
    interval = " ({:.2f}–{:.2f})".format(*cell["interval"]) if cell["interval"] else ""
    return f"{cell['value']:.3f}{interval}"
