"""Which Prefect API the flows report to when factmill itself starts them."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from factmill.errors import FactmillError
from factmill.flows.hosting.server import HOST, Server


@contextmanager
def use_prefect_api(
    local_server: AbstractContextManager[Server], on_startup: Callable[[], object] = lambda: None
) -> Iterator[Server | None]:
    """Use the calling flow's API or PREFECT_API_URL, or else start `local_server` and call
    `on_startup` while it starts. A Prefect profile is ignored: summaries contain KB names, which
    must not reach a Prefect Cloud account that was configured for other work."""
    if _is_inside_flow():
        yield None
    elif url := os.environ.get("PREFECT_API_URL"):
        with _use_external_api(url), _suppress_console_logs():
            yield None
    else:
        with local_server as server, _use_local_api(server, on_startup), _suppress_console_logs():
            yield server


def has_api() -> bool:
    """Whether there is a persistent Prefect server, to which every run must be reported."""
    return _is_inside_flow() or bool(os.environ.get("PREFECT_API_URL"))


def _is_inside_flow() -> bool:
    if "prefect" not in sys.modules:
        return False
    from prefect.context import FlowRunContext

    return FlowRunContext.get() is not None


@contextmanager
def _use_external_api(url: str) -> Iterator[None]:
    from prefect.settings import temporary_settings

    # Prefect read the environment when it was imported, which may be before these were set.
    names = {"api.url": "URL", "api.key": "KEY", "api.auth_string": "AUTH_STRING"}
    values = {key: os.environ.get(f"PREFECT_API_{name}") for key, name in names.items()}
    updates: dict[Any, str] = {key: value for key, value in values.items() if value}
    with temporary_settings(updates):
        _check_login(url)
        yield


def _check_login(url: str) -> None:
    """By reading a run, since a server answers its health check without a login."""
    import httpx
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            if error := client.api_healthcheck():
                raise error
            client.read_flow_runs(limit=1)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if isinstance(error, httpx.HTTPStatusError) and error.response.status_code in (401, 403):
            raise FactmillError(
                f"The Prefect server at {url} refuses the login. Set PREFECT_API_AUTH_STRING (for "
                "Prefect Cloud, PREFECT_API_KEY), or unset PREFECT_API_URL."
            ) from None
        raise FactmillError(
            f"The Prefect server at {url} does not answer ({error}). Start it, or unset "
            "PREFECT_API_URL."
        ) from None


@contextmanager
def _use_local_api(server: Server, on_startup: Callable[[], object]) -> Iterator[None]:
    # Requests to the local server must bypass any proxy.
    bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if HOST not in bypassed and bypassed != "*":
        os.environ["no_proxy"] = f"{bypassed},{HOST}".lstrip(",")

    # These imports take a second or two, which the server uses to start.
    from prefect.settings import temporary_settings

    import factmill.flows.stages  # noqa: F401

    on_startup()
    server.wait_until_ready()
    drain_workers()
    with temporary_settings(
        {
            "home": server.home,
            "api.url": f"{server.url}/api",
            "api.auth_string": server.auth,
            "api.key": None,
        }
    ):
        try:
            yield
        finally:
            drain_workers()


def drain_workers() -> None:
    """Prefect's event and log workers stay bound to the first server that they used."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # Inside an event loop, as in a notebook, these would only return coroutines.
    with ThreadPoolExecutor(1) as thread:
        for worker in (APILogWorker, EventsWorker):
            thread.submit(worker.drain_all, timeout=10).result()


@contextmanager
def _suppress_console_logs() -> Iterator[None]:
    """Prefect's log goes to its server. The console gets it if PREFECT_LOGGING_LEVEL is set."""
    import prefect.flows  # noqa: F401  It adds the console handler.

    def is_shown(record: logging.LogRecord) -> bool:
        return not record.name.startswith("prefect")

    with ExitStack() as stack:
        if "PREFECT_LOGGING_LEVEL" not in os.environ:
            for handler in logging.getLogger().handlers:
                handler.addFilter(is_shown)
                stack.callback(handler.removeFilter, is_shown)
        yield
