"""Runs the flows on a schedule until this process exits."""

import hashlib
import logging
from typing import Any

from prefect import Flow, serve
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType
from tzlocal import get_localzone_name

from factmill.errors import InputError
from factmill.flows.hosting.api import use_prefect_api
from factmill.flows.hosting.server import run_persistent_server
from factmill.flows.retrain import retrain
from factmill.flows.update import update
from factmill.layout import Layout
from factmill.storage.lock import lock_workspace

logger = logging.getLogger(__name__)


def serve_flows(
    layout: Layout, *, cron: str, train_cron: str | None, timezone: str | None, port: int
) -> None:
    timezone = timezone or get_localzone_name() or "UTC"
    schedules: dict[Flow[..., Any], Schedule] = {update: _build_schedule(cron, timezone)}
    if train_cron:
        schedules[retrain] = _build_schedule(train_cron, timezone)
    # Each workspace on a shared server gets its own deployments, whatever its directory name.
    name = "workspace-" + hashlib.sha256(bytes(layout.root)).hexdigest()[:8]
    with (
        lock_workspace(layout, "serve", wait=False, name="serve"),
        use_prefect_api(run_persistent_server(layout.prefect / "serve", port=port)) as server,
    ):
        deployments: list[Any] = [
            flow.to_deployment(
                name,
                schedule=schedule,
                parameters={"workspace": str(layout.root)},
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
            for flow, schedule in schedules.items()
        ]
        for flow, schedule in schedules.items():
            logger.info("Serving %s/%s at %r (%s).", flow.name, name, schedule.cron, timezone)
        if server:
            logger.info(
                "Prefect's page is %s; the login is in %s.", server.url, server.home / "login"
            )
        # The schedule stays active after shutdown, so a missed run executes on restart.
        serve(*deployments, pause_on_shutdown=False, print_starting_message=False, limit=1)


def _build_schedule(cron: str, timezone: str) -> Schedule:
    from prefect.client.schemas.schedules import CronSchedule

    try:
        CronSchedule(cron=cron, timezone=timezone)
    except ValueError:
        raise InputError(
            f"{cron!r} in the time zone {timezone!r} is not a schedule. For 02:00 every night, "
            'write --cron "0 2 * * *"; a time zone is a name such as Europe/Paris.'
        ) from None
    return Cron(cron, timezone=timezone)
