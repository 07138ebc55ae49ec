"""Features of each step against what came before it: what it recalls, repeats or fails to find."""

import re
from collections.abc import Iterator

from trustalarm.checks.evidence import trigrams_of
from trustalarm.checks.parsed import ParsedChain, ParsedText, find_words, lower_case
from trustalarm.checks.wording import FUNCTION_WORDS

NOVELTY_FEATURES = ("new_names", "echo", "found_nothing", "query_not_in_result")

_NAME = re.compile(r" (?<=[a-z,] )([A-Z][a-z]+)")
_FOUND_NOTHING = re.compile(r"could not find|no (?:more )?results|not found|error", re.IGNORECASE)
_RESULT_OPENING = 60
_VERBS_OF_CALLS = FUNCTION_WORDS | {"search", "lookup"}


def names_in(text: str) -> set[str]:
    """The capitalised words inside sentences, in lower case."""
    return set(map(str.lower, _NAME.findall(text)))


def novelty_features(parsed: ParsedChain) -> Iterator[tuple[float, ...]]:
    """A name that nothing earlier holds comes from the model's memory."""
    words = set(parsed.question.words)
    written: set[tuple[str, str, str]] = set()
    for step, text, passages in zip(parsed.chain.steps, parsed.steps, parsed.arrivals, strict=True):
        for passage in passages:
            words.update(parsed.evidence[passage].words)
        trigrams = trigrams_of(text.words)
        result = step.call and step.call.result
        yield (
            len(names_in(step.text) - words),
            len(trigrams & written) / (len(trigrams) + 1),
            *(_of_result(text, result) if result else (0, 0)),
        )
        words.update(text.words)
        written |= trigrams


def _of_result(call: ParsedText, result: str) -> tuple[float, float]:
    query = set(call.words) - _VERBS_OF_CALLS
    unanswered = query.difference(find_words(lower_case(result)))
    found_nothing = _FOUND_NOTHING.search(result, 0, _RESULT_OPENING) is not None
    return found_nothing, len(unanswered) / (len(query) + 1)
