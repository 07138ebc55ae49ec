"""Whether the writer asserts a claim, or only quotes, supposes or tests it."""

import re

from trustalarm.checks.maths.ledger import Ledger, Slip

REACH = 220

_MARKUP = r"(?:[\s*$(:,]|\\[(\[]|\\text\{|\}){0,12}+"
_SUPPOSED = re.compile(
    r"(?:\b(?:if|whether|unless|suppose|supposing|assume|assuming|imagine|pretend|were)(?: that| we had)?"
    r"|\b(?:would|could) (?:mean|imply|give|require|need|make|have|get|say|be true|lead to|force)(?: that| us)?"
    r"|\b(?:claims?|claimed|says?|said|wrote|writes?|written|thinks?|thought|believes?|argues?|asserts?|"
    r"stated|statement|assertion|assumption|mistake|error|typo|misconception)(?: that| is| was| of| like)?"
    r"|\b(?:not true|false|not the case|wrong|incorrect|untrue)(?: that| to say(?: that)?)"
    r"|\b(?:not|never|contradiction|absurd\w*|impossible|instead of|rather than|need|want|requires?))"
    rf"{_MARKUP}\Z|[\"“‘](?:[^\"“”\n]{{0,40}} )?(?<![\"'] )\$?\Z|~~\Z"
)
_ASKED = re.compile(r"[^.\n=:,]{0,30}\?")
_DENIED = re.compile(
    r"\b(?:false|contradict|impossible|absurd|not (?:true|correct|right|possible|valid|equal|hold|the case)"
    r"|n't (?:true|right|correct|possible|hold|equal)|incorrect|wrong|untrue|invalid|nonsense"
    r"|no (?:\w+ )?solution|never true|cannot (?:be|hold|happen)|can't be|inconsistent|extraneous|nope)"
    r"|n't (?:true|right|correct)|[✗✘❌]|[(,.:—-] ?no\b[,.)!]"
)
_DOUBTED = re.compile(r"\b(?:not|no|fails?|cannot|too|reject|discard|but|however)\b|n't|≠|\\neq?\b")
_UNEQUAL_RESULT = re.compile(r"\A[^,.\n]{0,12}(?:≠|\\neq?)")
_SENTENCE_END = re.compile(r"[a-z]{2}[^a-z\n]{0,40}?(?:[.!?](?=\s|\Z)|\n)")
_PROSE = re.compile(r"(?<![\\a-z])(?!(?:begin|end|align|cases)\b)[a-z]{2,}")
_BY_CONTRADICTION = re.compile(r"for (?:the sake of )?(?:a )?contradiction|to the contrary")


def is_supposed(slip: Slip, ledger: Ledger) -> bool:
    """Whether the words before the claim, or a question mark, take it out of the writer's mouth."""
    lower = ledger.source.lower
    before = lower[max(0, slip.start - 70) : slip.start]
    if (match := _SUPPOSED.search(before)) and not _closes_quotation(before, match.start()):
        return True
    if _ASKED.match(lower, slip.end):
        return True
    claim = "".join(lower[slip.start : min(slip.end, slip.start + 200)].split())
    return len(claim) > 4 and claim in ledger.compact_question


def is_rejected(slip: Slip, ledger: Ledger) -> bool:
    """Whether the first sentence of prose after the claim denies it."""
    lower = ledger.source.lower
    after = lower[slip.end : slip.end + REACH]
    prose = _PROSE.search(after)
    end = _SENTENCE_END.search(after, prose.start()) if prose else None
    if end and len(after[: end.end()].split()) < 4:  # Only the label of the result.
        end = _SENTENCE_END.search(after, end.end())
    sentence = after[: end.end()] if end else after
    sentence = _UNEQUAL_RESULT.sub("", sentence, count=1)
    return bool(_DENIED.search(sentence) or (slip.may_be_test and _DOUBTED.search(sentence)))


def _closes_quotation(before: str, position: int) -> bool:
    return before[position] == '"' and before[position - 1 : position].strip() not in ("", "(", ":")
