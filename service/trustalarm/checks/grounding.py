"""Whether a step is supported by the context and the tool results that it could have seen."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice, pairwise

from trustalarm.chain import Passage, ToolCall
from trustalarm.checks.arguments import Vocabulary
from trustalarm.checks.claims import FRAMING, Claims, Doubt
from trustalarm.checks.evidence import EvidenceIndex, Sentence, Support, sentences_of, trigrams_of
from trustalarm.checks.ledger import Ledger
from trustalarm.checks.parsed import ParsedChain
from trustalarm.checks.tally import Columns, Result
from trustalarm.checks.wording import finding_at, stem
from trustalarm.verdict import Finding

_MAX_NOTES = 8
"""Uncertain findings in a chain. The measures count them all."""
_CANDIDATES = 6
_NEGATIONS = frozenset(["not", "no", "never", "t", "cannot", "without", "neither", "nor"])
_ABSTAINS = re.compile(
    r"unable to|n[o'’]t (?:provide|mention|specif|contain|includ|state|say)"
    r"|no (?:information|mention)"
)
_FAILED = re.compile(r"error|not found|no such|invalid|unknown|does not exist", re.IGNORECASE)
_ORIGINS = {
    "tool": "a tool result",
    "user": "the user",
    "system": "the system prompt",
    "history": "an earlier turn",
}


@dataclass(slots=True)
class _Tally:
    has_context: float = 0
    has_tool_results: float = 0
    words_missing: float = 0
    words_missing_share: float = 0
    passage_missing_share: float = 0
    sentence_missing_share: float = 0
    worst_sentence: float = 0
    bigrams_missing_share: float = 0
    trigrams_missing_share: float = 0
    longest_gap: float = 0
    names_missing: float = 0
    numbers_missing: float = 0
    quotations_missing: float = 0
    contradictions: float = 0
    negation_differs: float = 0
    abstains: float = 0
    arguments_missing: float = 0
    chain_missing: float = 0
    chain_missing_share: float = 0


_COLUMNS = Columns("grounding", _Tally)
MEASURES = _COLUMNS.names


@dataclass(slots=True)
class _Counts:
    """Sums over one step's sentences."""

    words: int = 0
    missing: int = 0
    outside_passage: int = 0
    outside_sentence: int = 0
    bigrams: int = 0
    bigrams_missing: int = 0


def check_grounding(parsed: ParsedChain, ledger: Ledger) -> tuple[Result, dict[int, str]]:
    """The result, and the name of the passage that supports each step that has one."""
    chain = parsed.chain
    has_calls = any(step.call for step in chain.steps)
    if not has_calls and not any(p.origin in ("context", "tool") for p in chain.evidence):
        return ([], _COLUMNS.zeros(len(chain.steps))), {}
    tallies = [_Tally() for _ in parsed.steps]
    grounder = _Grounder(parsed, ledger, has_calls)
    for index, passages in enumerate(parsed.arrivals):
        for passage in passages:
            grounder.show(passage)
        grounder.check(index, tallies[index])
    for tally in tallies:
        tally.chain_missing = math.log1p(len(grounder.missing))
        tally.chain_missing_share = len(grounder.missing) / (len(grounder.written) or 1)
    return (grounder.findings, _COLUMNS.rows(tallies)), grounder.supported_by


class _Grounder:
    def __init__(self, parsed: ParsedChain, ledger: Ledger, has_calls: bool) -> None:
        self.findings: list[Finding] = []
        self.supported_by: dict[int, str] = {}
        self.written: set[str] = set()
        self.missing: set[str] = set()
        self._parsed, self._ledger = parsed, ledger
        self._index = EvidenceIndex()
        self._free = FRAMING.union(map(stem, parsed.question.words))
        self._claims = Claims(parsed, ledger, self._index, self._free)
        self._vocabulary = Vocabulary(parsed.question) if has_calls else None
        self._origins: set[str] = set()
        self._labels = list(_labels(parsed.chain.evidence))
        self._notes = 0
        self._guesses: dict[str, list[int]] = {}

    def show(self, passage: int) -> None:
        text = self._parsed.evidence[passage]
        self._index.add(passage, text)
        self._origins.add(self._parsed.chain.evidence[passage].origin)
        if self._vocabulary:
            self._vocabulary.add(text)

    def check(self, index: int, tally: _Tally) -> None:
        tally.has_context = "context" in self._origins
        tally.has_tool_results = "tool" in self._origins
        call = self._parsed.chain.steps[index].call
        if self._vocabulary:
            # A step may work an amount out, but a call cannot vouch for its own.
            mentions = self._ledger.mentions[index]
            self._vocabulary.amounts.update(
                m.number.value for m in mentions if not call or m.source != "unsourced"
            )
        if call and self._vocabulary:
            self._check_call(index, call, self._vocabulary, tally)
        elif tally.has_context or tally.has_tool_results:
            self._check_text(index, tally)

    def _check_call(
        self, index: int, call: ToolCall, vocabulary: Vocabulary, tally: _Tally
    ) -> None:
        text = self._parsed.steps[index].text
        is_informed = bool(self._origins or self._parsed.question.text)
        for key, value, is_lookup in islice(vocabulary.unsourced(call), _MAX_NOTES):
            tally.arguments_missing += 1
            start = text.find(value)
            span = (start, start + len(value)) if start >= 0 else (0, len(text))
            message = f"the {key or 'argument'} {value} appears nowhere earlier in the transcript"
            if is_lookup and is_informed:
                self._guesses.setdefault(call.name, []).append(len(self.findings))
            self._report(index, span, message, is_lookup and is_informed, False)
        if not tally.arguments_missing:
            # A look-up that failed on a guess is put right by the same tool with known arguments.
            for at in self._guesses.pop(call.name, ()):
                guess = self._parsed.chain.steps[self.findings[at].step].call
                if guess and _FAILED.search(guess.result or "", 0, 200):
                    self.findings[at] = replace(self.findings[at], recovered=True)

    def _check_text(self, index: int, tally: _Tally) -> None:
        step, counts = self._parsed.steps[index], _Counts()
        mentions = {mention.number.start: mention for mention in self._ledger.mentions[index]}
        matches: list[Support] = []
        doubted = False
        for sentence in sentences_of(step):
            if _ABSTAINS.search(sentence.lower):
                tally.abstains = 1
                continue
            closest = self._measure(sentence, counts, tally)
            matches += closest[:1]
            if not step.has_code:
                doubts = list(self._claims.doubts(index, sentence, mentions, closest))
                self._weigh(index, doubts, tally)
                doubted |= bool(doubts)
        trigrams = trigrams_of(step.words)
        tally.words_missing = math.log1p(counts.missing)
        # One more below the line, so that a two-word step is not wholly unsupported.
        tally.trigrams_missing_share = len(trigrams - self._index.trigrams) / (len(trigrams) + 1)
        tally.words_missing_share = counts.missing / (counts.words + 1)
        tally.passage_missing_share = counts.outside_passage / (counts.words + 1)
        tally.sentence_missing_share = counts.outside_sentence / (counts.words + 1)
        tally.bigrams_missing_share = counts.bigrams_missing / (counts.bigrams + 1)
        doubted |= tally.negation_differs > 0
        best = max(matches, key=lambda match: match.shared, default=None)
        if best and best.shared > 1 and tally.sentence_missing_share < 0.5 and not doubted:
            self.supported_by[index] = self._labels[best.passage]

    def _measure(self, sentence: Sentence, counts: _Counts, tally: _Tally) -> list[Support]:
        """Counts what the evidence lacks of a sentence, and returns the closest that it has."""
        index = self._index
        stems = set(sentence.stems) - FRAMING
        needed = stems - self._free
        missing = {word for word in needed if word not in index.postings}
        closest = index.closest(stems, _CANDIDATES)
        shared = closest[0].shared if closest else 0
        in_passage = max((len(needed & index.stems_of[s.passage]) for s in closest), default=0)
        bigrams = [pair for pair in pairwise(sentence.stems) if not self._free.issuperset(pair)]
        self.written |= stems
        self.missing |= missing
        counts.words += len(stems)
        counts.missing += len(missing)
        counts.outside_passage += len(needed) - in_passage
        counts.outside_sentence += len(stems) - shared
        counts.bigrams += len(bigrams)
        counts.bigrams_missing += sum(pair not in index.bigrams for pair in bigrams)
        tally.worst_sentence = max(tally.worst_sentence, len(missing) / (len(stems) + 3))
        gap = 0
        for word in sentence.stems if missing else ():
            gap = gap + 1 if word in missing else 0
            tally.longest_gap = max(tally.longest_gap, min(gap, 10))
        if shared > max(2, len(stems) / 2):
            affirms = _NEGATIONS.isdisjoint(sentence.words)
            tally.negation_differs += affirms != _NEGATIONS.isdisjoint(closest[0].sentence.words)
        return [support for support in closest if support.shared >= shared - 1]

    def _weigh(self, index: int, doubts: Iterable[Doubt], tally: _Tally) -> None:
        text = self._parsed.steps[index].text
        previous_end = -2
        for sort, (start, end), passage, instead, certain, recovered in doubts:
            tally.numbers_missing += sort == "number"
            tally.names_missing += sort == "name"
            tally.quotations_missing += sort == "quotation"
            tally.contradictions += sort == "contradiction" and not recovered
            written = text[start : min(end, start + 80)]
            if passage is None:
                message = f"{written} is in none of the evidence"
            elif instead:
                message = f"{self._labels[passage]} says {instead}, not {written}"
            else:
                message = (
                    f"{written} is in none of the evidence; the closest is {self._labels[passage]}"
                )
            # A surname needs no finding beside its first name's.
            if sort != "name" or start != previous_end + 1:
                self._report(index, (start, end), message, certain, recovered)
            previous_end = end

    def _report(
        self, index: int, span: tuple[int, int], message: str, certain: bool, recovered: bool
    ) -> None:
        self._notes += not certain
        if certain or self._notes <= _MAX_NOTES:
            text = self._parsed.steps[index].text
            self.findings.append(
                finding_at(
                    index,
                    text,
                    span,
                    check="grounding",
                    kind="hallucination",
                    message=message,
                    certain=certain,
                    recovered=recovered,
                )
            )


def _labels(evidence: Iterable[Passage]) -> Iterator[str]:
    """What a message calls each passage. Those of the context count from 1."""
    numbers = count(1)
    for passage in evidence:
        yield _ORIGINS.get(passage.origin) or f"passage {next(numbers)}"
