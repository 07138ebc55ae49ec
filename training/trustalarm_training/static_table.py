"""A static table of token embeddings, distilled from a sentence transformer."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from trustalarm.errors import ModelError
from trustalarm_training.sources.files import cache_folder

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_WIDTH = 64
_BATCH = 1024


class StaticTable(NamedTuple):
    tokenizer_json: str
    vectors: NDArray[np.float32]


def load_encoder(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(name, device="cpu").eval()
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load the encoder {name}: {error}") from None


def static_table(encoder_name: str = ENCODER) -> StaticTable:
    path = cache_folder() / "tables" / f"{hashlib.sha256(encoder_name.encode()).hexdigest()}.npz"
    if not path.is_file():
        table = _distil(load_encoder(encoder_name))
        path.parent.mkdir(parents=True, exist_ok=True)
        tokenizer = np.frombuffer(table.tokenizer_json.encode(), np.uint8)
        np.savez(path, tokenizer=tokenizer, vectors=table.vectors)
    with np.load(path) as saved:
        return StaticTable(saved["tokenizer"].tobytes().decode(), saved["vectors"])


def _distil(encoder: Any) -> StaticTable:
    """Embed each token as a sentence of its own, and keep the leading principal components."""
    tokenizer = encoder.tokenizer
    ids = torch.arange(len(tokenizer))
    opening, closing = (
        torch.full_like(ids, i) for i in (tokenizer.cls_token_id, tokenizer.sep_token_id)
    )
    with torch.no_grad():
        vectors = torch.cat([
            encoder[0].auto_model(input_ids=batch).last_hidden_state.mean(1)
            for batch in torch.split(torch.stack([opening, ids, closing], 1), _BATCH)
        ])  # fmt: skip
    vectors -= vectors.mean(0)
    vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:_WIDTH].T
    vectors = torch.nn.functional.normalize(vectors, dim=1)
    return StaticTable(tokenizer.backend_tokenizer.to_str(), vectors.numpy())
