"""The tagger: a shallow encoder that classifies each word as inside a name, and by type."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import batched, chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from factmill.models import device as devices
from factmill.models.batching import get_token_budget, group_indexes
from factmill.models.extractor.encoder import TYPE_EMBEDDING_SCALE, Encoder
from factmill.models.extractor.files import load_network, save_network
from factmill.models.extractor.scoring import GPU_PASSES_PER_BATCH, open_batch_mapper
from factmill.models.extractor.tokens import Tokenizer
from factmill.models.reuse import mark_reusable
from factmill.models.stored import translate_load_errors
from factmill.models.tagger.chunks import IN_WORD, N_SHAPES, PUNCTUATION, Chunk, split_chunks

WEIGHTS_FILE, CONFIG_FILE = "tagger.safetensors", "tagger.json"
CHUNK_TOKENS = 128  # Local context is enough to detect a name.
HEAD_SIZE = 128
INSIDE, BEGINS, FIRST_TYPE = range(3)  # The outputs for a token.
MAX_WORDS = 14
MIN_INSIDE = 0.3  # A word that is less likely than this to be in a name ends one.


class TaggedSpan(NamedTuple):
    start: int
    end: int
    type: str  # Empty for none.
    confidence: float


@dataclass
class TaggerConfig:
    """The tagger's stored parameters, other than its weights."""

    types: list[str]
    common_types: list[str]  # Those whose names are mostly written in lower case.
    slope: float = 1.0  # The Platt scaling of a span's logit.
    intercept: float = 0.0
    passed_over: float = 1.0  # The odds ratio for an unlabelled name of the training corpus.

    def save_to_directory(self, directory: Path) -> None:
        (directory / CONFIG_FILE).write_text(json.dumps(asdict(self)), "utf-8")


class Tagger(nn.Module):
    def __init__(self, transformer: Any, tokenizer: Any, config: TaggerConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(transformer, N_SHAPES)
        self.tokenizer = Tokenizer(tokenizer, min(CHUNK_TOKENS, self.encoder.positions))
        self.shapes = nn.Embedding(N_SHAPES + 1, embedding_dim=32, padding_idx=0)
        input_size = transformer.config.hidden_size + self.shapes.embedding_dim
        self.near = nn.Conv1d(input_size, HEAD_SIZE, 3, padding=1)
        self.wider = nn.Conv1d(HEAD_SIZE, HEAD_SIZE, 5, padding=2)
        self.output = nn.Linear(HEAD_SIZE, FIRST_TYPE + len(config.types))

    @property
    def device(self) -> torch.device:
        return self.output.weight.device

    def forward(self, chunks: Sequence[Chunk], fixed_width: int = 0) -> Tensor:
        """Return the logits of the chunks' concatenated tokens: [tokens, outputs]. With
        `fixed_width`, a chunk's logits are invariant to the other chunks in 16 bits too."""
        token_ids, shapes, attention_mask, text_indexes = self._collate_chunks(chunks, fixed_width)
        type_embeddings = TYPE_EMBEDDING_SCALE * self.encoder.types(shapes)
        states = self.encoder.encode_chunks(
            token_ids, type_embeddings, attention_mask, fixed_shape=fixed_width > 0
        )
        is_text = shapes > 0
        inputs = torch.cat([states, self.shapes(shapes)], -1) * is_text[..., None]
        hidden = nn.functional.gelu(_apply_convolution(self.near, inputs)) * is_text[..., None]
        hidden = hidden + nn.functional.gelu(_apply_convolution(self.wider, hidden))
        logits: Tensor = self.output(hidden.flatten(0, 1).index_select(0, text_indexes))
        return logits

    def predict_spans(self, texts: Sequence[str]) -> list[list[TaggedSpan]]:
        """Return each text's spans, which are invariant to the other `texts`."""
        chunks_by_text = [split_chunks(self.tokenizer, text) for text in texts]
        logits = iter(self._compute_logits(list(chain.from_iterable(chunks_by_text))))
        return [
            list(self._decode_spans(text_chunks, list(islice(logits, len(text_chunks)))))
            for text_chunks in chunks_by_text
        ]

    def store_int8_copy(self, directory: Path, sample: Sequence[str]) -> None:
        """The copy is not kept if it changes the probabilities of the texts in `sample`."""
        self.cpu()
        chunks = [chunk for text in sample for chunk in split_chunks(self.tokenizer, text)]

        def compute_probabilities() -> Tensor:
            logits = np.concatenate(self._compute_logits(chunks))
            return torch.from_numpy(logits[:, INSIDE]).sigmoid()

        self.encoder.store_int8_copy(directory, compute_probabilities)

    def _compute_logits(self, chunks: list[Chunk]) -> list[NDArray[np.float32]]:
        """A CPU runs each chunk alone and unpadded. A GPU runs batches of fixed shapes."""
        if self.device.type != "cpu":
            return self._compute_batched_logits(chunks)
        run = torch.inference_mode()(self.forward)
        with open_batch_mapper(self.encoder) as map_batches:
            return list(map_batches(lambda chunk: run([chunk]).numpy(), chunks))

    @torch.inference_mode()
    def _compute_batched_logits(self, chunks: list[Chunk]) -> list[NDArray[np.float32]]:
        tokenizer, device = self.tokenizer, self.device
        special_count = len(tokenizer.opening) + len(tokenizer.closing)
        lengths = np.array([len(chunk.token_ids) for chunk in chunks])
        widths = (tokenizer.choose_width(int(n) + special_count, device) for n in lengths)
        logits: dict[int, NDArray[np.float32]] = {}
        for width, group in group_indexes(widths).items():
            for indexes in batched(group, GPU_PASSES_PER_BATCH * get_token_budget(device) // width):
                rows = self([chunks[index] for index in indexes], width).cpu().numpy()
                by_chunk = np.split(rows, lengths[list(indexes)].cumsum()[:-1])
                logits.update(zip(indexes, by_chunk, strict=True))
        return [logits[index] for index in range(len(chunks))]

    def _decode_spans(
        self, chunks: list[Chunk], chunk_logits: list[NDArray[np.float32]]
    ) -> Iterator[TaggedSpan]:
        if not chunks:
            return
        tokens = Chunk(*map(np.concatenate, zip(*chunks, strict=True)))
        logits = np.concatenate(chunk_logits)
        firsts = np.flatnonzero(tokens.boundaries != IN_WORD)
        words = np.add.reduceat(logits, firsts) / np.diff(firsts, append=len(logits))[:, None]
        inside = np.append(_compute_sigmoid(words[:, INSIDE]), 0)
        begins = np.append(_compute_sigmoid(logits[firsts, BEGINS]), 1)
        is_inside = inside > MIN_INSIDE
        joins = is_inside & np.roll(is_inside, 1) & (begins < 0.5)
        # The probability that a word and the one before it are in one name, if either is in any.
        continuation = np.minimum(inside, np.roll(inside, 1)) * (1 - begins)
        for first in np.flatnonzero(is_inside & ~joins):
            stop = first + 1
            while joins[stop]:
                stop += 1
            if stop - first > MAX_WORDS or (tokens.cases[firsts[first:stop]] == PUNCTUATION).all():
                continue
            p_delimited = (1 - continuation[first]) * (1 - continuation[stop])
            p_one_span = p_delimited * (1 - begins[first + 1 : stop]).prod()
            probability = np.clip(inside[first:stop].min() * p_one_span, 1e-6, 1 - 1e-6)
            logit = np.log(probability / (1 - probability))
            yield TaggedSpan(
                int(tokens.starts[firsts[first]]),
                int(tokens.ends[firsts[stop - 1]]),
                self.config.types[words[first:stop, FIRST_TYPE:].sum(0).argmax()],
                float(_compute_sigmoid(self.config.slope * logit + self.config.intercept)),
            )

    def _collate_chunks(self, chunks: Sequence[Chunk], width: int) -> list[Tensor]:
        """Return the token ids, the shapes, the attention mask and the text's flat indexes."""
        opening, closing = self.tokenizer.opening, self.tokenizer.closing
        rows = [np.concatenate([opening, chunk.token_ids, closing]) for chunk in chunks]
        lengths = np.array(list(map(len, rows)))[:, None]
        positions = np.arange(max(width, int(lengths.max())))
        attention_mask = positions < lengths
        is_text = (positions >= len(opening)) & (positions < lengths - len(closing))
        token_ids, shapes = np.zeros((2, *attention_mask.shape), np.int64)
        token_ids[attention_mask] = np.concatenate(rows)
        shapes[is_text] = np.concatenate([chunk.shapes + 1 for chunk in chunks])
        arrays = (token_ids, shapes, attention_mask, np.flatnonzero(is_text))
        return [devices.copy_to_device(torch.from_numpy(array), self.device) for array in arrays]

    def save_to_directory(self, directory: Path) -> None:
        save_network(self, directory / WEIGHTS_FILE)
        self.config.save_to_directory(directory)

    @classmethod
    @mark_reusable
    def from_directory(cls, directory: Path, device: torch.device) -> Self:
        with translate_load_errors(directory / CONFIG_FILE):
            config = TaggerConfig(**json.loads((directory / CONFIG_FILE).read_bytes()))
        build = partial(cls, config=config)
        return load_network(build, directory / WEIGHTS_FILE, int8=device.type == "cpu").to(device)


def _apply_convolution(layer: nn.Conv1d, rows: Tensor) -> Tensor:
    """Convolve [chunks, tokens, channels]. Calling `layer` would compile a kernel per length."""
    width = layer.kernel_size[0]
    windows = nn.functional.pad(rows, (0, 0, width // 2, width // 2)).unfold(1, width, 1)
    return nn.functional.linear(windows.flatten(2), layer.weight.flatten(1), layer.bias)


def _compute_sigmoid(logit: Any) -> Any:
    return 1 / (1 + np.exp(-np.clip(logit, -30, 30).astype(np.float64)))
