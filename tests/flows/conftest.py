from multiprocessing import forkserver

import pytest


@pytest.fixture(scope="session")
def fork_server():
    """Start it before Dask does, which would set a preload list of its own."""
    forkserver.set_forkserver_preload(["tests.flows.preload"])
    forkserver.ensure_running()
