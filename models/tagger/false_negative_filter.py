"""Detecting false negatives: frequent unlabelled words that are probably names.

A tagger that is trained on them memorises them as negatives, and misses the commonest NIL entities.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from factmill.models import device as devices
from factmill.models.tagger.chunks import CASES, WORD, classify_case
from factmill.models.tagger.plan import AnnotatedText
from factmill.models.tagger.tagger import Tagger

MIN_COUNT = 3  # A rarer word is not memorised.
MIN_PROBABILITY = 0.2  # That a word is a name.
TOP_WORD_RATIO = 0.25  # The top words that are assumed to be names, per labelled word.
MIN_LIFT = 1.5  # Of the top words' label rate. Below it, the features are uninformative.
FOLDS = 4  # Each word gets an out-of-fold prediction.
CASE_SCALE = 5  # The weight of the case features, relative to one embedding dimension.
BATCH_WORDS = 512


def find_probable_names(tagger: Tagger, texts: Sequence[AnnotatedText]) -> set[str]:
    """Return the probable false negatives in `texts`, by the untrained `tagger`'s embeddings."""
    counts, in_names = _count_words(texts)
    words = sorted(counts)
    is_labelled = np.array([2 * in_names[word] > counts[word] for word in words])
    is_frequent = np.array([counts[word] >= MIN_COUNT for word in words])
    top_count = int(TOP_WORD_RATIO * (is_labelled & is_frequent).sum())
    if (~is_labelled).sum() < FOLDS or not top_count:
        return set()
    probabilities = cross_val_predict(
        LogisticRegression(alpha=100, max_iter=500),
        _compute_word_features(tagger, words),
        is_labelled,
        cv=StratifiedKFold(FOLDS, shuffle=True, random_state=0),
        method="predict_proba",
    )[:, 1]
    named = {word.lower() for word in +in_names}
    is_named = np.array([word.lower() in named for word in words])
    top_indexes = np.argsort(-probabilities[is_frequent], kind="stable")[:top_count]
    recall = is_named[is_frequent][top_indexes].mean()
    if recall <= MIN_LIFT * is_named[is_frequent].mean():
        return set()
    # By Bayes' rule (Elkan and Noto 2008), with the KB's `recall` as the label frequency.
    may_be_name = probabilities * (1 - recall) > MIN_PROBABILITY * recall * (1 - probabilities)
    may_be_name &= probabilities > is_labelled.mean()
    # Where "the" is an ordinary word, so is "The".
    common_words = set(compress(words, is_frequent & ~may_be_name))
    probable_names = compress(words, is_frequent & may_be_name & ~is_labelled)
    return {word for word in probable_names if word.lower() not in common_words}


def _count_words(texts: Sequence[AnnotatedText]) -> tuple[Counter[str], Counter[str]]:
    """Count each word's occurrences in `texts`, and its occurrences inside annotated names."""
    counts = Counter(word for text, _ in texts for word in WORD.findall(text))
    spans = (text[start:end] for text, names in texts for start, end, _ in names)
    return counts, Counter(word for span in spans for word in WORD.findall(span))


@torch.inference_mode()
def _compute_word_features(tagger: Tagger, words: list[str]) -> NDArray[np.float64]:
    """Return each word's context-free embedding, with its one-hot letter case."""
    tokenizer, device = tagger.tokenizer, tagger.device
    token_ids = (tokenizer.encode_in_chunks(word)[0][0] for word in words)
    rows = [[*tokenizer.opening, *word_ids, *tokenizer.closing] for word_ids in token_ids]
    vectors = np.zeros((len(words), tagger.encoder.types.embedding_dim))
    lengths = torch.tensor(list(map(len, rows)))
    for length in lengths.unique():
        for indexes in (lengths == length).nonzero()[:, 0].split(BATCH_WORDS):
            ids = torch.tensor([rows[index] for index in indexes], device=device)
            with devices.enter_autocast(device):
                states = tagger.encoder.apply_layers(ids, torch.zeros((), device=device), None)
            vectors[indexes.numpy()] = states.float().mean(1).cpu().numpy()
    vectors -= vectors.mean(0)
    cases = np.eye(len(CASES))[list(map(classify_case, words))]
    return np.hstack([vectors / vectors.std(), CASE_SCALE * cases])
