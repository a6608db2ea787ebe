"""The commit of each default checkpoint, so that a change on the hub cannot change results."""

_XSMALL = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
_BASE = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
_LARGE = "MoritzLaurer/deberta-v3-large-zeroshot-v2.0"
_RECOGNISER = "dslim/distilbert-NER"

REVISIONS = {
    _XSMALL: "262ae02f29173eec1c250f90804dc7edc677dcff",
    _BASE: "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    _LARGE: "cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2",
    _RECOGNISER: "dfa2838a127384aabb82ed7719e16dab84c42a2a",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
INT8_CHECKPOINTS = {_XSMALL, _BASE, _RECOGNISER}  # Classifiers whose 8-bit error was measured.
FP16_CHECKPOINTS = {_XSMALL, _BASE, _LARGE}  # Classifiers that are published in fp16.


def get_revision(name: str) -> str:
    return REVISIONS.get(name, "main")
