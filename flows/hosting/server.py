"""factmill's own Prefect server: on loopback, behind a password, with its data in the workspace."""

import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from factmill.atomic import replace_atomically
from factmill.errors import FactmillError

HOST = "127.0.0.1"
START_TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Server:
    url: str
    auth: str
    home: Path

    def wait_until_ready(self) -> None:
        """The socket already listens, so one request waits until the server is ready or dead."""
        import httpx

        try:
            health = httpx.get(
                f"{self.url}/api/health", timeout=START_TIMEOUT_SECONDS, trust_env=False
            )
            health.raise_for_status()
        except httpx.HTTPError:
            log = self.home / "server.log"
            last_line = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
            raise FactmillError(
                f"Prefect's server did not start ({last_line}). See {log}."
            ) from None


@contextmanager
def run_persistent_server(home: Path, *, port: int) -> Iterator[Server]:
    """A full server, on which schedules fire. It keeps 30 days of runs."""
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not (login := home / "login").exists():
        with replace_atomically(login) as temporary_path:
            temporary_path.touch(0o600)
            temporary_path.write_text(_generate_auth(), "utf-8")
    auth = login.read_text("utf-8").strip()
    settings = {
        "PREFECT_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(30 * 24 * 3600),
    }
    with _start_server(home, "persistent", port, auth, settings) as server:
        server.wait_until_ready()
        yield server


@contextmanager
def run_temporary_server(home: Path) -> Iterator[Server]:
    """A server for one run. It starts from a copy of an empty database, which skips Prefect's
    migrations, bounds the size of `home`, and cannot be corrupted by a kill."""
    template, database = home / f"blank-{version('prefect')}.db", home / "prefect.db"
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    for path in home.glob("*.db*"):
        if path != template:
            path.unlink()
    if is_migrated := template.exists():
        shutil.copyfile(template, database)
    settings = {
        "PREFECT_SERVER_UI_ENABLED": "false",
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": str(not is_migrated),
    }
    with _start_server(home, "temporary", 0, _generate_auth(), settings) as server:
        if not is_migrated:
            server.wait_until_ready()
            with (
                replace_atomically(template) as temporary_path,
                closing(sqlite3.connect(database)) as source,
                closing(sqlite3.connect(temporary_path)) as copy,
            ):
                source.backup(copy)
        yield server


def _generate_auth() -> str:
    return f"factmill:{secrets.token_urlsafe(18)}"


@contextmanager
def _start_server(
    home: Path, mode: str, port: int, auth: str, settings: dict[str, str]
) -> Iterator[Server]:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise FactmillError(f"Port {port} cannot be used ({error.strerror}). Set --port.") from None
    # The user's own Prefect settings may name a database that is not ours to migrate.
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PREFECT_")}
    url = f"http://{HOST}:{listener.getsockname()[1]}"
    overrides = {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///prefect.db",
        "PREFECT_SERVER_API_AUTH_STRING": auth,
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": url,
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    }
    script = Path(__file__).with_name("server_process.py")
    with listener, (home / "server.log").open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", script, str(listener.fileno()), mode],
            cwd=home,
            env=inherited | overrides | settings,
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,  # Ctrl-C stops the flow first, which still needs the server.
        )
    with process:
        yield Server(url, auth, home)
