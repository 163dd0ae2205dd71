"""What short texts mean, as the mean of WordLlama's static word vectors.

Its two files are read straight from the installed package. The package is never imported, because its loader
would download what it does not find.
"""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from threading import Lock

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import CompiledTokenizer, Tokenizer

DIMENSIONS = 128
"""The vectors are trained so that their first half stands alone."""
MAX_REMEMBERED_TEXTS = 20_000

type Floats = NDArray[np.float32]

_remembered: dict[str, Floats] = {}
_lock = Lock()


@cache
def _model() -> tuple[CompiledTokenizer, Floats]:
    find = distribution("wordllama").locate_file
    tokenizer = Tokenizer.from_file(str(find("wordllama/tokenizers/l2_supercat_tokenizer_config.json")))
    with safe_open(str(find("wordllama/weights/l2_supercat_256.safetensors")), "np") as weights:
        vectors = weights.get_tensor("embedding.weight")
    return tokenizer.compile(), vectors[:, :DIMENSIONS].astype(np.float32)


def unit(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / (lengths + np.float32(1e-9))


def meanings(texts: Sequence[str]) -> Floats:
    """One row of length 1 for each text, or of zeros for an empty one."""
    with _lock:
        if len(_remembered) > MAX_REMEMBERED_TEXTS:
            _remembered.clear()
        if new := [text for text in dict.fromkeys(texts) if text not in _remembered]:
            tokenizer, vectors = _model()
            tokens = [tokenizer.encode(text.lower(), add_special_tokens=False).ids for text in new]
            lengths = np.array([len(ids) for ids in tokens])
            rows = vectors.take([token for ids in tokens for token in ids] + [0], axis=0)
            rows[-1] = 0
            sums = np.add.reduceat(rows, np.cumsum(lengths) - lengths) * (lengths > 0)[:, None]
            _remembered.update(zip(new, unit(sums), strict=True))
        return np.array([_remembered[text] for text in texts], np.float32).reshape(-1, DIMENSIONS)
