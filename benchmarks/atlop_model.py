"""ATLOP (Zhou et al. 2021) from a checkout of its code, and its inputs. It needs opt_einsum."""

import sys
from collections.abc import Mapping
from itertools import permutations
from typing import Any

from transformers import AutoConfig, AutoModel, AutoTokenizer

TRAINING_BATCH_SIZE, ENCODER_LEARNING_RATE = 4, 5e-5  # As in its scripts.
MAX_TOKENS = 1024


def load_atlop(checkout: str, checkpoint: str, n_relations: int) -> tuple[Any, Any, Any]:
    """Return the model, its tokenizer and its collate function."""
    sys.path.insert(0, checkout)
    from model import DocREModel
    from utils import collate_fn

    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    config = AutoConfig.from_pretrained(checkpoint, num_labels=n_relations + 1)
    encoder = AutoModel.from_pretrained(checkpoint, attn_implementation="eager")
    # ATLOP takes the last output for the attentions, and transformers now puts others after them.
    encoder.register_forward_hook(lambda _, __, out: (out.last_hidden_state, out.attentions))
    config.transformer_type = "bert"
    config.cls_token_id, config.sep_token_id = tokenizer.cls_token_id, tokenizer.sep_token_id
    return DocREModel(config, encoder.float(), num_labels=4), tokenizer, collate_fn


def build_features(
    passage: dict[str, Any],
    tokenizer: Any,
    n_relations: int,
    relations_by_pair: Mapping[tuple[Any, Any], set[int]],
) -> dict[str, Any]:
    """Build ATLOP's input features: a star on each side of a mention, and every entity pair.

    A mention is its start, end and entity. `relations_by_pair` has the positive labels.
    """
    marker_offsets = sorted(
        {offset for start, end, _ in passage["mentions"] for offset in (start, end)}
    )
    tokens, marker_index = [], {}
    for start, end in zip([0, *marker_offsets], [*marker_offsets, None], strict=True):
        tokens += tokenizer.tokenize(passage["text"][start:end])
        if end is not None:
            marker_index[end] = len(tokens)
            tokens.append("*")
    entity_spans: dict[Any, list[tuple[int, int]]] = {}
    for start, end, entity in passage["mentions"]:
        entity_spans.setdefault(entity, []).append((marker_index[start], marker_index[end]))
    pairs = list(permutations(entity_spans, 2))
    pair_labels = [relations_by_pair.get(pair, set()) for pair in pairs]
    ids = tokenizer.convert_tokens_to_ids(tokens[: MAX_TOKENS - 2])
    return {
        "input_ids": [tokenizer.cls_token_id, *ids, tokenizer.sep_token_id],
        "entity_pos": list(entity_spans.values()),
        "hts": list(permutations(range(len(entity_spans)), 2)),
        "labels": [
            [not labels, *(index in labels for index in range(n_relations))]
            for labels in pair_labels
        ],
        "pairs": pairs,
    }
