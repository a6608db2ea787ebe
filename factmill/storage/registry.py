"""The stored models, and which of them is live."""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factmill.atomic import sync_to_disk, write_text
from factmill.errors import InputError
from factmill.layout import Layout
from factmill.models.stored import translate_load_errors

if TYPE_CHECKING:
    from factmill.settings.model import ModelSettings

# In a model's directory.
METADATA_FILE, PENDING_METADATA_FILE, CHECKPOINT = "model.json", "draft.json", "checkpoint.pt"
PHRASE_ENCODER, SENTENCE_ENCODER = "phrases", "sentences"

METRIC_COLUMNS = ["trained_at", "validation_ap", "n_validation", "test_ap", "n_test", "relations"]
METRIC_COLUMNS += ["completeness"]
COLUMNS = ["model_id", "state", "name", "encoder", *METRIC_COLUMNS]


@dataclass(frozen=True)
class ModelMetadata:
    """Everything that is stored with a model, apart from its weights."""

    model_id: str
    settings: dict[str, Any]
    signatures: list[dict[str, Any]] = field(default_factory=list)  # In the order of its outputs.
    types: list[str] = field(default_factory=list)
    aliases: list[list[str]] = field(default_factory=list)  # Relation, alias, source.
    trained_at: str = ""
    validation_ap: float | None = None
    n_validation: int = 0
    test_ap: float | None = None
    n_test: int = 0
    completeness: float | None = None

    @property
    def model_settings(self) -> ModelSettings:
        """The training-time settings, unvalidated: removed ones are ignored, new ones default."""
        from factmill.settings.model import ModelSettings

        return ModelSettings.model_construct(**self.settings)

    @property
    def relations(self) -> list[str]:
        return [signature["relation"] for signature in self.signatures]

    @property
    def trained_relations(self) -> list[str]:
        """The reader's outputs. Scoring appends the relations that were added since."""
        return [row["relation"] for row in self.signatures if row.get("is_trained", True)]


class Registry:
    """A model is complete once it has model.json. live.json lists promotions, latest last."""

    def __init__(self, layout: Layout) -> None:
        self.root = layout.models

    def get_directory(self, model_id: str) -> Path:
        return self.root / model_id

    def list_models(self) -> list[ModelMetadata]:
        """Return the metadata of the complete models, oldest first."""
        models = map(_read_metadata, self.root.glob(f"*/{METADATA_FILE}"))
        return sorted(models, key=lambda metadata: _parse_sequence_number(metadata.model_id))

    def get_live_model(self) -> ModelMetadata | None:
        if not (promoted_ids := self._read_promoted_ids()):
            return None
        return _read_metadata(self.get_directory(promoted_ids[-1]) / METADATA_FILE)

    def list_model_rows(self) -> list[dict[str, Any]]:
        """Return the rows of the `models` table."""
        promoted_ids = self._read_promoted_ids()
        states = dict.fromkeys(promoted_ids, "retired") | dict.fromkeys(promoted_ids[-1:], "live")
        return [
            {
                "model_id": metadata.model_id,
                "state": states.get(metadata.model_id, "candidate"),
                "name": metadata.settings["name"],
                "encoder": metadata.settings["encoder"],
                **{name: getattr(metadata, name) for name in METRIC_COLUMNS},
            }
            for metadata in self.list_models()
        ]

    def begin_training(self, fingerprint: str) -> str:
        """Return the next model id. An interrupted training is kept if `fingerprint` matches."""
        complete_ids = self._list_model_ids()
        number = _parse_sequence_number(complete_ids[-1]) + 1 if complete_ids else 1
        model_id = f"{number}-{fingerprint[:8]}"
        for model_directory in self.root.glob("*/"):
            if model_directory.name not in {*complete_ids, model_id}:
                shutil.rmtree(model_directory)
        self.get_directory(model_id).mkdir(parents=True, exist_ok=True)
        return model_id

    def load_pending_model(self, model_id: str) -> ModelMetadata | None:
        """Return the metadata of an incomplete model whose network is already trained."""
        path = self.get_directory(model_id) / PENDING_METADATA_FILE
        return _read_metadata(path) if path.exists() else None

    def save_pending_model(self, metadata: ModelMetadata) -> None:
        self._write_metadata(metadata, PENDING_METADATA_FILE)

    def finish_training(self, metadata: ModelMetadata) -> None:
        self._write_metadata(metadata, METADATA_FILE)
        (self.get_directory(metadata.model_id) / PENDING_METADATA_FILE).unlink(missing_ok=True)

    def promote(self, model_id: str) -> None:
        if model_id not in (stored_ids := self._list_model_ids()):
            listing = ", ".join(stored_ids) or "none"
            raise InputError(f"There is no model {model_id!r}. Stored: {listing}.")
        other_ids = [key for key in self._read_promoted_ids() if key != model_id]
        self._write_promoted_ids([*other_ids, model_id])

    def roll_back(self) -> None:
        if len(promoted_ids := self._read_promoted_ids()) < 2:
            raise InputError("No earlier live model is stored, so there is none to roll back to.")
        self._write_promoted_ids(promoted_ids[:-1])

    def prune_models(self, keep: int) -> None:
        promoted_ids = self._read_promoted_ids()
        candidates = [key for key in self._list_model_ids() if key not in promoted_ids]
        for model_id in promoted_ids[: -keep - 1] + candidates[:-keep]:
            (self.get_directory(model_id) / METADATA_FILE).unlink()
            shutil.rmtree(self.get_directory(model_id))

    def _list_model_ids(self) -> list[str]:
        return [metadata.model_id for metadata in self.list_models()]

    def _write_metadata(self, metadata: ModelMetadata, name: str) -> None:
        model_directory = self.get_directory(metadata.model_id)
        # safetensors ignores the umask, which the directory's mode follows.
        mode = model_directory.stat().st_mode & 0o666
        for path in model_directory.rglob("*.safetensors"):
            with suppress(PermissionError):  # Some file systems have no modes.
                path.chmod(mode)
        for path in model_directory.rglob("*"):
            sync_to_disk(path)
        write_text(model_directory / name, json.dumps(asdict(metadata), indent=2))

    def _read_promoted_ids(self) -> list[str]:
        path = self.root / "live.json"
        with translate_load_errors(path):
            model_ids = json.loads(path.read_text("utf-8")) if path.exists() else []
        return [key for key in model_ids if (self.get_directory(key) / METADATA_FILE).exists()]

    def _write_promoted_ids(self, model_ids: list[str]) -> None:
        write_text(self.root / "live.json", json.dumps(model_ids))


def _read_metadata(path: Path) -> ModelMetadata:
    field_names = {item.name for item in fields(ModelMetadata)}
    with translate_load_errors(path):
        stored = json.loads(path.read_text("utf-8"))
        return ModelMetadata(**{name: stored[name] for name in field_names & stored.keys()})


def _parse_sequence_number(model_id: str) -> int:
    return int(model_id.partition("-")[0])
