import gzip
import random
import struct
from codecs import BOM_UTF8

import pytest
import torch

from factmill import InputError
from factmill.models.bags.word_vectors import build_word_vectors

GLOVE = b"born 1 0\ncaf\xc3\xa9 0 0.5 \n"
BINARY = b"2 2\nborn %b\ncaf\xc3\xa9 %b" % (struct.pack("<2f", 1, 0), struct.pack("<2f", 0, 0.5))


def test_words_with_shared_contexts_get_similar_vectors():
    rng = random.Random(0)
    texts = [[f"{index % 10}-{rng.randrange(20)}" for _ in range(12)] for index in range(500)]
    words, vectors = build_word_vectors(texts, file=None, seed=0)
    assert torch.equal(vectors, build_word_vectors(texts, file=None, seed=0)[1])
    unit = torch.nn.functional.normalize(vectors[1:])
    nearest = (unit @ unit.T).fill_diagonal_(-1).argmax(1).tolist()
    topics = [word[0] for word in words[1:]]
    assert [topics[index] for index in nearest] == topics


def test_a_corpus_in_which_no_word_recurs():
    assert build_word_vectors([["a", "b"]], file=None, seed=0)[1].shape == (1, 50)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("word2vec.vec", b"2 2\r\n" + GLOVE.replace(b"\n", b"\r\n")),
        ("glove.txt", BOM_UTF8 + GLOVE),
        ("word2vec.vec", BOM_UTF8 + b"2 2\n" + GLOVE),
        ("word2vec.bin", BINARY),
        ("word2vec.bin.gz", gzip.compress(BINARY, mtime=0)),
    ],
    ids=range(6),
)
def test_each_vector_file_format_loads(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    words, vectors = build_word_vectors([["born"]], file=path, seed=0)
    assert (words, vectors[1:].tolist()) == (["", "born", "café"], [[1, 0], [0, 0.5]])
    path.write_bytes(content[:-12])
    with pytest.raises(InputError, match="not a readable word2vec or GloVe file"):
        build_word_vectors([["born"]], file=path, seed=0)
