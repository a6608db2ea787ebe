"""Fixtures for all tests: a tiny transformer, a workspace trained with it, and a Prefect server.

`Workspace.run` uses Prefect only in a test that takes `server`.
"""

import gc
import os
import re
import shutil
from contextlib import contextmanager, nullcontext
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from factmill import Workspace
from factmill.cli.main import GC_THRESHOLD
from factmill.flows.hosting.api import drain_workers
from factmill.flows.hosting.server import run_temporary_server
from factmill.layout import Layout
from factmill.operations.scaffold import EXAMPLE
from factmill.sql.reuse import reuse_stores
from tests.curation.rule_workspace import RuleWorkspace
from tests.helpers import build_once, bypass_prefect, create_small_workspace

gc.set_threshold(GC_THRESHOLD)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150)
settings.load_profile("seeded")

# The tests never touch the developer's own Prefect.
for name in [name for name in os.environ if name.startswith("PREFECT_API_")]:
    del os.environ[name]
PREFECT_HOME = TemporaryDirectory()
os.environ["PREFECT_HOME"] = PREFECT_HOME.name


def pytest_collection_modifyitems(items):
    """Start the longest test first. Keep the users of each server together, on one worker."""
    items.sort(
        key=lambda item: (
            "longest" not in item.keywords,
            "fork_server" not in item.fixturenames,
            "server" not in item.fixturenames,
        )
    )


@pytest.fixture(scope="session", autouse=True)
def _use_prefect_only_with_a_server():
    connect = Workspace._start_prefect

    def connect_or_bypass(workspace):
        return connect(workspace) if "PREFECT_API_URL" in os.environ else bypass_prefect()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Workspace, "_start_prefect", connect_or_bypass)
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with run_temporary_server(tmp_path_factory.mktemp("prefect")) as started:
        yield started


@pytest.fixture(autouse=True)
def _report_to_the_server_if_requested(request):
    is_requested = "server" in request.fixturenames
    with use_prefect_server(request.getfixturevalue("server")) if is_requested else nullcontext():
        yield


@contextmanager
def use_prefect_server(started):
    from prefect.settings import temporary_settings

    with (
        pytest.MonkeyPatch.context() as patch,
        temporary_settings({"api.url": f"{started.url}/api", "api.auth_string": started.auth}),
    ):
        started.wait_until_ready()
        drain_workers()
        patch.setenv("PREFECT_API_URL", f"{started.url}/api")
        patch.setenv("PREFECT_API_AUTH_STRING", started.auth)
        yield started
        drain_workers()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return build_once(tmp_path_factory, "encoder", save_tiny_encoder)


def save_tiny_encoder(directory):
    """A two-layer BERT with random weights, which knows the words of the example."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    text = " ".join(path.read_text("utf-8") for path in EXAMPLE.glob("corpus/**/*.*")).lower()
    words = sorted(set(re.findall(r"[a-z]+|[^a-z\s]", text)))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(
        directory
    )
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
    )
    BertModel(config).save_pretrained(directory)


@pytest.fixture(scope="session")
def example_directory(tmp_path_factory, tiny_encoder):
    """The example, not yet run."""
    root = Workspace.init(tmp_path_factory.mktemp("example_directory"), example=True).path
    (root / "factmill.toml").write_text(
        f"[passages]\nmax_characters = 400\n[model]\nencoder = '{tiny_encoder}'\nepochs = 4\n"
        "teacher = ''\n"
    )
    return root


@pytest.fixture(scope="session")
def trained_directory(tmp_path_factory, example_directory):
    def train(directory):
        Workspace(shutil.copytree(example_directory, directory)).run()

    return build_once(tmp_path_factory, "trained", train)


@pytest.fixture
def trained(trained_directory, tmp_path):
    """A copy of the example after its first run, under a path that needs quoting."""
    return Workspace(shutil.copytree(trained_directory, tmp_path / "it's [a] copy, 100%"))


@pytest.fixture
def small(tmp_path):
    """Four entities, two triples and two documents, not yet run."""
    return create_small_workspace(tmp_path / "small")


@pytest.fixture
def small_migrated(small, server):
    """`small` with a blank Prefect database, so that its own server skips Prefect's migrations."""
    (home := Layout(small.path).prefect / "run").mkdir(parents=True)
    shutil.copy(next(server.home.glob("blank-*.db")), home)
    return small


@pytest.fixture
def small_published(tmp_path_factory, tmp_path):
    """A copy of `small` after one run without training."""
    shared_directory = build_once(
        tmp_path_factory, "small", lambda path: create_small_workspace(path).run(train=False)
    )
    return Workspace(shutil.copytree(shared_directory, tmp_path / "small"))


@pytest.fixture(scope="session")
def rule_workspace_directory(tmp_path_factory):
    return build_once(tmp_path_factory, "rules", lambda path: RuleWorkspace.create(path).run())


@pytest.fixture
def workspace(rule_workspace_directory, tmp_path):
    """Six entities and three documents after one run, scored by a rule instead of a model."""
    return RuleWorkspace(shutil.copytree(rule_workspace_directory, tmp_path / "workspace"))


@pytest.fixture
def reused_stores():
    """Keep each working database open, as a run does. The test must not replace its file."""
    with reuse_stores():
        yield


@pytest.fixture
def short_type_training(monkeypatch):
    """For a test that trains a model and does not depend on inferred types."""
    monkeypatch.setattr("factmill.models.side.type_classifier.STEP_COUNT", 10)
