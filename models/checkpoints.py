"""Loading pretrained checkpoints and stored weights, with a message where that fails."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import constants as hub
from transformers.utils import logging

from factmill.errors import InputError

PROBE_TIMEOUT_SECONDS = 10
# Mirrors of the hub are often given a timeout of decades, which overflows in the hub's client.
MAX_TIMEOUT_SECONDS = 24 * 60 * 60
OVERLOAD_STATUSES = (429, 502, 503, 504)


def disable_transformers_logging() -> None:
    logging.set_verbosity_error()
    logging.disable_progress_bar()


@contextmanager
def use_hub_cache_fallback(name: str) -> Iterator[None]:
    """Load a checkpoint quietly. If the hub cannot be reached, its cache is used at once: the hub's
    client would first retry each file for half a minute."""
    disable_transformers_logging()
    hub.HF_HUB_ETAG_TIMEOUT = min(hub.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_SECONDS)
    was_offline = hub.HF_HUB_OFFLINE
    uses_hub = not (was_offline or Path(name).is_dir())
    outage = _probe_hub() if uses_hub else None
    hub.HF_HUB_OFFLINE = was_offline or outage is not None
    try:
        yield
    except (OSError, ValueError, httpx2.HTTPError) as error:
        # transformers reports some failed downloads as a missing file, with no cause.
        cause = outage or (_probe_hub(OVERLOAD_STATUSES) if uses_hub else None) or error
        summary = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(
            f"The encoder {name!r} could not be loaded. Set model.encoder to a directory or to a "
            f"Hugging Face name that this machine can reach. ({summary})"
        ) from cause
    finally:
        hub.HF_HUB_OFFLINE = was_offline


def _probe_hub(failing_statuses: Container[int] = ()) -> Exception | None:
    """The error, if the hub cannot be reached or answers with one of `failing_statuses`."""
    try:
        status = httpx2.head(hub.ENDPOINT, timeout=PROBE_TIMEOUT_SECONDS).status_code
    except httpx2.TransportError as error:
        return error
    return ConnectionError(f"The hub answers {status}.") if status in failing_statuses else None
