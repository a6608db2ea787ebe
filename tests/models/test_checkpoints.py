import shutil
import socket
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
from huggingface_hub import constants as hub
from huggingface_hub import hf_hub_download

from factmill import InputError
from factmill.flows.graph import _is_network_failure
from factmill.models.checkpoints import use_hub_cache_fallback
from factmill.models.extractor.pretrained import load_pretrained_encoder
from factmill.models.side.phrases import store_phrase_encoder

COMMIT = "0" * 40


def use_hub_at(port, cache, monkeypatch):
    address = f"http://127.0.0.1:{port}"
    template = hub.HUGGINGFACE_CO_URL_TEMPLATE.replace(hub.ENDPOINT, address)
    monkeypatch.setattr(hub, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(hub, "ENDPOINT", address)
    monkeypatch.setattr(hub, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(hub, "HF_HUB_OFFLINE", False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def no_network(tmp_path, tiny_encoder, monkeypatch):
    """The hub's address is a closed port, and its cache holds the tiny encoder as some/encoder."""
    cached = tmp_path / "models--some--encoder"
    shutil.copytree(tiny_encoder, cached / "snapshots" / COMMIT)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(COMMIT)
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("The hub's client is retrying."))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        use_hub_at(closed.getsockname()[1], tmp_path, monkeypatch)
        yield


class Mirror(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", "1" * 40)
        super().end_headers()


def test_a_mirror_with_an_endless_timeout_is_downloaded_from(tmp_path, tiny_encoder, monkeypatch):
    shutil.copytree(tiny_encoder, tmp_path / "some/encoder/resolve/main")
    monkeypatch.setattr(hub, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=tmp_path)) as server:
        use_hub_at(server.server_port, tmp_path / "cache", monkeypatch)
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            with use_hub_cache_fallback("some/encoder"):
                config = hf_hub_download("some/encoder", "config.json")
        finally:
            server.shutdown()
    assert Path(config).read_bytes() == (Path(tiny_encoder) / "config.json").read_bytes()


def test_without_a_network_a_cached_encoder_loads_at_once(no_network, tmp_path):
    assert load_pretrained_encoder("some/encoder")[0].config.hidden_size == 32
    store_phrase_encoder("some/encoder", tmp_path / "stored", int8=False)
    assert (tmp_path / "stored/model.safetensors").exists()
    assert not hub.HF_HUB_OFFLINE


def test_without_a_network_another_encoder_is_refused_at_once(no_network):
    with pytest.raises(InputError, match="could not be loaded"):
        load_pretrained_encoder("some/other")


class FailingMirror(Mirror):
    def do_GET(self):
        if self.server.status:
            self.send_error(self.server.status)
        # Otherwise the connection is closed with no reply.


@pytest.mark.parametrize(("status", "is_retried"), [(None, True), (503, True), (404, False)])
def test_failed_download_is_retried_if_transient(tmp_path, monkeypatch, status, is_retried):
    (directory := tmp_path / "some/encoder/resolve/main").mkdir(parents=True)
    (directory / "config.json").write_text("{}")
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(FailingMirror, directory=tmp_path)
    ) as server:
        server.status = status
        use_hub_at(server.server_port, tmp_path / "cache", monkeypatch)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with (
                pytest.raises(InputError, match="could not be loaded") as raised,
                use_hub_cache_fallback("some/encoder"),
            ):
                hf_hub_download("some/encoder", "config.json")
        finally:
            server.shutdown()
    assert _is_network_failure(None, None, SimpleNamespace(data=raised.value)) == is_retried
