"""Text to token ids, and token ids to one static embedding for each text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

# Markdown and LaTeX layout are left out, so that style does not move the risk.
_PIECE = re.compile(
    r"[\s\\{}()\[\]$#`&_.,:;'\"’]*+"
    r"([a-z]{1,40}+(?![^\0-\x7f])"  # Most words, found sooner than by the next branch.
    r"|[^\W\d_]{1,40}|\d{1,40}|\*\*|<<|>>|.?)"
)
_LAYOUT = ("", "**", "<<", ">>", "text", "textbf", "mathrm", "quad", "boxed", "displaystyle")
_SPELLINGS = {
    "×": "*", "·": "*", "cdot": "*", "÷": "/", "div": "/", "frac": "/", "dfrac": "/", "−": "-",
    "≈": "approximately", "approx": "approximately", "sqrt": "root", "√": "root",
}  # fmt: skip
# A number stands for its size alone: its digits would only let the model memorise questions.
_NUMBER_SIZES = ("5", "50", "500", "5000", "million")


class Tokens(NamedTuple):
    ids: NDArray[np.int32]
    lengths: NDArray[np.int64]
    """How many of `ids` belong to each text: at least one, the text's opening mark."""


def open_tokenizer(tokenizer_json: str) -> Any:
    """The library's tokenizer, with no padding and no truncation."""
    tokenizer: Any = Tokenizer.from_str(tokenizer_json)
    if hasattr(tokenizer, "compile"):  # From tokenizers 1.0, only a compiled one encodes.
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


class StepTokenizer:
    """WordPiece over whole texts of any length.

    Most words are in the vocabulary, and looking them up is several times faster than the
    library's pipeline. The rest go to the library one at a time, which uses no thread pool.
    """

    def __init__(self, tokenizer_json: str) -> None:
        self._tokenizer = open_tokenizer(tokenizer_json)
        self._id_of = id_of = self._tokenizer.token_to_id
        self._opening = id_of("[CLS]")
        self._number_sizes = [(id_of(word),) for word in _NUMBER_SIZES]
        self._respelt: dict[str, Sequence[int]] = {
            **{word: (id_of(same),) for word, same in _SPELLINGS.items()},
            **dict.fromkeys(_LAYOUT, ()),
        }

    def tokenize(self, lower_case_texts: Iterable[str]) -> Tokens:
        ids: list[int] = []
        lengths = []
        # A chain repeats its words, so each is looked up once.
        seen = self._respelt.copy()
        for text in lower_case_texts:
            start = len(ids)
            ids.append(self._opening)
            for piece in _PIECE.findall(text):
                if piece not in seen:
                    seen[piece] = self._look_up(piece)
                ids += seen[piece]
            lengths.append(len(ids) - start)
        return Tokens(np.array(ids, np.int32), np.array(lengths, np.int64))

    def _look_up(self, piece: str) -> Sequence[int]:
        if piece.isdigit():
            return self._number_sizes[min(len(piece), len(_NUMBER_SIZES)) - 1]
        if not piece.isascii():
            piece = piece.encode(errors="ignore").decode()
        if (token := self._id_of(piece)) is not None:
            return (token,)
        ids: list[int] = self._tokenizer.encode(piece, add_special_tokens=False).ids
        return ids


def mean_pool(table: NDArray[np.int8], tokens: Tokens) -> NDArray[np.float32]:
    """The mean of each text's rows of the table, in the table's own integer scale."""
    starts = tokens.lengths.cumsum() - tokens.lengths
    sums = np.add.reduceat(table.take(tokens.ids, axis=0), starts, dtype=np.int32)
    return np.divide(sums, tokens.lengths[:, None], dtype=np.float32)
