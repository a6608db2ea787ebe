"""The throughput of the reader, verifier, recogniser and tagger, beside plain transformers.

    python benchmarks/model.py [--device cuda] [--peak-tflops 989]

It needs no DuckDB, Prefect or spaCy, and downloads nothing: the weights and the text are random.
Tokenising and batching are included.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import synthetic_models as synthetic
import torch
import transformers
from clock import measure_rate, measure_seconds, print_measurement

from factmill.models.device import CPU, choose_device
from factmill.models.extractor.plan import build_reader_spec
from factmill.models.extractor.scoring import score_passages
from factmill.models.recognition.recogniser import TokenRecogniser
from factmill.models.training.loop import fit_network
from factmill.models.verifier.entailment import EntailmentVerifier

PADDED_TOKENS, PADDED_ROWS = 128, 32
PLAIN_BATCH_SIZE, SORTED_BATCH_SIZE = 64, 256


@dataclass
class Benchmark:
    device: torch.device
    duration: float  # Of each measurement, in seconds.
    peak_tflops: float | None

    def scale_count(self, count: int) -> int:
        return count if self.device.type == "cuda" else count // 32

    def measure_rate(self, function: Callable[[Any], object], inputs: Sequence[Any]) -> float:
        """Return inputs a second."""

        def iterate_calls() -> Iterator[int]:
            while True:
                function(inputs)
                yield len(inputs)

        return measure_rate(iterate_calls(), self.duration)

    def report_throughput(self, label: str, per_second: float, tokens: float, flops: float) -> None:
        """`tokens` and `flops` are the means for one input."""
        print_measurement(label, per_second * tokens, "tokens/s")
        print_measurement(
            "  the transformer's arithmetic", tflops := per_second * flops / 1e12, "TFLOP/s"
        )
        if self.peak_tflops:
            print_measurement("  of the peak", 100 * tflops / self.peak_tflops, "%")

    def measure_reader(self, name: str) -> None:
        architecture, device = synthetic.READERS[name], self.device
        corpus = list(map(synthetic.build_passage, range(self.scale_count(10_000))))
        page = [replace(passage, examples=[]) for passage in corpus[: self.scale_count(512)]]
        reader = synthetic.build_reader(architecture)
        expected = score_passages(reader, page[:8]).logit
        reader.move_to_device(device, training=False)
        actual = score_passages(reader, page[:8]).logit
        error = np.abs(np.sort(actual) - np.sort(expected)).max()
        print_measurement(f"Reader {name}: largest difference from the CPU's logits", error, "")
        lengths = [len(chunk) for item in reader.tokenizer(page) for chunk in item.chunks]
        tokens = sum(lengths) / len(page)
        flops = synthetic.count_flops(architecture, lengths) / len(page)
        plain = transformers.AutoModel.from_config(reader.encoder.transformer.config)
        plain.to(device, torch.float32).eval()

        def report_job(job: str, per_second: float, flops: float, *, training: bool) -> None:
            self.report_throughput(f"Reader {name}: {job}", per_second, tokens, flops)
            pair_rate = measure_rate(iterate_padded_passes(plain, training=training), self.duration)
            ratio = per_second * len(synthetic.PAIRS) / pair_rate
            print_measurement("  to a padded fp32 pass for each pair", ratio, "times")

        scoring_rate = self.measure_rate(lambda inputs: score_passages(reader, inputs), page)
        report_job("scoring", scoring_rate, flops, training=False)
        for passages in (corpus[: len(corpus) // 10], corpus):
            per_second = self.measure_training(synthetic.build_reader(architecture), passages)
            # Half of the layers learn, at twice the cost of their forward pass.
            report_job(f"training on {len(passages):,}", per_second, 2 * flops, training=True)

    def measure_training(self, reader: Any, passages: Sequence[Any]) -> float:
        """Return passages a second, in the first steps of an epoch."""
        reader.move_to_device(self.device, training=True)
        plan = build_reader_spec(
            reader, passages, epochs=1, learning_rate=1e-5, seed=0, english=False
        )
        batches = plan.epochs[0][: self.scale_count(160)]

        def train(step_count: int) -> None:
            fit_network(reader, replace(plan, epochs=[batches[:step_count]]), checkpoint=None)
            reader.head.output.bias.sum().item()  # Waits for a GPU.

        train(len(batches) // 4)
        return sum(map(len, batches)) / measure_seconds(lambda: train(len(batches)))

    def measure_verifier(self, name: str, directory: Path) -> None:
        architecture = synthetic.VERIFIERS[name]
        checkpoint = synthetic.save_verifier(architecture, directory)
        questions = list(map(synthetic.build_question, range(self.scale_count(2048))))
        verifier = EntailmentVerifier(checkpoint, self.device)
        lengths = list(map(len, verifier.classifier.tokenizer.encode_batch(questions)))
        per_second = self.measure_rate(verifier, questions)
        flops = synthetic.count_flops(architecture, lengths) / len(lengths)
        self.report_throughput(f"Verifier {name}", per_second, np.mean(lengths), flops)
        classify = load_plain_classifier(checkpoint, self.device)
        by_length = [questions[index] for index in np.argsort(lengths)]
        plain = self.measure_rate(lambda rows: classify(rows, PLAIN_BATCH_SIZE), questions)
        print_measurement(
            f"  to transformers in batches of {PLAIN_BATCH_SIZE}", per_second / plain, "times"
        )
        plain = self.measure_rate(lambda rows: classify(rows, SORTED_BATCH_SIZE), by_length)
        print_measurement(
            f"  to sorted batches of {SORTED_BATCH_SIZE}", per_second / plain, "times"
        )

    def measure_name_finders(self, directory: Path) -> None:
        texts = [synthetic.build_question(seed)[0] for seed in range(self.scale_count(2048))]
        lengths = [len(text.split()) + 2 for text in texts]
        recogniser = TokenRecogniser(synthetic.save_recogniser(directory), self.device)
        finders = [
            ("Recogniser", recogniser, synthetic.RECOGNISER),
            ("Tagger", synthetic.build_tagger().to(self.device).predict_spans, synthetic.TAGGER),
        ]
        for label, find_names, architecture in finders:
            flops = synthetic.count_flops(architecture, lengths) / len(lengths)
            per_second = self.measure_rate(find_names, [text.title() for text in texts])
            self.report_throughput(label, per_second, np.mean(lengths), flops)


def iterate_padded_passes(model: Any, *, training: bool) -> Iterator[int]:
    token_ids = torch.full((PADDED_ROWS, PADDED_TOKENS), 5, device=model.device)
    optimiser = torch.optim.AdamW(model.requires_grad_().parameters(), lr=1e-5)
    while True:
        with torch.set_grad_enabled(training):
            loss = model(input_ids=token_ids).last_hidden_state.square().mean()
        if training:
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
        loss.item()  # Waits for a GPU.
        yield PADDED_ROWS


def load_plain_classifier(checkpoint: str, device: torch.device) -> Callable[[Any, int], Any]:
    """The function takes questions and a batch size. It runs in fp16 on a GPU."""
    dtype = torch.float32 if device == CPU else torch.float16
    model = transformers.AutoModelForSequenceClassification.from_pretrained(checkpoint, dtype=dtype)
    model.to(device).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)

    @torch.inference_mode()
    def classify(questions: Sequence[tuple[str, str]], batch_size: int) -> torch.Tensor:
        inputs = (
            tokenizer(list(batch), padding=True, return_tensors="pt").to(device)
            for batch in batched(questions, batch_size)
        )
        return torch.cat([model(**batch).logits for batch in inputs]).cpu()

    return classify


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--readers", nargs="*", choices=synthetic.READERS)
    parser.add_argument("--verifiers", nargs="*", choices=synthetic.VERIFIERS)
    parser.add_argument("--seconds", type=float, default=3, help="for each measurement")
    parser.add_argument("--peak-tflops", type=float, help="the device's, in bf16")
    parser.set_defaults(readers=list(synthetic.READERS), verifiers=list(synthetic.VERIFIERS))
    options = parser.parse_args()
    benchmark = Benchmark(choose_device(options.device), options.seconds, options.peak_tflops)
    for name in options.readers:
        benchmark.measure_reader(name)
    with TemporaryDirectory() as directory:
        for name in options.verifiers:
            benchmark.measure_verifier(name, Path(directory, name))
        benchmark.measure_name_finders(Path(directory, "recogniser"))


if __name__ == "__main__":
    main()
