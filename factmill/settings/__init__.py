"""The settings of factmill.toml. All unknown keys and type errors are reported together."""

import json
import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, model_validator

from factmill.errors import InputError
from factmill.settings.databases import PASSWORD, Location, LoginSettings, TableSettings
from factmill.settings.endpoint import EndpointSettings
from factmill.settings.inputs import ColumnSettings, GraphSettings
from factmill.settings.linking import LinkingSettings, PassageSettings
from factmill.settings.model import ModelSettings
from factmill.settings.outputs import ExportSettings, FactSettings, WriteBackSettings
from factmill.settings.presets import DEBERTA, MINILM, PRESETS
from factmill.settings.section import Section

# For each English encoder of a preset, its counterpart for other languages.
MULTILINGUAL = {
    DEBERTA: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    MINILM: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    PRESETS["large"]["encoder"]: "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
}
# The settings into which a user may paste a credential by mistake.
PRIVATE_KEYS = ("logins", "endpoint")


class Settings(Section):
    kb: Location = Field(
        "kb",
        min_length=1,
        description="The KB: a directory, a file, or the URL of a database or a SPARQL endpoint.",
    )
    kb_table: str = Field(
        "triples", description="The triples' table in a database, or sheet in a workbook."
    )
    corpus: Location = Field(
        "corpus",
        min_length=1,
        description="The documents: a directory, a file, or the URL of a database.",
    )
    device: str = Field(
        "auto",
        pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$",
        description="auto (the first GPU that works), cpu, cuda, cuda:N, or mps for Apple's GPU.",
    )
    dask_scheduler: str = Field(
        "", description="A Dask scheduler's address. Its workers then link and score."
    )
    columns: ColumnSettings = ColumnSettings()
    tables: TableSettings = TableSettings()
    logins: LoginSettings = LoginSettings()
    graph: GraphSettings = GraphSettings()
    linking: LinkingSettings = LinkingSettings()
    passages: PassageSettings = PassageSettings()
    model: ModelSettings = ModelSettings()
    endpoint: EndpointSettings = EndpointSettings()
    facts: FactSettings = FactSettings()
    export: ExportSettings = ExportSettings()
    write_back: WriteBackSettings = WriteBackSettings()

    @model_validator(mode="before")
    @classmethod
    def _apply_language_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Default to multilingual encoders for other languages. Explicit settings are kept."""
        passages, model = values.get("passages", {}), values.get("model", {})
        if not (isinstance(passages, dict) and isinstance(model, dict)):
            return values
        if re.match(r"en(?![a-z])", str(passages.get("language", "en")), re.IGNORECASE):
            return values
        preset = {"encoder": DEBERTA} | PRESETS.get(str(model.get("name")), {})
        keys = [key for key in ("encoder", "phrase_encoder") if preset.get(key) in MULTILINGUAL]
        return values | {"model": {key: MULTILINGUAL[preset[key]] for key in keys} | model}


def load_settings(path: Path, *, model: str | None = None) -> Settings:
    """Read factmill.toml, if there is one. `model` overrides `model.name`."""
    try:
        values = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} is not valid TOML in UTF-8: {error}") from None
    if model is not None and isinstance(section := values.setdefault("model", {}), dict):
        section["name"] = model
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = "".join(f"\n  {_format_validation_error(item)}" for item in error.errors())
        raise InputError(f"Settings to correct ({path.name}):{problems}") from None


def build_settings_template() -> str:
    """Return a factmill.toml that lists every setting with its default, commented out."""
    lines = ["# Every setting, with its value for the default model. Uncomment one to change it."]
    for key, (description, default) in list_setting_fields().items():
        section, _, name = key.rpartition(".")
        if section and f"\n[{section}]" not in lines:
            lines.append(f"\n[{section}]")
        lines += [f"\n# {description}", f"# {name} = {json.dumps(default)}"]
    return "\n".join(lines) + "\n"


def list_setting_fields(section: type[Section] = Settings) -> dict[str, tuple[str | None, object]]:
    """Map each setting's dotted key to its description and default."""
    fields: dict[str, tuple[str | None, object]] = {}
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            inner = list_setting_fields(type(field.default))
            fields |= {f"{name}.{key}": value for key, value in inner.items()}
        else:
            fields[name] = (field.description, field.default)
    return fields


def _format_validation_error(error: Mapping[str, Any]) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        value_text = f" = {error['input']!r}"
        # Messages are logged, so a value that may be a credential is omitted.
        may_hold_login = "://" in value_text or PASSWORD.search(value_text)
        if may_hold_login or key.startswith(PRIVATE_KEYS) or isinstance(error["input"], dict):
            value_text = ""
        return f"{key}{value_text}: {error['msg'].removeprefix('Value error, ')}"
    valid_keys = list(list_setting_fields())
    if suggestions := get_close_matches(key, valid_keys, n=1):
        return f"{key} is not a setting. Did you mean {suggestions[0]}?"
    return f"{key} is not a setting. The settings are {', '.join(valid_keys)}."
