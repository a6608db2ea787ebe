import pytest

from factmill.errors import InputError
from factmill.settings import Settings, load_settings


def test_endpoint_is_off_by_default():
    assert Settings().endpoint.url == ""


def test_key_is_read_from_the_named_variable_and_not_stored(monkeypatch):
    monkeypatch.setenv("OWN_KEY", "sk-secret")
    monkeypatch.delenv("FACTMILL_ENDPOINT_KEY", raising=False)
    settings = Settings.model_validate({"endpoint": {"api_key_variable": "OWN_KEY"}})
    assert settings.endpoint.read_api_key() == "sk-secret"
    assert "sk-secret" not in settings.model_dump_json()
    assert Settings().endpoint.read_api_key() == ""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('url = "http://localhost:8080/v1"', "endpoint.model is required"),
        ('url = "localhost:8080"', r"endpoint.url: it must be an HTTP\(S\) URL"),
        ('url = "http://[::1/v1"', r"endpoint.url: it must be an HTTP\(S\) URL"),
        ('url = "http://me:secret@localhost/v1"', "endpoint.url: it must have no credentials"),
        ('url = "http://localhost/v1?key=secret"', "endpoint.url: it must have no credentials"),
        ('api_key_variable = "hf_secret"', "not the key itself"),
        ('api_key = "secret"', "Did you mean endpoint.api_key_variable"),
        ("max_requests = -1", "endpoint.max_requests"),
    ],
)
def test_invalid_setting_is_rejected_without_quoting_it(tmp_path, line, expected):
    (path := tmp_path / "factmill.toml").write_text(f"[endpoint]\n{line}\n")
    with pytest.raises(InputError, match=expected) as raised:
        load_settings(path)
    assert "secret" not in str(raised.value)
