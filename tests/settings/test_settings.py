import json
import re

import pytest

from factmill import InputError
from factmill.settings import Settings, build_settings_template, list_setting_fields, load_settings
from factmill.settings.presets import MINILM
from tests.helpers import ROOT


def test_every_problem_is_reported_at_once(tmp_path):
    path = tmp_path / "factmill.toml"
    path.write_text('[model]\nepoch = 3\nseed = "1"\n[facts]\nmin_score = 2\n')
    with pytest.raises(InputError) as raised:
        load_settings(path, model="nonesuch")
    for words in ("Did you mean model.epochs?", "model.seed", "facts.min_score", "'nonesuch'"):
        assert words in str(raised.value)


def test_broken_toml_names_its_line(tmp_path):
    (tmp_path / "factmill.toml").write_text("kb = 'a'\ncorpus = \n")
    with pytest.raises(InputError, match="line 2"):
        load_settings(tmp_path / "factmill.toml")


@pytest.mark.parametrize(
    ("language", "model", "multilingual"),
    [
        ("en", {}, []),
        ("ru", {}, ["encoder"]),
        ("de", {"name": "large"}, ["encoder", "phrase_encoder"]),
        ("de", {"name": "reside"}, ["phrase_encoder"]),
        ("de", {"encoder": Settings().model.encoder}, []),
    ],
)
def test_another_language_gets_a_multilingual_encoder(language, model, multilingual):
    settings = Settings.model_validate({"passages": {"language": language}, "model": model})
    assert [key for key, value in settings.model if "multilingual" in str(value)] == multilingual


@pytest.mark.parametrize(("model", "expected"), [({}, MINILM), ({"encoder": "own"}, "own")])
def test_explicit_encoder_is_also_the_similarity_encoder(model, expected):
    assert Settings.model_validate({"model": model}).model.similarity_encoder == expected


def test_the_template_states_the_defaults(tmp_path):
    path = tmp_path / "factmill.toml"
    path.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", build_settings_template()))
    assert load_settings(path) == Settings()


def test_the_manual_lists_every_setting_with_its_default():
    manual = (ROOT / "docs" / "settings.md").read_text("utf-8")
    for key, (_, default) in list_setting_fields().items():
        assert f"| `{key}` | `{json.dumps(default)}` |" in manual
