"""Right for wrong reasons, the effect of each condition, and the errors behind them."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

import numpy as np

from trustalarm.verdict import FindingKind
from trustalarm_training.report import stats
from trustalarm_training.report.records import BASELINE, Record, group

Row = dict[str, Any]
MIN_RIS = 0.8
_SWEEP = (0.7, 0.75, 0.8, 0.85, 0.9)
_POSITION_BINS = 5


def cells(records: Sequence[Record]) -> Iterator[tuple[Row, list[Record]]]:
    """The records of each model on each task."""
    for (model, task), cell in sorted(group(records, lambda r: (r.model, r.task)).items()):
        yield {"model": model, "task": task}, cell


def _scores(records: Sequence[Record]) -> list[float]:
    return [record.view.ris for record in records if record.view.ris is not None]


def _rwr(records: Sequence[Record], threshold: float) -> stats.Estimate:
    return stats.share(ris < threshold for ris in _scores([r for r in records if r.correct]))


def rates(records: Sequence[Record]) -> Row:
    return {
        "accuracy": stats.share(record.correct for record in records),
        "ris": stats.mean(_scores(records)),
        "rwr": _rwr(records, MIN_RIS),
        "flawed_if_correct": stats.share(r.view.flawed for r in records if r.correct),
        "flawed": stats.share(record.view.flawed for record in records),
    }


def right_for_wrong_reasons(records: Sequence[Record]) -> list[Row]:
    return [{**names, **rates(cell)} for names, cell in cells(records)]


def threshold_sweep(records: Sequence[Record]) -> list[Row]:
    return [
        {"model": model, "threshold": threshold, "rwr": _rwr(own, threshold)}
        for model, own in sorted(group(records, lambda r: r.model).items())
        for threshold in _SWEEP
    ]


def _contrasts(records: Sequence[Record]) -> Iterator[tuple[Row, list[Record], list[Record]]]:
    """Each condition's records and the plain ones, for each model and task that has both."""
    for names, cell in cells(records):
        conditions = group(cell, lambda record: record.condition)
        plain = conditions.pop(BASELINE, [])
        for condition, treated in conditions.items() if plain else ():
            # RAG skips questions with no context, which may be the easier or the harder ones.
            asked = {record.question for record in treated}
            alike = [record for record in plain if record.question in asked]
            is_paired = asked <= {record.question for record in alike}
            yield {**names, "condition": condition}, treated, alike if is_paired else plain


def conditions(records: Sequence[Record]) -> dict[str, list[Row]]:
    rows = [
        {
            **names,
            "d": stats.cohens_d(_scores(treated), _scores(plain)),
            "ris": stats.mean(_scores(treated)),
            "plain_ris": stats.mean(_scores(plain)),
            "accuracy_change": stats.difference(
                (record.correct for record in treated), (record.correct for record in plain)
            ),
        }
        for names, treated, plain in _contrasts(records)
    ]
    overall = [
        {"condition": condition, "d": stats.combined(row["d"] for row in own)}
        for condition, own in group(rows, lambda row: row["condition"]).items()
    ]
    return {"overall": overall, "cells": rows}


def errors(records: Sequence[Record]) -> Row:
    found = [error for record in records for error in record.view.errors]
    kinds = get_args(FindingKind) if found else ()
    types = [
        {
            "type": kind,
            "share": stats.share(error.kind == kind for error in found),
            "position": stats.mean([error.position for error in found if error.kind == kind]),
        }
        for kind in kinds
    ]
    shifts = []
    for condition, pairs in group(_contrasts(records), lambda c: c[0]["condition"]).items():
        treated = [e.kind for _, side, _ in pairs for r in side for e in r.view.errors]
        plain = [e.kind for _, _, side in pairs for r in side for e in r.view.errors]
        for kind in kinds:
            shift = stats.difference((k == kind for k in treated), (k == kind for k in plain))
            shifts.append({"condition": condition, "type": kind, "shift": shift})
    counts, _ = np.histogram([error.position for error in found], _POSITION_BINS, (0, 1))
    return {"types": types, "shifts": shifts, "position_counts": counts.tolist()}


def rag(records: Sequence[Record]) -> Row:
    rows: list[Row] = [
        {
            "model": names["model"],
            "task": names["task"],
            "d": stats.cohens_d(_scores(treated), _scores(plain)),
            "plain_ris": stats.mean(_scores(plain)),
            "misuse": stats.share(record.view.misused_context for record in treated),
        }
        for names, treated, plain in _contrasts(records)
        if names["condition"] == "rag"
    ]
    correlations = [
        {"against": x, "r": stats.correlation((row[x]["value"], row["d"]["value"]) for row in rows)}
        for x in (("plain_ris", "misuse") if rows else ())
    ]
    return {"cells": rows, "correlations": correlations}
