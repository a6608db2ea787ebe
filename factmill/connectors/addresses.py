"""Database addresses and credential lookup."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from factmill.errors import InputError
from factmill.layout import Layout
from factmill.settings import Settings
from factmill.settings.databases import KINDS, URL

Role = Literal["kb", "corpus", "write_back"]
ROLES: tuple[Role, ...] = get_args(Role)
SQLITE_HEADER = b"SQLite format 3\0"


@dataclass(frozen=True)
class Address:
    """A database's location and the sources of its credentials, never the credentials."""

    kind: str  # postgresql, sqlite, sparql or duckdb
    location: str  # A URL, or a file's full path.
    role: Role
    block: str = ""  # The name of a Prefect Secret block.

    def __str__(self) -> str:
        return self.location.partition("?")[0]

    @property
    def name(self) -> str:
        """The file or database name, which is independent of its directory and host."""
        return str(self).rpartition("/")[2]

    @property
    def login_variable(self) -> str:
        return f"FACTMILL_{self.role.upper()}_LOGIN"

    def read_login(self) -> str:
        """Read the credentials from the environment or the Secret block. Do not store them."""
        return os.environ.get(self.login_variable) or (
            self._read_secret_block() if self.block else ""
        )

    def _read_secret_block(self) -> str:
        from prefect.blocks.system import Secret
        from prefect.context import FlowRunContext

        message = (
            f"The Secret block {self.block!r} (logins.{self.role}) cannot be read. It must hold "
            "text, and be on the Prefect server that PREFECT_API_URL names."
        )
        if not (os.environ.get("PREFECT_API_URL") or FlowRunContext.get()):
            raise InputError(message)
        try:
            secret = Secret.load(self.block, _sync=True).get()  # type: ignore[call-arg, union-attr]
        except Exception as error:  # Only its type is shown, since it may quote the block.
            raise InputError(f"{message} ({type(error).__name__})") from None
        if not isinstance(secret, str):
            raise InputError(message)
        return secret


def resolve_address(role: Role, layout: Layout, settings: Settings) -> Address | None:
    """Return None if the setting for `role` names a directory or a non-SQLite file."""
    setting = settings.write_back.database if role == "write_back" else getattr(settings, role)
    if not (url := URL.fullmatch(setting)):
        with suppress(OSError):
            if (path := layout.resolve_path(setting)).is_file():
                with path.open("rb") as file:
                    if file.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
                        return Address("sqlite", str(path), role)
        return None
    scheme = url["scheme"].lower()
    if KINDS[scheme] == "sqlite":
        return Address("sqlite", str(_resolve_sqlite_path(url["rest"], layout)), role)
    location = f"{scheme if KINDS[scheme] == 'sparql' else 'postgresql'}://{url['rest']}"
    return Address(KINDS[scheme], location, role, getattr(settings.logins, role))


def _resolve_sqlite_path(url_path: str, layout: Layout) -> Path:
    """sqlite:///a.db is relative and sqlite:////a.db absolute; tolerate a missing slash."""
    relative_path = layout.resolve_path(url_path.removeprefix("/"))
    absolute_path = layout.resolve_path(url_path)
    is_absolute = absolute_path.is_file() and not relative_path.is_file()
    return absolute_path if is_absolute else relative_path
