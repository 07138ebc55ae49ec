"""Rewrites arithmetic in words as symbols. Each rewrite is padded, so that offsets stay."""

import re
from collections.abc import Callable

IS = "≗"
"""Stands for "is" or "gives", which assert equality less surely than an equals sign."""

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * index for index, word in enumerate(_TENS.split())
}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "tenth": 10}
_NUMBER_WORD = "|".join(sorted(_NUMBER_WORDS, key=len, reverse=True))
_SPELLED = re.compile(
    rf"\b(?:{_NUMBER_WORD})(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )"
    rf"(?:{_NUMBER_WORD}|hundred|thousand)\b){{0,9}}\b(?![ -](?:{'|'.join(_PARTS)}|of\b))",
    re.IGNORECASE,
)
_SPELLED_SUM = re.compile(
    r" (?:times|plus|minus|divided by|multiplied by|squared|cubed) "
    rf"(?:is |equals |(?=\d{{1,9}} (?:is|equals) ))?(?:\d{{1,9}} (?:is|equals) )?(?:{_NUMBER_WORD})\b"
    r"|(?<=[a-z]) (?:times|plus|minus|divided by|multiplied by) \d{1,9} (?:is|equals) "
)

# A number, perhaps with a currency sign, in bold or between LaTeX delimiters.
_OPEN, _CLOSE = r"(?:\\\( ?|\*\*)?(?:\\?\$)?", r"(?: ?\\\)|\$|\*\*)?"
_DIGITS = r"-?\d{1,30}+(?:,\d{3}){0,9}+(?:\.\d{1,30}+)?+(?:/\d{1,9}+)?+%?+"
_N = rf"{_OPEN}({_DIGITS}){_CLOSE}"
_ITEM = rf"{_OPEN}{_DIGITS}{_CLOSE}"
_LIST = rf"((?:{_ITEM}, ){{0,40}}{_ITEM},? and {_ITEM}|(?:{_ITEM}, ){{1,40}}{_ITEM})"
_GIVES = r"(?:,? (?:which )?(?:gives|yields|leaves|results in)(?: us)?|,? (?:we|I|you|to) get| is| equals| =)"
_VALUE_AHEAD = r"(?= {1,40}+(?:\\\( ?|\*\*)?(?:\\?[$€£])?(?:[-(√]?\d|\\(?:d?frac|sqrt|boxed)))"
_AFTER_VALUE = r"(?<=[\d)}%!²³$* ])"


def _items(listed: str) -> list[str]:
    return re.findall(_DIGITS, listed)


def _total(match: re.Match[str]) -> str:
    items = _items(match[2])
    name = match[1].lower()
    if name in ("sum", "total", "adding", "product"):
        return f";{('*' if name == 'product' else '+').join(items)} ="
    if name in ("average", "mean"):
        return f";({'+'.join(items)})/{len(items)} ="
    return f";{'lcm' if name[0] == 'l' else 'gcd'}({', '.join(items)}) ="


def _part(match: re.Match[str]) -> str:
    count = _NUMBER_WORDS.get((match[1] or "").lower(), 1)
    return f"{count}/{_PARTS[match[2].lower()]} *"


def _comparison(match: re.Match[str]) -> str:
    return " >" if match[1] in ("greater", "larger", "bigger", "more", "higher") else " <"


_Rewrite = str | Callable[[re.Match[str]], str]
_TOTALS = (
    r"sum|product|average|mean|gcd|gcf|hcf|lcm|(?:greatest|highest) common (?:divisor|factor)"
    r"|l(?:east|owest) common multiple"
)
# Each rule is tried only where its key occurs, `lead` characters before it at most.
_RULES: list[tuple[tuple[str, ...], str, _Rewrite]] = [
    (
        ("sum of", "product of", "average of", "mean of", "common ", "gcd of", "lcm of", "cf of"),
        rf"(?<!of )\b(?:[Tt]he )?(?<!of the )(?<!ic )((?i:{_TOTALS}))(?: \([A-Za-z]{{3}}\))? of "
        rf"{_LIST}(?: is| equals| =)(?= )",
        _total,
    ),
    (("adding ",), rf"\b([Aa]dding) {_LIST}(?: together)?{_GIVES}{_VALUE_AHEAD}", _total),
    (("adding ",), rf"\b[Aa]dding {_N} to {_N}{_GIVES}{_VALUE_AHEAD}", r";\2+\1 ="),
    (("subtract",), rf"\b[Ss]ubtract(?:ing)? {_N} from {_N}{_GIVES}{_VALUE_AHEAD}", r";\2-(\1) ="),
    (("multiply",), rf"\b[Mm]ultiply(?:ing)? {_N} by {_N}{_GIVES}{_VALUE_AHEAD}", r";\1*\2 ="),
    (("divid",), rf"\b[Dd]ivid(?:e|ing) {_N} by {_N}{_GIVES}{_VALUE_AHEAD}", r";\1÷(\2) ="),
    (
        ("difference between",),
        rf"\b(?:[Tt]he )?difference between {_N} and {_N} is{_VALUE_AHEAD}",
        r";|\1-(\2)| =",
    ),
    (
        ("remainder ",),
        rf"\b[Tt]he remainder (?:when|of) {_N} (?:is )?divided by {_N} is",
        r";\1 mod \2 =",
    ),
    (
        ("there are ",),
        rf"\b[Tt]here are {_N} ([a-z]{{2,12}}) in (?:an?|one|({_DIGITS})) ([a-z]{{2,12}})(?=[.,]| and| so)",
        lambda match: f";{match[3] or 1} {match[4]} {IS} {match[1]} {match[2]}",
    ),
    (
        ("ation of ",),
        rf"\b(?:[Tt]he )?(?:[Pp]rime )?factori[sz]ation of {_N} is:?(?=\s{{1,9}}(?:\\[(\[]|\$\$?)?\s{{0,9}}\d{{1,9}} ?(?:[*×^·]|\\cdot|\\times))",
        r";\1 =",
    ),
    (("square root of",), rf"\b(?:[Tt]he )?[Ss]quare root of {_N}", r"√(\1)"),
    (("cube root of",), rf"\b(?:[Tt]he )?[Cc]ube root of {_N}", r"∛(\1)"),
    (("square of",), rf"\b[Tt]he square of {_N}", r"(\1)^2"),
    (("twice ", "double "), r"\b(?:[Tt]wice|[Dd]ouble)(?= \$?\d)", "2 *"),
    (
        tuple(f"{part}{plural} of " for part in _PARTS for plural in ("", "s")),
        rf"(?i:\b(?:(?:an?|(one|two|three|four|five))[ -])?({'|'.join(_PARTS)})s? of)(?= \$?\d)",
        _part,
    ),
    ((" squared",), r"(?<=[\d)]) squared", "^2"),
    ((" cubed",), r"(?<=[\d)]) cubed", "^3"),
    ((" factorial",), r"(?<=\d) factorial", "!"),
    (
        (" power",),
        r"(?<=\d) (?:raised )?to the (?:power (?:of )?(\d{1,9})|(\d{1,9})\w\w power)",
        r"^\1\2",
    ),
    ((" choose ",), r"\b(\d{1,9}) choose (\d{1,9})", r"C(\1,\2)"),
    (
        ("er than ", "less than ", "more than "),
        rf"{_AFTER_VALUE} is (greater|larger|bigger|more|higher|less|smaller|lower) than{_VALUE_AHEAD}",
        _comparison,
    ),
]
_COMPILED = [(keys, re.compile(pattern), rewrite) for keys, pattern, rewrite in _RULES]
_KEYS = [(key, index) for index, (keys, _, _) in enumerate(_RULES) for key in keys]

_ABOUT = r"(?:about|approximately|roughly|around|nearly|almost)"
_EQUALS = re.compile(
    rf" (?:(is equal to|equals?|is the same as|is equivalent to)|is|gives|makes|comes to|yields"
    rf"|simplifies to|evaluates to|(=))(?: us)?( {_ABOUT}(?: equal to)?)?{_VALUE_AHEAD}"
)
_OPERAND_BEFORE = re.compile(r"[\d)}%!²³$*](?:(, which)|(?: {1,40}[a-z/]{1,12}){0,2}) {0,40}\Z")


def in_symbols(text: str, lower: str) -> str:
    """`text` with phrases such as "the sum of 3 and 4 is" replaced. `lower` is its lower case."""
    if any(word in lower for word in (" times ", " plus ", " minus ", "ed by ", "red ", "bed ")):
        text = _with_digits(text, lower)
    for index in sorted({index for key, index in _KEYS if key in lower}):
        _, pattern, rewrite = _COMPILED[index]
        text = _rewritten(text, pattern, rewrite)
    return _EQUALS.sub(_relation, text)


def _rewritten(text: str, pattern: re.Pattern[str], rewrite: _Rewrite) -> str:
    def padded(match: re.Match[str]) -> str:
        symbols = match.expand(rewrite) if isinstance(rewrite, str) else rewrite(match)
        return symbols.ljust(len(match[0])) if len(symbols) <= len(match[0]) else match[0]

    return pattern.sub(padded, text)


def _relation(match: re.Match[str]) -> str:
    start = match.start()
    if match[2]:
        return " ≈".ljust(len(match[0])) if match[3] else match[0]
    if not _OPERAND_BEFORE.search(match.string, max(0, start - 45), start):
        return match[0]
    return (" " + ("≅" if match[3] else IS)).ljust(len(match[0]))


def _with_digits(text: str, lower: str) -> str:
    return _rewritten(text, _SPELLED, _spelled_value) if _SPELLED_SUM.search(lower) else text


def _spelled_value(match: re.Match[str]) -> str:
    total = group = 0
    for word in re.findall(r"[a-z]+", match[0].lower()):
        if word == "thousand":
            total, group = total + group * 1000, 0
        elif word == "hundred":
            group *= 100
        elif word != "and":
            value = _NUMBER_WORDS.get(word, 0)
            if group % (10 if value < 10 else 100):  # "five six" is two numbers.
                return match[0]
            group += value
    return str(total + group).rjust(len(match[0]))
