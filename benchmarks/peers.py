"""A workspace's live model beside OpenNRE, ATLOP and sentence-transformers, in one run.

    python benchmarks/peers.py WORKSPACE OPENNRE_CHECKOUT [--atlop CHECKOUT] [--seconds 15]

The default model meets OpenNRE's entity-marker encoder, and `mimlcnn` its PCNN. OpenNRE needs nltk
and six. It gets the pairs that share a sentence and whose types fit. It can load only a BERT, so it
and sentence-transformers get MiniLM in place of the default checkpoint.
ATLOP needs opt_einsum. It gets each of those checkpoints, and whole passages with all their pairs.
Epochs, and all the peers' times, are scaled from samples of `--seconds`. A copy is worked on.
"""

import argparse
import json
import random
import shutil
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from clock import get_peak_gib, measure_rate, measure_seconds, print_measurement, run_python

from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.models.bags.files import load_network
from factmill.models.bags.plan import build_bag_spec
from factmill.models.extractor.batches import collate_batch
from factmill.models.extractor.plan import build_reader_spec
from factmill.models.extractor.reader import Reader
from factmill.models.extractor.scoring import open_batch_mapper
from factmill.models.extractor.tokens import Tokens
from factmill.models.training.loop import TrainingSpec, take_step
from factmill.settings import load_settings
from factmill.sql.store import Store
from factmill.storage.registry import ModelMetadata, Registry
from factmill.text_models.bag_inputs import BagInputs
from factmill.text_models.base import create_text_model
from factmill.text_models.training_set import TrainingSet

CPU = torch.device("cpu")
INSTANCES = """
    SELECT
        sentence AS text, {'id': head_id, 'pos': head_span} AS h,
        {'id': tail_id, 'pos': tail_span} AS t, coalesce(labels[1], 'NA') AS relation
    FROM pair_sentences JOIN bags USING (head_id, tail_id)
"""


class ModelBenchmark:
    def __init__(self, job: Job, store: Store, metadata: ModelMetadata, limit: float) -> None:
        self.job, self.store, self.metadata, self.limit = job, store, metadata, limit
        self.model_directory = Registry(job.layout).get_directory(metadata.model_id)
        self.sizes = {"n_types": len(metadata.types), "n_relations": len(metadata.relations)}
        self.examples = TrainingSet(job, store, metadata)
        self.passages = [item.for_reader for item in self.examples.load_passages()]
        store.run("side/sentence_pairs")
        store.execute("CREATE TEMP TABLE timed AS FROM sentence_pairs NATURAL JOIN labelled_bags")
        store.run("side/sentences", pairs="timed", max_sentences=2**30, with_phrases=False)
        self.instances = store.fetch_records(INSTANCES)

    def measure_reader_epoch(self) -> float:
        reader = Reader.from_directory(self.model_directory, **self.sizes).move_to_device(
            CPU, training=True
        )
        passages = self.passages
        spec = build_reader_spec(reader, passages, epochs=1, learning_rate=1e-5, seed=0)

        def count_characters(items: list[Tokens]) -> int:
            return sum(len(item.passage.text) for item in items)

        # An epoch samples the passages without a label. This is the time to read them all.
        return count_characters(reader.tokenizer(passages)) / self._measure_training_rate(
            reader, spec, count_characters
        )

    def measure_network_epoch(self) -> tuple[float, list[str]]:
        network, words = load_network(
            self.metadata.model_settings, self.model_directory, self.model_directory, **self.sizes
        )
        self.store.run("side/sentence_bags", pairs="timed", min_sentences=1)
        inputs = BagInputs(create_text_model(self.job, self.store, self.metadata), words)
        bags = [bag for _, batch in inputs.iter_batches("Preparing") for bag in batch]
        spec = build_bag_spec(network.train(), bags, [])
        speed = self._measure_training_rate(
            network, spec, lambda rows: sum(len(bags[r].sentences) for r in rows)
        )
        return sum(len(bag.sentences) for bag in bags) / speed, words

    def _measure_training_rate(
        self, model: torch.nn.Module, spec: TrainingSpec[Any], size: Callable[[Any], int]
    ) -> float:
        def iter_steps() -> Iterator[int]:
            for batch in cycle(spec.epochs[0]):
                take_step(model, spec, batch)
                yield size(batch)

        return measure_rate(iter_steps(), self.limit)

    def measure_scoring(self) -> float:
        """Return the seconds to score the store's passages, including loading the model."""
        self.store.run("score/forget", model_id=self.metadata.model_id)
        return measure_seconds(create_text_model(self.job, self.store, self.metadata).update_scores)

    def measure_encoding(self, checkpoint: str) -> float:
        """Returns the time of `encode` over all the sentence instances."""
        from sentence_transformers import SentenceTransformer

        peer = SentenceTransformer(checkpoint, device="cpu")
        peer.max_seq_length = 512
        reader = Reader.load_for_scoring(self.model_directory, CPU, **self.sizes)
        sample = [item for item in reader.tokenizer(self.passages) if item.size <= 512][:200]
        n_tokens = sum(len(chunk) - 2 for item in sample for chunk in item.chunks)
        texts = [item.passage.text for item in sample]

        @torch.inference_mode()
        def encode(item: Tokens) -> None:
            reader.encoder(collate_batch([item], reader.n_relations))

        def encode_sample() -> None:
            with open_batch_mapper(reader.encoder) as map_batches:
                list(map_batches(encode, reader.tokenizer([item.passage for item in sample])))

        own_seconds, peer_seconds = (
            measure_seconds(encode_sample),
            measure_seconds(lambda: peer.encode(texts)),
        )
        print_measurement("Encoding passages", n_tokens / own_seconds, "tokens/s")
        print_measurement("  sentence-transformers", n_tokens / peer_seconds, "tokens/s")
        print_measurement("  ratio", peer_seconds / own_seconds, "times")
        sampled_texts = random.Random(0).choices([row["text"] for row in self.instances], k=1500)
        return (
            measure_seconds(lambda: peer.encode(sampled_texts))
            * len(self.instances)
            / len(sampled_texts)
        )


def report_comparison(label: str, own_seconds: float, peer: str, peer_seconds: float) -> None:
    print_measurement(label, own_seconds)
    print_measurement(f"  {peer}", peer_seconds)
    print_measurement("  ratio", peer_seconds / own_seconds, "times")


def compare_with_peers(root: Path, options: argparse.Namespace) -> None:
    layout = Layout.from_path(root)
    job = Job(layout, load_settings(layout.settings).model_copy(update={"device": "cpu"}))
    if not (metadata := Registry(layout).get_live_model()):
        raise SystemExit("The workspace has no model. Type `factmill run`.")
    with job.open_store() as store:
        benchmark = ModelBenchmark(job, store, metadata, options.seconds)
        print_measurement("Sentence instances", total := len(benchmark.instances), "")
        (instances := root / "instances.jsonl").write_text(
            "\n".join(map(json.dumps, benchmark.instances))
        )
        if default := metadata.model_settings.reads_passages:
            kind, source = (
                "transformer",
                job.locate_encoder(metadata.model_settings.similarity_encoder),
            )
            epoch, encoding = benchmark.measure_reader_epoch(), benchmark.measure_encoding(source)
        else:
            kind, source = "pcnn", str(root / "words.json")
            epoch, words = benchmark.measure_network_epoch()
            Path(source).write_text(json.dumps(words))
        scoring = benchmark.measure_scoring()
        if default and options.atlop:
            texts = [
                {"text": p.text, "mentions": [m[:3] for m in p.mentions]}
                for p in benchmark.passages
            ]
            (passages := root / "passages.json").write_text(json.dumps(texts))
            for name in dict.fromkeys(
                [job.locate_encoder(metadata.model_settings.encoder), source]
            ):
                arguments = options.atlop, passages, name, len(metadata.relations), options.seconds
                peer = json.loads(run_python(Path(__file__).with_name("atlop_peer.py"), *arguments))
                peer_seconds = store.count_rows("passages") / peer["scoring"]
                report_comparison("Scoring the corpus", scoring, f"ATLOP with {name}", peer_seconds)
                report_comparison(
                    "One epoch", epoch, f"ATLOP with {name}", len(texts) / peer["training"]
                )
    peer_script = Path(__file__).with_name("opennre_peer.py")
    peer = json.loads(
        run_python(peer_script, options.opennre, instances, kind, source, options.seconds)
    )
    report_comparison("Scoring the corpus", scoring, "OpenNRE", total / peer["scoring"])
    report_comparison("One epoch", epoch, "OpenNRE", total / peer["training"])
    print_measurement("Peak memory", get_peak_gib(), "GiB")
    print_measurement("  OpenNRE", peer["peak"], "GiB")
    run = ["-m", "factmill", "run", "-w", root]
    if default and options.rebuild:
        report_comparison(
            "run --rebuild",
            measure_seconds(lambda: run_python(*run, "--rebuild")),
            "encode",
            encoding,
        )
    if options.first_run:
        shutil.rmtree(layout.private)
        peer_seconds = total * (3 / peer["training"] + 1 / peer["scoring"])
        report_comparison(
            "A first run",
            measure_seconds(lambda: run_python(*run)),
            "OpenNRE, 3 epochs and scoring",
            peer_seconds,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("opennre", type=Path)
    parser.add_argument("--atlop", type=Path, help="a checkout of wzhouad/ATLOP")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--rebuild", action="store_true", help="also time a whole rebuild")
    parser.add_argument("--first-run", action="store_true", help="also train a model anew")
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        compare_with_peers(
            shutil.copytree(options.workspace, Path(directory, "workspace")), options
        )


if __name__ == "__main__":
    main()
