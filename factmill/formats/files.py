"""File access with decompression and size limits, and error translation for parsers."""

import bz2
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from factmill.formats.records import FormatError, UnavailableError

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
MAX_BYTES = 2**30  # For the formats that are read whole.
BLOCK_BYTES = 2**20


def split_file_name(path: Path) -> tuple[str, str]:
    """Return the lower-case stem and suffix of `path`, without .gz or .bz2."""
    name = Path(path.name.lower())
    uncompressed = Path(name.stem) if name.suffix in OPENERS else name
    return uncompressed.stem, uncompressed.suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    opener = OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rb") as file:
            yield file
    except (EOFError, zlib.error, OSError) as error:
        if opener is open or getattr(error, "errno", None):
            raise
        raise FormatError(
            f"it is truncated or corrupt, and cannot be decompressed ({error})"
        ) from None


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    blocks, size = [], path.stat().st_size
    if size <= limit:
        with open_bytes(path) as file:
            size = 0
            while size <= limit and (block := file.read(BLOCK_BYTES)):
                blocks.append(block)
                size += len(block)
    if size > limit:
        raise FormatError(f"it is larger than {limit // 2**20:,} MiB; split it")
    return b"".join(blocks)


def import_optional(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise UnavailableError(
            f'reading it needs {module}; in a clone of factmill, type: pip install ".[{extra}]"'
        ) from None


@contextmanager
def translate_parse_errors(format_name: str) -> Iterator[None]:
    """Convert any exception that a parser of `format_name` raises to a FormatError."""
    try:
        yield
    except FormatError, MemoryError:
        raise
    except Exception as error:
        # Bytes that a library quotes may be document text, which must not reach the logs.
        cause = re.split(r"\n|:? b['\"]", str(error).strip())[0][:200] or type(error).__name__
        raise FormatError(f"it cannot be read as {format_name} ({cause})") from None
