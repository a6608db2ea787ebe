"""Reading the files of a stored model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from factmill.errors import FactmillError


@contextmanager
def translate_load_errors(path: Path) -> Iterator[None]:
    """Raise FactmillError for a truncated or missing `path`, whichever library failed on it."""
    try:
        yield
    except (FactmillError, PermissionError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise FactmillError(
            f"{path} is damaged or missing ({cause}). Restore it from a backup. Or delete "
            f"{path.parent} and type `factmill run`, which goes back to an earlier model or "
            "trains a new one."
        ) from None
