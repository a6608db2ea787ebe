import shutil

import pytest

from tests.temporal.news import Newsroom, make_newsroom


@pytest.fixture(scope="session")
def published_news(tmp_path_factory):
    workspace = make_newsroom(tmp_path_factory.mktemp("news"))
    workspace.run()
    return workspace


@pytest.fixture
def news(published_news, tmp_path):
    return Newsroom(shutil.copytree(published_news.path, tmp_path / "news"))
