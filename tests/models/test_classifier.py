import pytest
import torch

from factmill.models.classifier import MAX_TOKENS, _load_checkpoint
from factmill.models.device import CPU
from factmill.models.recognition.recogniser import TokenRecogniser
from factmill.models.verifier.deberta_graph import DebertaGraph
from factmill.models.verifier.entailment import EntailmentVerifier
from factmill.settings.presets import RECOGNISER, TEACHER

QUESTIONS = [
    ("Terry Noakes is the chief executive of Brindle.", "Terry Noakes leads Brindle."),
    ("Ada Voss never married Bo Lund.", "Ada Voss is married to Bo Lund."),
    ("It rained. " * 60 + "Ada Voss was born in Rome.", "Ada Voss was born in Rome."),
]


def test_the_export_graph_equals_the_checkpoint_and_8_bits_stay_near():
    model, tokenizer, _ = _load_checkpoint(TEACHER, "SequenceClassification")
    graph, expected = DebertaGraph(model, tokenizer, MAX_TOKENS), []
    for question in QUESTIONS:
        token_ids = torch.tensor([tokenizer.encode(*question).ids])
        with torch.no_grad():
            logits = model(input_ids=token_ids).logits
            assert torch.allclose(graph(token_ids), logits, atol=1e-3)
        expected.append((logits[0, 0] - logits[0, 1]).item())
    verifier = EntailmentVerifier(TEACHER, CPU)
    assert verifier(QUESTIONS) == pytest.approx(expected, abs=0.7)
    assert verifier(QUESTIONS[:1]) == verifier(QUESTIONS)[:1]


def test_the_recogniser_finds_names_in_any_letter_case_and_late_in_a_text():
    texts = [
        "IRENE HALVORSEN MOVED TO VIENNA AFTER THE WAR.",
        "we talked to irene halvorsen about her years in vienna.",
        "It rained all day. " * 70 + "Then Irene Halvorsen moved to Vienna.",
    ]
    for text, spans in zip(texts, TokenRecogniser(RECOGNISER, CPU)(texts), strict=True):
        actual = [(text[span.start : span.end].lower(), span.label) for span in spans]
        assert actual == [("irene halvorsen", "PER"), ("vienna", "LOC")]
