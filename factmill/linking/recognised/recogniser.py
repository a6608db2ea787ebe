"""Named entities in documents, from a spaCy pipeline or a Hugging Face token classifier."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from factmill.errors import InputError
from factmill.execution.job import Job
from factmill.linking.recognised.spans import NameSpan
from factmill.models.revisions import REVISIONS

NUMERIC_LABELS = {"DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL"}
SPACY_CONFIDENCE = 0.8  # A spaCy pipeline gives no probabilities.
PARAGRAPH = re.compile(r"\S(?:(?!\n[^\S\n]*\n).)*", re.DOTALL)
# Up to 400 characters that end with a sentence, or else with a word.
CHUNK = re.compile(
    r".{1,400}(?:\Z|[^\WA-Z][\w)\"\u201d][.!?][\"\u201d]?\s|\n)|.{1,400}\s|.{1,400}", re.DOTALL
)

Recognise = Callable[[Sequence[str]], list[list[NameSpan]]]
# By recogniser and chunk. Training recognises a sample of the corpus, and then links all of it.
_cached_spans: dict[tuple[str, str], list[NameSpan]] = {}
MAX_CACHED_CHUNKS = 20_000


def uses_default_recogniser(job: Job) -> bool:
    """A workspace whose encoder is a local directory may have no hub, and learns its own tagger."""
    settings = job.settings
    is_english = settings.passages.language == "en"
    has_local_encoder = job.layout.resolve_path(settings.model.encoder).is_dir()
    return (
        settings.linking.new_entities
        and is_english
        and not (settings.linking.ner or has_local_encoder)
    )


class Recogniser:
    def __init__(self, job: Job, name: str) -> None:
        self.name = job.locate_encoder(name)
        self._is_int8 = job.settings.model.int8
        try:
            is_spacy = self.name not in REVISIONS and _is_spacy_pipeline(self.name)
            self._recognise = (
                _load_spacy(self.name) if is_spacy else _load_classifier(self.name, job)
            )
        except (InputError, OSError, ValueError) as error:
            cause = error.__context__ if isinstance(error, InputError) else error
            raise InputError(
                f"The recogniser {name!r} is neither an installed spaCy pipeline nor a token "
                f"classifier that can be loaded. Set linking.ner. ({str(cause).splitlines()[0]})"
            ) from error.__cause__

    def find_spans(self, texts: Sequence[str]) -> list[list[NameSpan]]:
        """A text's spans are invariant to the other texts."""
        chunks = [list(_iterate_chunks(text)) for text in texts]
        # Any other recogniser may change between two runs.
        is_cacheable = self.name in REVISIONS and self._is_int8
        if len(_cached_spans) > MAX_CACHED_CHUNKS:
            _cached_spans.clear()
        spans = _cached_spans if is_cacheable else {}
        keys = dict.fromkeys(
            (self.name, chunk) for text_chunks in chunks for _, chunk in text_chunks
        )
        missing = [key for key in keys if key not in spans]
        spans.update(zip(missing, self._recognise([chunk for _, chunk in missing]), strict=True))
        return [
            [
                NameSpan(
                    offset + s.start, offset + s.end, s.class_probabilities, s.confidence, s.label
                )
                for offset, chunk in text_chunks
                for s in spans[self.name, chunk]
                if s.label not in NUMERIC_LABELS
            ]
            for text_chunks in chunks
        ]


def _iterate_chunks(text: str) -> Iterator[tuple[int, str]]:
    for paragraph in PARAGRAPH.finditer(text):
        yield from ((chunk.start(), chunk[0]) for chunk in CHUNK.finditer(text, *paragraph.span()))


def _is_spacy_pipeline(name: str) -> bool:
    from spacy.util import is_package

    return (Path(name) / "config.cfg").exists() or ("/" not in name and is_package(name))


def _load_spacy(name: str) -> Recognise:
    import spacy

    nlp = spacy.load(name, exclude=["parser", "lemmatizer"])
    return lambda texts: [
        [
            NameSpan(e.start_char, e.end_char, {e.label_: 1.0}, SPACY_CONFIDENCE, e.label_)
            for e in nlp(text).ents
        ]
        for text in texts
    ]


def _load_classifier(name: str, job: Job) -> Recognise:
    from factmill.models.device import choose_device
    from factmill.models.recognition.recogniser import TokenRecogniser

    device = choose_device(job.settings.device)
    recognise = TokenRecogniser(name, device, int8=job.settings.model.int8)
    return lambda texts: [
        [NameSpan(s.start, s.end, s.label_probabilities, s.confidence, s.label) for s in spans]
        for spans in recognise(texts)
    ]
