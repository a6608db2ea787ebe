"""Skip-gram word vectors with negative sampling (Mikolov et al. 2013)."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, softplus

SIZE = 50
WINDOW = 5
MIN_COUNT = 2
NEGATIVES = 5  # For each word of context.
SHARED_NEGATIVES = 64  # They are drawn once for a batch, and weighted to count as NEGATIVES.
NOISE_POWER = 0.75
SUBSAMPLING_THRESHOLD = 1e-3  # Words with a larger share of the corpus are subsampled.
TARGET_WORD_COUNT = 3_000_000  # A small corpus is repeated to about this many words.
MIN_EPOCHS, MAX_EPOCHS = 3, 20
BATCH_SIZE = 512
LEARNING_RATE = 0.02


def train_skip_gram(texts: Sequence[list[str]], seed: int) -> tuple[list[str], Tensor]:
    """Return the words with at least MIN_COUNT occurrences, by frequency, and their vectors."""
    word_counts = Counter(word for text in texts for word in text)
    words = [word for word, count in word_counts.most_common() if count >= MIN_COUNT]
    if not words:
        return [], torch.zeros(0, SIZE)
    word_to_index = {word: index for index, word in enumerate(words)}
    id_lists = [[word_to_index[word] for word in text if word in word_to_index] for text in texts]
    stream = torch.tensor([index for text in id_lists for index in text])
    stream_text_indexes = torch.repeat_interleave(torch.tensor(list(map(len, id_lists))))
    counts = stream.bincount().double()
    rarity = SUBSAMPLING_THRESHOLD * len(stream) / counts
    keep_probability, noise = rarity.sqrt() + rarity, (counts**NOISE_POWER).cumsum(0)

    generator = torch.Generator().manual_seed(seed)
    centres = nn.Parameter((torch.rand(len(words), SIZE, generator=generator) - 0.5) / SIZE)
    contexts = nn.Parameter(torch.zeros(len(words), SIZE))
    optimiser = torch.optim.SparseAdam([centres, contexts], lr=LEARNING_RATE)
    epochs = min(max(TARGET_WORD_COUNT // len(stream), MIN_EPOCHS), MAX_EPOCHS)
    for epoch in range(epochs):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - epoch / epochs)
        is_sampled = torch.rand(len(stream), generator=generator) < keep_probability[stream]
        ids, text_indexes = stream[is_sampled], stream_text_indexes[is_sampled]
        for positions in torch.randperm(len(ids), generator=generator).split(BATCH_SIZE):
            context_positions, context_mask = _sample_windows(positions, text_indexes, generator)
            noise_samples = noise[-1] * torch.rand(SHARED_NEGATIVES, generator=generator)
            negatives = embedding(torch.searchsorted(noise, noise_samples), contexts, sparse=True)
            centre = embedding(ids[positions], centres, sparse=True)
            positives = embedding(ids[context_positions], contexts, sparse=True)
            positive_logits = (positives * centre[:, None]).sum(-1)
            negative_losses = NEGATIVES * softplus(centre @ negatives.T).mean(-1, keepdim=True)
            optimiser.zero_grad()
            ((softplus(-positive_logits) + negative_losses) * context_mask).sum().backward()
            optimiser.step()
    return words, centres.detach()


def _sample_windows(
    positions: Tensor, text_indexes: Tensor, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Return each position's neighbours, and which are in its text and in a random window."""
    offsets = torch.tensor([offset for offset in range(-WINDOW, WINDOW + 1) if offset])
    unclamped = positions[:, None] + offsets
    context_positions = unclamped.clamp(0, len(text_indexes) - 1)
    window_sizes = torch.randint(1, WINDOW + 1, (len(positions), 1), generator=generator)
    in_window = (context_positions == unclamped) & (offsets.abs() <= window_sizes)
    in_text = text_indexes[context_positions] == text_indexes[positions, None]
    return context_positions, in_window & in_text
