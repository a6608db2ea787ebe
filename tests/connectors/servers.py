"""Real database servers on loopback, which a test can stop and start again."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sysconfig
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import httpx
import psycopg

PASSWORD = "s3cr@t:/ 100%"
STARTUP_TIMEOUT_SECONDS = 120


def find_executable(name):
    """Debian keeps PostgreSQL's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    directories = [sysconfig.get_path("scripts"), os.environ["PATH"], *map(str, debian)]
    return shutil.which(name, path=os.pathsep.join(directories))


class Server:
    kill_signal = signal.SIGKILL

    def __init__(self, directory):
        self.directory, self.process, self.as_user = directory, None, {}
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]

    @classmethod
    @contextmanager
    def run_temporary(cls, *arguments):
        with TemporaryDirectory() as directory:
            server = cls(Path(directory), *arguments)
            try:
                server.start()
                yield server
            finally:
                server.stop()

    def start(self):
        if self.process:
            return
        log, deadline = self.directory / "log", time.monotonic() + STARTUP_TIMEOUT_SECONDS
        with log.open("ab") as out:
            self.process = subprocess.Popen(
                self.build_command(), cwd=self.directory, stdout=out, stderr=out, **self.as_user
            )
        while True:
            try:
                self.ping()
                return
            except psycopg.OperationalError, httpx.TransportError:
                assert self.process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)

    def stop(self):
        """Kill the server, as in a crash."""
        if self.process:
            self.process.send_signal(self.kill_signal)
            self.process.wait()
            self.process = None


class PostgresServer(Server):
    kill_signal = signal.SIGQUIT  # Also terminates the server's child processes.

    def __init__(self, directory):
        super().__init__(directory)
        if os.geteuid() == 0:  # It refuses to run as root.
            user = pwd.getpwnam("nobody")
            os.chown(directory, user.pw_uid, user.pw_gid)
            self.as_user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        (directory / "password").write_text(PASSWORD)
        (directory / "password").chmod(0o644)
        options = "-D data -U mill --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        command_line = [find_executable("initdb"), *options.split()]
        subprocess.run(command_line, cwd=directory, check=True, capture_output=True, **self.as_user)

    def build_command(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} -F -c unix_socket_directories="
        return [Path(find_executable("initdb")).resolve().with_name("postgres"), *options.split()]

    def ping(self):
        self.connect(self.get_url("postgres")).close()

    def get_url(self, name):
        return f"postgresql://127.0.0.1:{self.port}/{name}"

    def connect(self, url):
        return psycopg.connect(url, user="mill", password=PASSWORD, autocommit=True)

    def create_database(self):
        with self.connect(self.get_url("postgres")) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'kb_{uuid4().hex}')}")
        return self.get_url(name)


class OxigraphServer(Server):
    def __init__(self, directory, *options):
        super().__init__(directory)
        self.options, self.url = options, f"http://127.0.0.1:{self.port}"

    def build_command(self):
        arguments = ["--location", "data", "--bind", f"127.0.0.1:{self.port}"]
        return [find_executable("oxigraph"), "serve", *arguments, *self.options]

    def ping(self):
        self.select("SELECT * {}")

    def post(self, path, text):
        response = httpx.post(f"{self.url}/{path}", data={path: text}, trust_env=False)
        return response.raise_for_status()

    def select(self, query):
        results = self.post("query", query).json()
        names = results["head"]["vars"]
        return sorted(
            tuple(row[n]["value"] for n in names) for row in results["results"]["bindings"]
        )


class VirtuosoServer(Server):
    """Its administrator's login is dba:dba."""

    def __init__(self, directory):
        super().__init__(directory)
        self.url = f"http://127.0.0.1:{self.port}"
        with socket.create_server(("127.0.0.1", 0)) as listener:
            sql_port = listener.getsockname()[1]
        (directory / "virtuoso.ini").write_text(
            "[Database]\nDatabaseFile = v.db\nErrorLogFile = v.log\nTransactionFile = v.trx\n"
            "xa_persistent_file = v.pxa\nTempStorage = TempDatabase\n"
            "[TempDatabase]\nDatabaseFile = t.db\nTransactionFile = t.trx\n"
            f"[Parameters]\nServerPort = 127.0.0.1:{sql_port}\nDisableUnixSocket = 1\n"
            f"[HTTPServer]\nServerPort = 127.0.0.1:{self.port}\nServerThreads = 4\n"
            "[SPARQL]\nResultSetMaxRows = 10000\n"
        )

    def build_command(self):
        return [find_executable("virtuoso-t"), "-f", "-c", "virtuoso.ini"]

    def ping(self):
        self.select("SELECT (1 AS ?n) {}")

    def post(self, operation, text):
        response = httpx.post(
            f"{self.url}/sparql-auth",
            data={operation: text},
            headers={"Accept": "application/sparql-results+json"},
            auth=httpx.DigestAuth("dba", "dba"),
            trust_env=False,
        )
        return response.raise_for_status()

    select = OxigraphServer.select
