"""Searches the user's retriever for a flagged attempt."""

from collections.abc import Callable, Mapping
from itertools import chain, islice, zip_longest
from typing import Any

from trustalarm.intervention.attempts import Attempt
from trustalarm.intervention.bridge import wait
from trustalarm.intervention.feedback import weak_step
from trustalarm.reading.replies import plain_text

_MAX_QUERY_LENGTH = 1000
_MAX_HITS = 100


def gather_passages(retriever: Callable[[str], Any], attempt: Attempt, count: int) -> list[str]:
    """Hits for each query in turn, without those that the attempt already had."""
    read = attempt.chain()
    had = {passage.text for passage in read.evidence}
    # A step alone often lacks its subject, and finds far less than with the question beside it.
    queries = [
        f"{weak_step(attempt.verdict)[: _MAX_QUERY_LENGTH // 2]} {read.question}",
        read.question,
    ]
    rankings = [_search(retriever, query) for query in dict.fromkeys(queries) if query.strip()]
    in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*rankings, fillvalue="")))
    return [text for text in in_turn if text.strip() and text not in had][:count]


def _search(retriever: Callable[[str], Any], query: str) -> list[str]:
    hits = wait(retriever(query[:_MAX_QUERY_LENGTH])) or []
    hits = [hits] if isinstance(hits, str | Mapping) else islice(hits, _MAX_HITS)
    return [plain_text(hit) for hit in hits]
