"""The rows of a labelling run: read before anything is paid for, and written all at once."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from trustalarm.chain import Chain
from trustalarm.errors import InputError
from trustalarm.judge.grading import Judgement, judge_prompt
from trustalarm.reading import read_chain
from trustalarm.request import Limits
from trustalarm.traces import Trace, make_labels, read_traces, text_hash
from trustalarm_training.labelling.journal import Missing
from trustalarm_training.labelling.judges import Judge
from trustalarm_training.labelling.votes import combine, is_flawed

_NOT_ASKED = Missing("not asked, since the judge had been stopped")


class Item(NamedTuple):
    trace: Trace
    chain: Chain
    prompt: str | None
    """The hash of what judges are sent; None for a row that is copied as it is."""


def read_items(path: Path, rubric: str, *, relabel: bool) -> tuple[list[Item], list[str]]:
    """The rows that can be read, and an error for each of the others."""
    items, errors = [], []
    for place, trace, error in read_traces(path):
        try:
            if trace:
                items.append(item_for(trace, rubric, relabel))
        except InputError as refusal:
            error = str(refusal)
        if error:
            errors.append(f"{path}: {place}: {error}")
    return items, errors


def item_for(trace: Trace, rubric: str, relabel: bool) -> Item:
    trace.to_dict()  # A row that cannot be written must fail now, not after the judges are paid.
    chain = read_chain(trace.request, Limits())
    done = trace.labels and trace.labels.steps and trace.labels.fits(trace.request)
    if not chain.steps or (done and not relabel):
        return Item(trace, chain, None)
    return Item(trace, chain, text_hash(json.dumps(judge_prompt(chain, rubric))))


def judgements_of(item: Item, judges: Sequence[Judge]) -> dict[str, Judgement]:
    replies = {judge.name: judge.replies.get(item.prompt or "") for judge in judges}
    return {name: reply for name, reply in replies.items() if isinstance(reply, Judgement)}


def has_quorum(item: Item, judges: Sequence[Judge]) -> bool:
    return 2 * len(judgements_of(item, judges)) > len(judges)


def labelled(item: Item, judges: Sequence[Judge]) -> Trace:
    """The row with each judge's vote, and with new labels if most of the judges replied."""
    trace = item.trace
    if item.prompt is None:
        return trace
    judgements = judgements_of(item, judges)
    judging: dict[str, Any] = {
        "scores": {name: [step.score for step in j.steps] for name, j in judgements.items()},
        "missing": {
            judge.name: reply.reason
            for judge in judges
            if isinstance(reply := judge.replies.get(item.prompt, _NOT_ASKED), Missing)
        },
    }
    if (given := _given_label(trace)) is not None:
        judging["given_flawed"] = given
    trace = replace(trace, meta={**trace.meta, "judging": judging})
    if not has_quorum(item, judges):
        return trace
    votes = list(judgements.values())
    agreed = combine(votes)
    labels = make_labels(
        trace.request,
        item.chain.steps,
        agreed.steps,
        by=judgements,
        behaviors=agreed.behaviors,
        failure_modes=agreed.failure_modes,
    )
    flawed = is_flawed(votes) if given is None else given
    return replace(trace, labels=labels.model_copy(update={"flawed": flawed}))


def _given_label(trace: Trace) -> bool | None:
    """The user's own label for the whole chain, which no judge overrules."""
    if trace.labels is None or not trace.labels.fits(trace.request):
        return None
    earlier = trace.meta.get("judging")
    by_judges = trace.labels.steps and isinstance(earlier, dict) and "given_flawed" not in earlier
    return None if by_judges else trace.labels.flawed


def write_traces(path: Path, traces: Iterable[Trace]) -> None:
    """The file is whole or untouched, whenever the run is killed."""
    draft = path.with_name(f"{path.name}.part")
    draft.touch(mode=0o600)  # Traces hold users' text, so they are private, as when recorded.
    with draft.open("w", encoding="ascii", newline="\n") as file:
        file.writelines(trace.to_line() for trace in traces)
    draft.replace(path)
