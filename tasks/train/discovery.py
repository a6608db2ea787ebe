"""Learning what a model links beyond the KB's names, before its reader is trained."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from factmill.atomic import sync_to_disk
from factmill.execution.job import Job
from factmill.linking.linker import LinkedSpan
from factmill.models.device import choose_device
from factmill.models.extractor.pretrained import load_pretrained_encoder
from factmill.models.tagger.first_names import infer_first_name_genders
from factmill.models.tagger.plan import AnnotatedText, NameAnnotation
from factmill.models.tagger.training import LAYERS, train_tagger
from factmill.sql.session import read_sql
from factmill.sql.store import Store, compute_digest, compute_file_digest
from factmill.storage.discovery import TAGGER, MentionDetectionConfig
from factmill.tasks.link.kb_view import KbView
from factmill.tasks.link.mentions import LinkScope, MentionFinder
from factmill.tasks.train.linker import learn_linker

MAX_CHARACTERS = 900_000
MAX_TYPES = 50
SPARE_ENTITY_SHARE = 0.3  # See sql/train/expected_recall.sql.
# Up to 2,000 characters that end with a sentence. Some are held out, however few the documents.
EXCERPT = re.compile(r".{1,2000}(?:\Z|[.\n]\s)|.{1,2000}", re.DOTALL)


def learn_discovery(job: Job, store: Store, model_directory: Path) -> None:
    """Store the configuration in `model_directory`, unless an interrupted training has done so."""
    model_settings = job.settings.model
    if not model_settings.reads_passages or MentionDetectionConfig.from_directory(model_directory):
        return
    all_features = MentionDetectionConfig(values=True, pronouns=True, tagger=TAGGER)
    enabled = all_features.apply_settings(job.settings)
    discovery = replace(enabled, tagger="")
    pretrained = load_pretrained_encoder(
        job.locate_encoder(model_settings.similarity_encoder), LAYERS
    )
    if enabled.pronouns:
        discovery = replace(discovery, genders=infer_first_name_genders(*pretrained))
    needs_tagger = False
    if store.fetch_value("SELECT true FROM contents WHERE given IS NULL LIMIT 1"):
        recogniser, config, needs_tagger = learn_linker(job, store)
        discovery = replace(discovery, recogniser=recogniser, linker=config)
    if enabled.tagger and needs_tagger:
        texts, device = sample_annotated_texts(job, store), choose_device(job.settings.device)
        expected_kb_recall = store.fetch_value(
            read_sql("train/expected_recall"), spare=SPARE_ENTITY_SHARE
        )
        directory = model_directory / TAGGER
        arguments = (pretrained, texts, directory, device, model_settings.seed, expected_kb_recall)
        if tagger_config := train_tagger(*arguments, int8=model_settings.int8):
            files = sorted(directory.iterdir())
            for path in files:
                sync_to_disk(path)
            discovery = replace(
                discovery,
                tagger=compute_digest(*map(compute_file_digest, files)),
                common_types=tagger_config.common_types,
                passed_over=tagger_config.passed_over,
            )
    discovery.save_to_directory(model_directory)


def sample_annotated_texts(job: Job, store: Store) -> list[AnnotatedText]:
    """A sample of the corpus, linked with the KB's names alone.

    A name's type is the one of its entity's types that most of the named entities have.
    """
    kb = KbView(job.settings, store.lookup)
    rows = store.fetch_records(read_sql("train/tagger_texts"), max_characters=MAX_CHARACTERS)
    texts = [row["text"] for row in rows]
    mentions = MentionFinder(job, LinkScope(), kb).link_names(texts, [row["given"] for row in rows])
    linked = [
        (text, _list_name_spans(spans)) for text, (spans, _) in zip(texts, mentions, strict=True)
    ]
    types = {key: kb.get_types(key) for _, names in linked for _, _, key in names}
    counts = Counter(type_name for key in sorted(types) for type_name in types[key])
    ranks = {type_name: rank for rank, (type_name, _) in enumerate(counts.most_common(MAX_TYPES))}
    chosen = {
        key: min(ranks.keys() & type_names, key=ranks.__getitem__, default="")
        for key, type_names in types.items()
    }
    return [
        excerpt
        for text, names in linked
        for excerpt in _split_excerpts(
            text, [NameAnnotation(start, end, chosen[key]) for start, end, key in names]
        )
    ]


def _list_name_spans(mentions: list[LinkedSpan]) -> list[tuple[int, int, str]]:
    """An unresolved ambiguous mention counts too, under its first candidate."""
    return [(m.start, m.end, m.entity_id or min(m.candidates or [])) for m in mentions]


def _split_excerpts(text: str, names: list[NameAnnotation]) -> Iterator[AnnotatedText]:
    for excerpt in EXCERPT.finditer(text):
        first, last = excerpt.span()
        inside = (name for name in names if first <= name.start and name.end <= last)
        yield AnnotatedText(
            excerpt[0], [NameAnnotation(n.start - first, n.end - first, n.type) for n in inside]
        )
