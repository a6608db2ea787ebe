"""The model's mention detection settings, which are stored in its directory."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from factmill.atomic import write_text
from factmill.models.stored import translate_load_errors
from factmill.settings import Settings

FILE, TAGGER = "discovery.json", "tagger"


# Logits of a candidate against NIL. docs/linking.md describes the features and the fit.
LINK_WEIGHTS = {
    "bias": 1.5,
    "variant": -2.5,
    "acronym": -2.5,
    "short_form": -1.5,
    "short_place": -1.5,
    "club_word": -2.1,
    "full_name": -2.5,
    "country": 0.2,
    "is_state": 1.0,
    "class_mismatch": -1.0,
    "single_word": -1.8,
    "single_word_person": -0.7,
    "unrecognised": -3.0,
    "degree": 0.3,
    "type_count": 0.8,
    "neighbour_in_document": 1.5,
    "description_agrees": 1.5,
    "context_similarity": 5.5,
    "definition_similarity": 6.5,
    "official_name": -2.5,
    "region_agrees": 2.0,
    "region_differs": -2.5,
    "year_differs": -2.5,
    "lower_case_article": -1.5,
    "longer_name": -1.0,
}


# The kinds of match that count for more in a smaller KB, by up to MAX_NAME_SHIFT logits.
SHIFTED_MATCHES = [
    *["name", "plural", "variant", "similar", "abbreviation"],
    *["full_name", "short_form", "short_place"],
]
MAX_NAME_SHIFT = 6.0


def build_link_weights(name_shift: float = MAX_NAME_SHIFT) -> dict[str, float]:
    return LINK_WEIGHTS | {key: LINK_WEIGHTS.get(key, 0) + name_shift for key in SHIFTED_MATCHES}


@dataclass(frozen=True)
class LinkerConfig:
    """The defaults are those of an untrained linker, which accepts matches of the KB's names."""

    weights: dict[str, float] = field(default_factory=build_link_weights)
    usual_similarity: float = 0.2  # Of a context and a description.
    type_classes: dict[str, str] = field(default_factory=dict)  # Where the type's name has none.
    new_entity_types: dict[str, str] = field(default_factory=dict)  # By entity class.
    links_common_nouns: bool = True  # False if no relation has a use for "painter".


@dataclass(frozen=True)
class MentionDetectionConfig:
    """By default only the KB's names are linked, as with the presets and older models."""

    values: bool = False
    pronouns: bool = False
    genders: dict[str, str] = field(default_factory=dict)  # Of first names.
    tagger: str = ""  # A digest of its files, if there is one.
    common_types: list[str] = field(default_factory=list)  # Whose names are common nouns.
    passed_over: float = 1.0  # Scales the odds that a new entity of the training corpus is real.
    recogniser: str = ""  # A checkpoint or a spaCy pipeline, if the model uses one.
    linker: LinkerConfig = field(default_factory=LinkerConfig)

    @classmethod
    def from_directory(cls, model_directory: Path) -> MentionDetectionConfig | None:
        if not (path := model_directory / FILE).exists():
            return None
        with translate_load_errors(path):
            stored_fields = json.loads(path.read_text("utf-8"))
            return cls(
                **stored_fields | {"linker": LinkerConfig(**stored_fields.get("linker", {}))}
            )

    def save_to_directory(self, model_directory: Path) -> None:
        write_text(model_directory / FILE, json.dumps(asdict(self)))

    def apply_settings(self, settings: Settings) -> MentionDetectionConfig:
        """Return a copy without the features that `settings` disable or replace."""
        linking, allowed = settings.linking, self
        if not (linking.pronouns and settings.passages.language == "en"):
            allowed = replace(allowed, pronouns=False, genders={})
        if linking.ner_model or not linking.new_entities:
            allowed = replace(allowed, tagger="", common_types=[], passed_over=1.0)
        if linking.ner or not linking.new_entities:
            allowed = replace(allowed, recogniser=linking.ner_model)
        return allowed


def load_linker_config(model_directory: Path) -> LinkerConfig:
    config = MentionDetectionConfig.from_directory(model_directory)
    return config.linker if config else LinkerConfig()
