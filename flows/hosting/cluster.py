"""Shards as Prefect tasks on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from factmill import __version__
from factmill.errors import FactmillError, InputError

TIMEOUT_SECONDS = 60  # For the scheduler, or for a worker when there is none.
QUEUED_SHARDS_PER_WORKER = 3


@task(name="shard", cache_policy=NO_CACHE, persist_result=False)
def _run_shard(work: Callable[[Path], Path], shard: Path) -> Path:
    return work(shard)


def map_on_dask(
    address: str, work: Callable[[Path], Path], shards: Iterable[Path]
) -> Iterator[Path]:
    """Yield the results in shard order. Dask reschedules a lost worker's shards."""
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise InputError('dask_scheduler needs an extra: pip install ".[dask]"') from None
    with DaskTaskRunner(address=address, client_kwargs={"timeout": TIMEOUT_SECONDS}) as runner:
        try:
            client = runner.client
        except (OSError, ValueError) as error:
            raise FactmillError(
                f"The Dask scheduler at {address} does not answer ({error}). Start it, or unset "
                "dask_scheduler."
            ) from None
        _check_versions(client)
        pending: deque[Any] = deque()
        for shard in shards:
            pending.append(runner.submit(_run_shard, {"work": work, "shard": shard}))
            if len(pending) > QUEUED_SHARDS_PER_WORKER * len(client.nthreads()):
                yield _wait_for_result(client, pending.popleft())
        while pending:
            yield _wait_for_result(client, pending.popleft())


def _check_versions(client: Any) -> None:
    """This also imports factmill there before Prefect, which turns Prefect's analytics off."""
    version_call = (resolve_name, "factmill:__version__")
    try:
        versions = {client.run_on_scheduler(*version_call), *client.run(*version_call).values()}
    except ImportError:
        versions = {None}
    if versions != {__version__}:
        raise FactmillError(f"The Dask scheduler and every worker need factmill {__version__}.")


def _wait_for_result(client: Any, future: Any) -> Path:
    from distributed import KilledWorker

    while True:
        try:
            return Path(future.result(timeout=TIMEOUT_SECONDS))
        except TimeoutError:
            if future.wrapped_future.done():
                raise
            if not client.nthreads():
                raise FactmillError("The Dask cluster has no workers. Start some.") from None
        except KilledWorker:
            raise FactmillError("One shard killed several Dask workers. See their logs.") from None
