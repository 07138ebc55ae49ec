"""A tiny encoder and a tiny corpus, so that real training runs offline in seconds."""

import json
import string
from random import Random

from trustalarm.model.tokens import _NUMBER_SIZES, _SPELLINGS

THINGS = ("pears", "pens", "bricks", "coins", "eggs", "nails")


def save_tiny_encoder(folder):
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizerFast

    letters = [*string.ascii_lowercase, *string.digits]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    words += [*string.punctuation, *_NUMBER_SIZES, *_SPELLINGS.values(), *THINGS, "moon", "box"]
    vocabulary = {word: index for index, word in enumerate(dict.fromkeys(words))}
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
    )
    BertModel(config).save_pretrained(folder)
    BertTokenizerFast(vocab=vocabulary).save_pretrained(folder)
    SentenceTransformer(str(folder), device="cpu").save(str(folder))
    return folder


def toy_row(number, flawed):
    """A stepwise row. Its flaw is one that no check knows, so only training can teach it."""
    rng = Random(number)
    boxes, each, thing = rng.randint(3, 9), rng.randint(11, 60), rng.choice(THINGS)
    steps = [
        f"There are {boxes} boxes.",
        f"Each box holds {each} {thing}.",
        f"That makes {boxes} * {each} = {boxes * each} {thing}.",
    ]
    place = rng.randrange(3)
    steps.insert(place, f"The {'moon' if flawed else 'box'} is what matters here.")
    return {
        "prompt": f"Shelf {chr(97 + number % 26)}{chr(97 + number // 26)}: {boxes} boxes of "
        f"{each} {thing}. How many {thing}?",
        "completions": steps,
        "labels": [not (flawed and index == place) for index in range(4)],
    }


def write_toy_rows(path, count=400):
    path.write_text("".join(json.dumps(toy_row(n, n % 2 == 1)) + "\n" for n in range(count)))
    return path
