"""Where sentences and lines end, in text that holds formulas and code."""

import re
from collections.abc import Iterator

# An opener whose closer is further off than this was never closed.
MAX_CODE_LENGTH = 20_000
MAX_FORMULA_LENGTH = 4_000
_MAX_INLINE_LENGTH = 400

# Skips all that cannot end a sentence, in one call, up to the next mark that needs a decision.
_MARK = re.compile(
    r"(?:[^\n\r.?!。！？$`\\]++"
    r"|\.(?=[^\W_])"
    r"|\\\((?:[^\n.?!\\]++|\.\d|\\[^()\n])*+\\\)"
    r"|\\(?![\[(]|begin)[\\$]?"
    r"|\$(?:[^\n.?!$]++|\.\d)++(?<!\\)\$(?! ?\d)"
    r"|\$(?=\d[^\n$]*+(?:\n|\Z|\$\d))"
    r")*+"
    r"(?:(?P<line>[\n\r])\s*+"
    r"|(?P<plain>(?:(?<=[a-z]{5})|(?<=[\d)$%]))\.)(?= ++[A-Z]|\n)"
    r"|(?P<stop>[.?!。！？][.?!]*+[\"'”’)\]*_]{0,4}+)"
    r"|(?P<opener>\$\$?|`++|\\[\[(]|\\begin(?:\{(?!enum|item|document|proof)[A-Za-z*]{1,20}\})?))"
)
_CODE = re.compile(
    r"```(?!json|xml|te?xt|plain|markdown|md)[a-z][\w+#]{0,15}\r?\n(?:[^`]++|`(?!``))*+```(?![a-z])"
)
_CLOSERS = {"$$": "$$", "\\[": "\\]", "\\(": "\\)", "$": "$", "`": "`"}
_NEXT_WORD = re.compile(r"[^\S\n\r]++([^\W\d_]{1,20}|\S)")
_LAST_WORD = re.compile(r"(?<![\w.'’])[A-Za-z][A-Za-z.]*\Z")
_AMOUNT = re.compile(r" ?\d")
_PROSE_BREAK = re.compile(r"[.?!] +(?:[A-Z][a-z]+,?|[AI]) ")
_TITLES = frozenset(
    "Mr Mrs Ms Mx Dr Prof St Mt Sen Gen Capt Lt Col Rev vs v.s e.g i.e E.g I.e cf viz".split()  # noqa: SIM905
)
# These also end sentences, so they hold one together only before a small letter or a digit.
_ABBREVIATIONS = frozenset(
    "etc approx no eq eqn fig vol pp ca inc ltd co corp jr sr bros dept ave oz lb lbs ft in sq cu "  # noqa: SIM905
    "mi yd gal tsp tbsp hr hrs min mins sec yr yrs rs jan feb mar apr aug sep sept oct nov dec "
    "resp al".split()
)
_BEFORE_NUMBERS = frozenset(
    "approx no eq eqn fig vol pp ca rs jan feb mar apr aug sep sept oct nov dec".split()  # noqa: SIM905
)
_SENTENCE_STARTERS = frozenset(
    "The This That These Those There Then Thus Therefore So Hence Now Next First Second Finally "  # noqa: SIM905
    "It Its He She We They You If In On At As For From To By With But And Or Since Because Given "
    "Let Wait However Also When What Which Where How Each All Both After Using Step Option Is "
    "Similarly Alternatively Hmm Maybe Okay Yes No Note Here Answer Substituting An Our".split()
)


def mask_code(text: str) -> str:
    """Blank out programs, whose tags, labels and dicts are not the reply's own. No offset moves."""
    return _CODE.sub(lambda code: " " * len(code[0]), text) if "```" in text else text


def sentence_spans(text: str, start: int, partial: bool) -> Iterator[tuple[int, int, bool]]:
    """Each sentence's start and end, and whether it opens a line.

    With `partial`, the closer of a formula may be yet to come.
    """
    blocks = _Blocks(text, partial)
    position = start
    opens_line = not text[:start].rpartition("\n")[2].strip()
    while mark := _MARK.match(text, position):
        kind = mark.lastgroup
        end = position = mark.end()
        if kind == "line":
            end = mark.start("line")
        elif kind == "opener":
            closed = blocks.end_of(mark["opener"], position)
            end = position = closed or position
            if closed is None or not _formula_ends_sentence(text, end):
                continue
        elif kind == "stop" and not _ends_sentence(text, mark.start("stop"), end):
            continue
        if end > start:
            yield start, end, opens_line
        start, opens_line = position, kind == "line"
    if start < len(text):
        yield start, len(text), opens_line


class _Blocks:
    """Finds the ends of formulas and code. No stretch of text is searched twice for one mark."""

    def __init__(self, text: str, partial: bool) -> None:
        self._text = text
        self._partial = partial
        self._found: dict[str, int] = {}

    def end_of(self, opener: str, inside: int) -> int | None:
        if opener.startswith("```"):
            return self._code_end(inside)
        if opener.startswith("\\begin{"):
            return self._environment_end(opener.replace("begin", "end", 1), inside)
        closer = _CLOSERS.get(opener)
        if closer is None:
            return None
        at = self._next(closer, inside)
        if len(opener) == 1:
            return self._inline_end(opener, inside, at)
        if opener != closer and self._next(opener, inside) < at and self._reopens(opener, inside):
            return None
        if opener == "$$" and _PROSE_BREAK.search(self._text, inside, min(at, inside + 200)):
            return None
        return self._within(MAX_FORMULA_LENGTH, inside, at, closer)

    def _next(self, mark: str, position: int) -> int:
        """The next place of a mark, or the text's length."""
        at = self._found.get(mark, -1)
        if at < position:
            at = self._text.find(mark, position)
            at = self._found[mark] = len(self._text) if at < 0 else at
        return at

    def _within(self, limit: int, inside: int, at: int, closer: str) -> int | None:
        if at - inside > limit:
            return None
        if at == len(self._text):
            return at if self._partial else None
        return at + len(closer)

    def _reopens(self, opener: str, inside: int) -> bool:
        # `\\[2pt]` is a line break inside a formula.
        return self._text[self._next(opener, inside) - 1] != "\\"

    def _code_end(self, inside: int) -> int | None:
        at = self._next("```", inside)
        if self._text[at + 3 : at + 4].isalpha() and self._next("\n", inside) < at:
            return None
        return self._within(MAX_CODE_LENGTH, inside, at, "```")

    def _environment_end(self, closer: str, inside: int) -> int | None:
        # The model chooses the name, so only the search for any end is worth remembering.
        at = self._next("\\end{", inside)
        if at < len(self._text) and at - inside <= MAX_FORMULA_LENGTH:
            own = self._text.find(closer, at, inside + MAX_FORMULA_LENGTH)
            at = own if own >= 0 else len(self._text)
        return self._within(MAX_FORMULA_LENGTH, inside, at, closer)

    def _inline_end(self, mark: str, inside: int, at: int) -> int | None:
        text = self._text
        if self._next("\n", inside) < at or at - inside > _MAX_INLINE_LENGTH:
            return None
        if mark == "$":
            if text[at - 1] == "\\" or text.startswith((".", ","), inside):
                return None
            if _AMOUNT.match(text, inside) and (at == len(text) or _AMOUNT.match(text, at + 1)):
                return None
        if _PROSE_BREAK.search(text, inside, at) and text.find("\\text", inside, at) < 0:
            return None
        return self._within(_MAX_INLINE_LENGTH, inside, at, mark)


def _formula_ends_sentence(text: str, end: int) -> bool:
    """True for `$x = 5.$ Then`, where the full stop is inside the formula."""
    if not text[max(end - 4, 0) : end].rstrip("$\\)] ").endswith("."):
        return False
    following = _NEXT_WORD.match(text, end)
    return following is not None and following[1][0].isupper()


def _ends_sentence(text: str, at: int, end: int) -> bool:
    if text[at] in "。！？":
        return True
    following = _NEXT_WORD.match(text, end)
    if following is None:
        return False
    word = following[1]
    capital = word[0].isupper()
    if word in "=+×÷/,;:)<>≈":
        return False
    if text[at] == "!":
        # After a digit, a bracket or a lone letter it is a factorial.
        return text[max(at - 2, 0) : at].isalpha() or word in _SENTENCE_STARTERS
    if text[at] == "?":
        return not word[0].islower() or (end == at + 1 and text[at - 1 : at].isalnum())
    if text.startswith("..", at) or text[at - 1 : at] == " ":
        return capital
    last = _LAST_WORD.search(text, max(at - 7, 0), at)
    return last is None or _ends_after_word(last[0], word, capital)


def _ends_after_word(last: str, following: str, capital: bool) -> bool:
    if last in _TITLES:
        return False
    if "." in last or (len(last) == 1 and last.isupper()):
        # Initials, "U.S." and "p.m." run on, but "so the answer is B. Then" does not.
        return following in _SENTENCE_STARTERS or (capital and last.islower())
    if not capital and last.lower() in _ABBREVIATIONS:
        return following.isdigit() and last.lower() not in _BEFORE_NUMBERS
    return True
