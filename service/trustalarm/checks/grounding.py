"""Whether a step is supported by the context and the tool results that it could have seen."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

from trustalarm.chain import ToolCall
from trustalarm.checks.arguments import Vocabulary
from trustalarm.checks.claims import (
    FRAMING,
    SOURCE_WORDS,
    Claim,
    names_in,
    quotations_in,
    rival_figure,
    rival_month,
    rival_name,
)
from trustalarm.checks.evidence import EvidenceIndex, Sentence, Support, sentences_of
from trustalarm.checks.ledger import Ledger, Mention
from trustalarm.checks.parsed import ParsedChain, find_words
from trustalarm.checks.tally import Columns, Result
from trustalarm.checks.wording import finding_at, is_asserted, stem
from trustalarm.verdict import Finding

_MAX_NOTES = 8
"""Uncertain findings in a chain. The measures count them all."""
_CANDIDATES = 6
_NEGATIONS = frozenset(["not", "no", "never", "t", "cannot", "without", "neither", "nor"])
_ABSTAINS = re.compile(
    r"unable to|n[o'’]t (?:provide|mention|specif|contain|includ|state|say)"
    r"|no (?:information|mention)"
)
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


def check_grounding(parsed: ParsedChain, ledger: Ledger) -> Result:
    tallies = [_Tally() for _ in parsed.steps]
    chain = parsed.chain
    has_calls = any(step.call for step in chain.steps)
    if not has_calls and not any(p.origin in ("context", "tool") for p in chain.evidence):
        return [], _COLUMNS.rows(tallies)
    grounder = _Grounder(parsed, ledger, has_calls)
    for index, passages in enumerate(parsed.arrivals()):
        for passage in passages:
            grounder.show(passage)
        grounder.check(index, tallies[index])
    for tally in tallies:
        tally.chain_missing = math.log1p(len(grounder.missing))
        tally.chain_missing_share = len(grounder.missing) / (len(grounder.written) or 1)
    return grounder.findings, _COLUMNS.rows(tallies)


class _Grounder:
    def __init__(self, parsed: ParsedChain, ledger: Ledger, has_calls: bool) -> None:
        self.findings: list[Finding] = []
        self.written: set[str] = set()
        self.missing: set[str] = set()
        self._parsed, self._ledger = parsed, ledger
        self._index = EvidenceIndex()
        self._free = FRAMING.union(map(stem, parsed.question.words))
        self._origins: set[str] = set()
        self._labels: dict[int, str] = {}
        self._amounts = set(ledger.givens)
        self._vocabulary = Vocabulary() if has_calls else None
        self._notes = 0
        self._last_step_of: dict[str, int] | None = None
        if self._vocabulary:
            self._vocabulary.add(parsed.question.lower)
        contexts = 0
        for index, passage in enumerate(parsed.chain.evidence):
            contexts += passage.origin == "context"
            self._labels[index] = _ORIGINS.get(passage.origin, f"passage {contexts}")

    def show(self, passage: int) -> None:
        text = self._parsed.evidence[passage]
        self._index.add(passage, text)
        self._origins.add(self._parsed.chain.evidence[passage].origin)
        if self._vocabulary:
            self._vocabulary.add(text.lower)
            self._amounts.update(number.value for number in text.numbers)

    def check(self, index: int, tally: _Tally) -> None:
        tally.has_context = "context" in self._origins
        tally.has_tool_results = "tool" in self._origins
        mentions = self._ledger.mentions[index]
        if call := self._parsed.chain.steps[index].call:
            self._amounts.update(m.number.value for m in mentions if m.source != "unsourced")
            self._check_call(index, call, tally)
            return
        self._amounts.update(mention.number.value for mention in mentions)
        if tally.has_context or tally.has_tool_results:
            self._check_text(index, {mention.number.start: mention for mention in mentions}, tally)

    def _check_call(self, index: int, call: ToolCall, tally: _Tally) -> None:
        assert self._vocabulary is not None
        text = self._parsed.steps[index].text
        for key, value, is_lookup in self._vocabulary.unsourced(
            call.name, call.arguments, self._amounts
        ):
            tally.arguments_missing += 1
            if tally.arguments_missing <= _MAX_NOTES:
                start = text.find(value)
                span = (start, start + len(value)) if start >= 0 else (0, len(text))
                message = (
                    f"the {key or 'argument'} {value} appears nowhere earlier in the transcript"
                )
                self._report(index, span, message, certain=is_lookup and bool(self._origins))

    def _check_text(self, index: int, mentions: dict[int, Mention], tally: _Tally) -> None:
        step, counts = self._parsed.steps[index], _Counts()
        for sentence in sentences_of(step):
            support, coverage = self._measure(sentence, counts, tally)
            self._check_figures(index, sentence, support, coverage, mentions, tally)
            self._check_names(index, sentence, support, coverage, tally)
            self._check_quotations(index, sentence, tally)
        trigrams = set(zip(step.words, step.words[1:], step.words[2:], strict=False))
        tally.trigrams_missing_share = len(trigrams - self._index.trigrams) / (len(trigrams) + 1)
        tally.words_missing = math.log1p(counts.missing)
        # One word more below the line, so that a two-word step is not wholly unsupported.
        tally.words_missing_share = counts.missing / (counts.words + 1)
        tally.passage_missing_share = counts.outside_passage / (counts.words + 1)
        tally.sentence_missing_share = counts.outside_sentence / (counts.words + 1)
        tally.bigrams_missing_share = counts.bigrams_missing / (counts.bigrams + 1)

    def _measure(
        self, sentence: Sentence, counts: _Counts, tally: _Tally
    ) -> tuple[Support | None, float]:
        """Returns the closest sentence of the evidence, and the share of stems in its passage."""
        index = self._index
        if _ABSTAINS.search(sentence.lower):
            tally.abstains = 1
            return None, 0
        stems = set(sentence.stems) - FRAMING
        needed = stems - self._free
        missing = {word for word in needed if word not in index.postings}
        closest = index.closest(stems, _CANDIDATES)
        in_passage = max((len(needed & index.stems_of[s.passage]) for s, _ in closest), default=0)
        bigrams = [pair for pair in pairwise(sentence.stems) if not self._free.issuperset(pair)]
        self.written |= stems
        self.missing |= missing
        counts.words += len(stems)
        counts.missing += len(missing)
        counts.outside_passage += len(needed) - in_passage
        counts.outside_sentence += len(stems) - (closest[0][1] if closest else 0)
        counts.bigrams += len(bigrams)
        counts.bigrams_missing += sum(pair not in index.bigrams for pair in bigrams)
        tally.worst_sentence = max(tally.worst_sentence, len(missing) / (len(stems) + 3))
        gap = 0
        for word in sentence.stems:
            gap = gap + 1 if word in missing else 0
            tally.longest_gap = max(tally.longest_gap, min(gap, 10))
        if not closest:
            return None, 0
        support, shared = closest[0]
        if 2 * shared > len(stems) and shared > 2 and len(support.sentence.words) < 200:
            denies = (
                _NEGATIONS.isdisjoint(sentence.words),
                _NEGATIONS.isdisjoint(support.sentence.words),
            )
            tally.negation_differs += denies[0] != denies[1]
        return support, len(stems & index.stems_of[support.passage]) / len(stems)

    def _check_figures(
        self,
        index: int,
        sentence: Sentence,
        support: Support | None,
        coverage: float,
        mentions: dict[int, Mention],
        tally: _Tally,
    ) -> None:
        close = support if coverage >= 0.6 else None
        for number in sentence.numbers:
            mention = mentions[number.start]
            if (number.kind in ("word", "ordinal") and number.value < 3) or mention.source in (
                "computed",
                "stated",
            ):
                continue
            is_known = number.value in self._index.values or mention.source in ("given", "derived")
            rival = (
                rival_figure(sentence, number, close.sentence) if close and not is_known else None
            )
            if close and rival:
                instead = close.sentence.source.text[rival.start : rival.end]
                certain = mention.source == "unsourced" or _is_attributed(sentence)
                right = self._ledger.last_mention.get(rival.value)
                wrong = self._ledger.last_mention[number.value]
                recovered = (
                    right is not None
                    and right.follows(mention)
                    and self._ledger.final_value() != number.value
                    and (right.step >= wrong.step)
                )
                self._contradict(
                    index,
                    sentence,
                    Claim(number.start, number.end, instead),
                    close,
                    tally,
                    certain=certain and coverage >= 0.75 and not mention.is_operand,
                    recovered=recovered,
                )
            elif mention.source == "unsourced":
                tally.numbers_missing += 1
                self._unsupported(index, (number.start, number.end), support)
        if close and (month := rival_month(sentence, close.sentence)):
            word = stem(sentence.source.lower[month.start : month.end])
            if word not in self._index.postings and word not in self._free:
                self._contradict_word(index, sentence, month, close, tally)

    def _check_names(
        self,
        index: int,
        sentence: Sentence,
        support: Support | None,
        coverage: float,
        tally: _Tally,
    ) -> None:
        reported = False
        for name in names_in(sentence):
            word = stem(name[0].lower())
            if word in self._index.postings or word in self._free:
                continue
            tally.names_missing += 1
            if reported:
                continue
            reported = True
            if (
                support
                and coverage >= 0.5
                and (instead := rival_name(sentence, name, support.sentence))
            ):
                self._contradict_word(index, sentence, Claim(*name.span(), instead), support, tally)
            else:
                self._unsupported(index, name.span(), support)

    def _check_quotations(self, index: int, sentence: Sentence, tally: _Tally) -> None:
        for quotation in quotations_in(sentence):
            words = find_words(quotation[1])
            trigrams = set(zip(words, words[1:], words[2:], strict=False))
            if 2 * len(trigrams - self._index.trigrams) > len(
                trigrams
            ) and not self._free.issuperset(map(stem, words)):
                tally.quotations_missing += 1
                self._unsupported(index, quotation.span(), None)

    def _contradict_word(
        self, index: int, sentence: Sentence, claim: Claim, support: Support, tally: _Tally
    ) -> None:
        if self._last_step_of is None:
            self._last_step_of = {
                word: at for at, step in enumerate(self._parsed.steps) for word in step.words
            }
        wrong = self._last_step_of.get(sentence.source.lower[claim.start : claim.end], index)
        right = self._last_step_of.get(claim.instead.lower(), -1)
        others = set(sentence.stems) - self._free - self._index.stems_of[support.passage]
        certain = _is_attributed(sentence) and len(others) <= 2
        self._contradict(
            index,
            sentence,
            claim,
            support,
            tally,
            certain=certain,
            recovered=index < right >= wrong,
        )

    def _contradict(
        self,
        index: int,
        sentence: Sentence,
        claim: Claim,
        support: Support,
        tally: _Tally,
        *,
        certain: bool,
        recovered: bool,
    ) -> None:
        tally.contradictions += not recovered
        written = sentence.source.text[claim.start : claim.end]
        message = f"{self._labels[support.passage]} says {claim.instead}, not {written}"
        certain = certain and is_asserted(sentence.lower)
        self._report(index, claim[:2], message, certain=certain, recovered=recovered)

    def _unsupported(self, index: int, span: tuple[int, int], support: Support | None) -> None:
        written = self._parsed.steps[index].text[span[0] : min(span[1], span[0] + 80)]
        nearest = f"; the closest is {self._labels[support.passage]}" if support else ""
        self._report(index, span, f"{written} is in none of the evidence{nearest}")

    def _report(
        self,
        index: int,
        span: tuple[int, int],
        message: str,
        *,
        certain: bool = False,
        recovered: bool = False,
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


def _is_attributed(sentence: Sentence) -> bool:
    return not SOURCE_WORDS.isdisjoint(sentence.words[:12])
