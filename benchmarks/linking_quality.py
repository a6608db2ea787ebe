"""Linking precision and recall on BC5CDR, against its labelled mentions.

    python benchmarks/linking_quality.py BC5CDR_FOLDER

A mention is right if its offsets and its id are both exact. New entities are not counted.
"""

import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from factmill.formats.corpora import LabelledDocument, read_pubtator
from factmill.linking.discovery.ner_spans import PredictedSpan
from factmill.linking.discovery.new_entities import NewEntityLinker
from factmill.linking.discovery.similar import MAX_ALIASES_PER_STEM, SimilarNameIndex, extract_stems
from factmill.linking.linker import LinkedSpan, Linker
from factmill.linking.names import Alias, Matcher
from factmill.linking.profiles import Profile
from factmill.models.extractor.pretrained import load_pretrained_encoder
from factmill.models.side.phrases import load_phrase_encoder, store_phrase_encoder
from factmill.models.tagger.plan import AnnotatedText, NameAnnotation
from factmill.models.tagger.tagger import Tagger
from factmill.models.tagger.training import LAYERS, train_tagger
from factmill.settings.presets import MINILM
from factmill.tasks.train.discovery import MAX_CHARACTERS

Link = Callable[[str], list[LinkedSpan]]


def read_corpus(directory: Path, *parts: str) -> list[LabelledDocument]:
    files = [path for part in parts for path in directory.glob(f"CDR_{part}*.txt")]
    return [r for path in files for r in read_pubtator(path) if isinstance(r, LabelledDocument)]


def build_kb(kb_documents: list[LabelledDocument]) -> tuple[list[Alias], dict[str, str]]:
    """Return the aliases (all surface forms) and types of the entities in `kb_documents`."""
    surface_forms: dict[str, Counter[str]] = defaultdict(Counter)
    for record in kb_documents:
        for start, end, entity_id in record.mentions:
            surface_forms[entity_id][record.text[start:end]] += 1
    aliases = [
        (entity_id, text, "alias" if rank else "name")
        for entity_id, counts in surface_forms.items()
        for rank, (text, _) in enumerate(counts.most_common())
    ]
    return aliases, {
        key: kind for record in kb_documents for key, (_, kind) in record.entities.items()
    }


def build_linker(kb_documents: list[LabelledDocument], *, find_aliases: bool) -> Linker:
    aliases, types = build_kb(kb_documents)
    profiles = {
        key: Profile.from_types([types[key]], [], text)
        for key, text, role in aliases
        if role == "name"
    }
    return Linker(Matcher(aliases, plurals=find_aliases, profile=profiles.__getitem__))


def build_stem_lookup(aliases: list[Alias]) -> Callable[[str], list[Alias]]:
    by_stem = defaultdict(list)
    for alias in aliases:
        for stem in extract_stems(alias[1]):
            by_stem[stem].append(alias)
    return lambda stem: by_stem[stem] if len(by_stem[stem]) <= MAX_ALIASES_PER_STEM else []


def build_tagger_linker(kb_documents: list[LabelledDocument], directory: Path) -> Link:
    """Return the link function of a model trained on the raw text of `kb_documents`."""
    (aliases, types), linker = (
        build_kb(kb_documents),
        build_linker(kb_documents, find_aliases=True),
    )
    texts, character_budget, cpu = [], MAX_CHARACTERS, torch.device("cpu")
    for record in random.Random(0).sample(kb_documents, len(kb_documents)):
        if (character_budget := character_budget - len(record.text)) > 0:
            mentions = (
                (f, f.entity_id or min(f.candidates or []))
                for f in linker.link_mentions(record.text)
            )
            texts.append(
                AnnotatedText(
                    record.text, [NameAnnotation(*f[:2], types[key]) for f, key in mentions]
                )
            )
    train_tagger(load_pretrained_encoder(MINILM, LAYERS), texts, directory, cpu, seed=0)
    store_phrase_encoder(MINILM, directory / "phrases", int8=True)
    tagger, embed = (
        Tagger.from_directory(directory, cpu),
        load_phrase_encoder(directory / "phrases", cpu),
    )
    similar = SimilarNameIndex(build_stem_lookup(aliases), lambda key: [types[key]], embed)
    new_entities = NewEntityLinker(linker, tagger.config.common_types, similar.find_entity)
    return lambda text: new_entities.link_mentions(
        text, (PredictedSpan(*x) for x in tagger.predict_spans([text])[0])
    )


def evaluate_linker(link: Link, test_documents: list[LabelledDocument]) -> str:
    correct_count = predicted_count = gold_count = 0
    for record in test_documents:
        predicted = {item[:3] for item in link(record.text) if item.entity_id and not item.name}
        correct_count += len(predicted & set(record.mentions))
        predicted_count += len(predicted)
        gold_count += len(set(record.mentions))
    f1 = 2 * correct_count / (predicted_count + gold_count)
    return f"{correct_count / predicted_count:.3f} | {correct_count / gold_count:.3f} | {f1:.3f}"


def main() -> None:
    directory = Path(sys.argv[1])
    earlier, test = (
        read_corpus(directory, "Training", "Development"),
        read_corpus(directory, "Test"),
    )
    cases = {"All | All": (earlier + test,) * 2, "Train and dev | Test": (earlier, test)}
    print(
        "| Aliases from | Linked | Alias finding | Precision | Recall | F1 |\n" + "|---" * 6 + "|"
    )
    for label, (kb_documents, test_documents) in cases.items():
        for state, find in {"on": True, "off": False}.items():
            link = build_linker(kb_documents, find_aliases=find).link_mentions
            print(f"| {label} | {state} | {evaluate_linker(link, test_documents)} |")
    with TemporaryDirectory() as model_directory:
        metrics = evaluate_linker(
            build_tagger_linker(earlier, Path(model_directory, "tagger")), test
        )
    print(f"| Train and dev | Test | on, with the tagger | {metrics} |")


if __name__ == "__main__":
    main()
