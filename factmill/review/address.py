"""The page's address: a loopback port and a random secret.

A launcher file with mode 0600 redirects to it, so that bookmarks survive a restart. The browser is
given that file instead of the URL, since every local user can read a command line.
"""

import os
import re
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from factmill.errors import InputError

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Address:
    listener: socket.socket
    port: int
    secret: str

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/{self.secret}/"


def bind_address(launcher: Path, port: int) -> Address:
    """Bind the last address if it is free, or else a new one. A `port` of 0 means any port."""
    last_port, last_secret = _read_last_address(launcher)
    if last_port and port in (0, last_port):
        # A process that holds the port may have received the secret, so both are replaced.
        with suppress(OSError):
            return _open_listener(last_port, last_secret)
    try:
        address = _open_listener(port, secrets.token_urlsafe(16))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} cannot be used: {cause}. Give another --port.") from None
    launcher.parent.mkdir(exist_ok=True)
    launcher.unlink(missing_ok=True)
    with open(launcher, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={address.url}">\n')
    return address


def _read_last_address(launcher: Path) -> tuple[int, str]:
    """Return the port and secret in `launcher`, or (0, "") unless it is private to this user."""
    with suppress(OSError, ValueError):
        file_stat = launcher.lstat()
        is_private = file_stat.st_uid == os.getuid() and not file_stat.st_mode & 0o077
        if is_private and (match := re.search(r":(\d{1,5})/([\w-]{22})/", launcher.read_text())):
            return int(match[1]), match[2]
    return 0, ""


def _open_listener(port: int, secret: str) -> Address:
    listener = socket.create_server((HOST, port))
    # Without this, each response waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Address(listener, listener.getsockname()[1], secret)
