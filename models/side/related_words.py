"""The nearest neighbours of words, by an encoder's input embeddings."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from factmill.models.extractor.pretrained import load_pretrained_encoder

WORD = re.compile(r"[a-z]{3,}")


class WordNeighbours:
    """The words are those of the tokenizer's vocabulary, so they do not depend on a corpus."""

    def __init__(self, checkpoint: str) -> None:
        transformer, self.tokenizer = load_pretrained_encoder(checkpoint, n_layers=1)
        self.embeddings: Tensor = transformer.get_input_embeddings().weight.detach()
        tokens = self.tokenizer.backend_tokenizer.decode_batch(
            [[index] for index in range(len(self.tokenizer))]
        )
        self.words = sorted(set(filter(WORD.fullmatch, map(str.strip, tokens))))
        vectors = self._embed_words(self.words)
        self.centre = vectors.mean(0)
        self.vectors = normalize(vectors - self.centre)

    def find_nearest(self, query: Sequence[str], count: int) -> dict[str, float]:
        """Return the `count` words nearest to the mean of `query`, with their cosines."""
        if not (query and self.words):
            return {}
        mean = normalize(self._embed_words(query) - self.centre).mean(0)
        cosines, indexes = (self.vectors @ normalize(mean, dim=0)).topk(min(count, len(self.words)))
        return dict(zip((self.words[index] for index in indexes), cosines.tolist(), strict=True))

    def _embed_words(self, words: Sequence[str]) -> Tensor:
        """Return the mean of each word's token embeddings."""
        encodings = self.tokenizer.backend_tokenizer.encode_batch_fast(
            [f" {word}" for word in words], add_special_tokens=False
        )
        lengths = torch.tensor([len(encoding) for encoding in encodings], dtype=torch.long)
        token_ids = torch.tensor([index for e in encodings for index in e.ids], dtype=torch.long)
        return embedding_bag(token_ids, self.embeddings, lengths.cumsum(0) - lengths)
