"""`import`: a public corpus as a workspace.

The training split becomes the KB's triples and the corpus. Validation and test documents and labels
go under splits/, which only `evaluate` reads.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from factmill.atomic import replace_atomically
from factmill.errors import InputError
from factmill.formats.corpora import CORPORA, LabelledDocument, read_json
from factmill.formats.kb import TABLES
from factmill.formats.records import FormatError, InvalidRecord
from factmill.layout import Layout
from factmill.operations.csv_appender import CsvAppender
from factmill.settings import load_settings
from factmill.sql.store import compute_file_digest
from factmill.tasks.ingest.staging import format_problem

FILLED_TABLES = ("entities", "aliases", "relations", "triples")
SPLIT_WORDS = {"train": "train", "test": "test", "dev|val": "validation"}
# Non-data files in these corpora's directories.
NON_DATA_FILE = re.compile(r"^\.|readme|licen[cs]e|2id", re.IGNORECASE)


def import_files(layout: Layout, corpus_format: str, paths: list[Path], split: str | None) -> str:
    if corpus_format not in (*CORPORA, "reside"):
        raise InputError(f"The formats are {', '.join(CORPORA)} and reside, not {corpus_format!r}.")
    settings = load_settings(layout.settings)
    if (settings.kb, settings.corpus) != ("kb", "corpus"):
        raise InputError("import fills kb/ and corpus/, but factmill.toml points elsewhere.")
    files = [file for path in paths for file in _list_data_files(path)]
    name_files = [file for file in files if corpus_format == "docred" and file.stem == "rel_info"]
    data_files = [file for file in files if file not in name_files]
    with ExitStack() as pending_writes:
        importer = Importer(layout, pending_writes)
        for file in name_files:
            with _translate_format_errors(file):
                importer.kb["relations"].add(_read_json_object(file).items())
        for file, split_name in _assign_splits(layout, data_files, split).items():
            with _translate_format_errors(file):
                if corpus_format == "reside":
                    importer.add_side_file(file)
                else:
                    importer.add_corpus(file, CORPORA[corpus_format](file), split_name)
        importer.save_files()
    return "\n".join(importer.report)


class Importer:
    """Buffers an import. No file changes until all inputs have been read."""

    def __init__(self, layout: Layout, pending_writes: ExitStack) -> None:
        self.layout, self.pending_writes = layout, pending_writes
        self.kb = {
            name: CsvAppender(layout.root / "kb" / f"{name}.csv", TABLES[name].columns)
            for name in FILLED_TABLES
        }
        self.held_out: dict[Path, CsvAppender] = {}
        self.names = {row[0]: row[1] for row in reversed(self.kb["entities"].rows) if row[1:]}
        self.targets: set[Path] = set()
        self.report: list[str] = []

    def add_corpus(
        self, file: Path, records: Iterator[LabelledDocument | InvalidRecord], split: str
    ) -> None:
        directory = self.layout.root if split == "train" else self.layout.splits / split
        target = directory / "corpus" / f"{file.stem}.jsonl"
        if target in self.targets:
            raise FormatError("another file of this import has the same name")
        self.targets.add(target)
        temporary_path = self.pending_writes.enter_context(replace_atomically(target))
        problems, document_count = [], 0
        with temporary_path.open("w", encoding="utf-8") as output:
            for record in records:
                if isinstance(record, InvalidRecord):
                    problems.append(format_problem(file.name, record.line, record.reason))
                    continue
                self._add_labels(record, directory, split)
                output.write(json.dumps(_build_document(record, file), ensure_ascii=False) + "\n")
                document_count += 1
        if not document_count:
            raise FormatError("\n  ".join(["no record is in this format", *problems[:3]]))
        if target.exists() and compute_file_digest(target) != compute_file_digest(temporary_path):
            raise FormatError(f"{target} exists and differs. Move it away first")
        self.report.append(f"{file.name}: {document_count:,} documents for {split}.")
        if problems:
            self.report += [f"  Set aside: {len(problems):,}", *(f"  {p}" for p in problems[:20])]

    def add_side_file(self, file: Path) -> None:
        """Import RESIDE's lists of types for each entity, or of aliases for each relation."""
        lists = _read_json_object(file)
        if not all(isinstance(values, list) for values in lists.values()):
            raise FormatError("it does not map entities to types, or relations to aliases")
        joined = {_normalize_id(key): "|".join(map(str, values)) for key, values in lists.items()}

        def append_values(rows: Iterable[tuple[str, str]]) -> list[tuple[str, str, str]]:
            keyed_rows = ((_normalize_id(row[0]), row) for row in rows)
            return [(*row, joined[key]) for key, row in keyed_rows if key in joined]

        relations = sorted({(row[1], "") for row in self.kb["triples"].rows if row[1:]})
        aliases, types = append_values(relations), append_values(self.names.items())
        if not (aliases or types):
            raise FormatError("it names no entity or relation of the KB. Import the corpus first")
        self.kb["relations"].add(aliases)
        self.kb["entities"].add(types)
        self.report.append(f"{file.name}: {len(types):,} entities, {len(aliases):,} relations.")

    def save_files(self) -> None:
        for table in self.held_out.values():
            table.save_rows()
        added = ", ".join(f"{table.save_rows():,} to {name}.csv" for name, table in self.kb.items())
        self.report += [f"Rows added: {added}.", "Next: factmill run"]

    def _add_labels(self, record: LabelledDocument, directory: Path, split: str) -> None:
        for entity_id, (name, entity_type) in record.entities.items():
            name = self.names.setdefault(entity_id, name.strip() or entity_id)
            self.kb["entities"].add([(entity_id, name, entity_type)])
        if split == "train":
            self.kb["triples"].add(record.triples)
            aliases = ((key, record.text[start:end].strip()) for start, end, key in record.mentions)
            self.kb["aliases"].add(row for row in aliases if row[1] not in ("", self.names[row[0]]))
            return
        triples = self._get_split_table(directory / "triples.csv", ["head", "relation", "tail"])
        triples.add(record.triples)
        if record.pair:
            self._get_split_table(directory / "pairs.csv", ["head", "tail"]).add([record.pair])

    def _get_split_table(self, path: Path, header: list[str]) -> CsvAppender:
        if path not in self.held_out:
            self.held_out[path] = CsvAppender(path, header)
        return self.held_out[path]


def _list_data_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    files = sorted(path.rglob("*"))
    return [file for file in files if file.is_file() and not NON_DATA_FILE.search(file.name)]


def _assign_splits(layout: Layout, files: list[Path], split: str | None) -> dict[Path, str]:
    """With no training file here or in the workspace, the validation files are trained on."""
    splits = {file: split or _infer_split(file) for file in files}
    if split or "train" in splits.values() or any(layout.root.glob("corpus/*")):
        return splits
    return {file: "train" if name == "validation" else name for file, name in splits.items()}


def _infer_split(file: Path) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", file.stem).lower()
    for pattern, split in SPLIT_WORDS.items():
        if re.search(f"(?<![a-z])({pattern})", words):
            return split
    return "train"


@contextmanager
def _translate_format_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise InputError(f"{file}: {error}\nNothing was imported.") from None


def _read_json_object(file: Path) -> dict[str, Any]:
    if not isinstance(values := read_json(file), dict):
        raise FormatError("it is not a JSON object")
    return values


def _normalize_id(key: str) -> str:
    """Normalize a Freebase id: /m/0abc becomes m.0abc."""
    return key.removeprefix("/").replace("/", ".")


def _build_document(record: LabelledDocument, file: Path) -> dict[str, Any]:
    mentions = [
        {"start": start, "end": end, "id": key} for start, end, key in sorted(set(record.mentions))
    ]
    document = {"id": record.id or f"{file.stem}:{record.line}", "text": record.text}
    starts = {"sentence_starts": record.sentence_starts} if record.sentence_starts else {}
    return {**document, "mentions": mentions, **starts}
