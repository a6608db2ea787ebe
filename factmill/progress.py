"""Progress bars with time estimates, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import ceil
from typing import Any

from tqdm import tqdm

logger = logging.getLogger(__name__)

BAR_FORMAT = "{desc}: {percentage:3.0f}% |{bar:20}| {n}/{total} {unit}, {remaining} left{run}"

Listener = Callable[[str, float], None]  # Receives a bar's label and its percentage.

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_expected_end: ContextVar[float] = ContextVar("expected end", default=0.0)  # By time.monotonic.


@contextmanager
def report_progress(listener: Listener) -> Iterator[None]:
    """Pass the progress of every bar in the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def expect_duration(seconds: float | None) -> Iterator[None]:
    """Log the estimate for the whole run, and count it down beside every bar in the block."""
    if seconds:
        logger.info("This run will take about %d min.", ceil(seconds / 60))
    token = _expected_end.set(time.monotonic() + (seconds or 0))
    try:
        yield
    finally:
        _expected_end.reset(token)


class ProgressBar(tqdm):  # type: ignore[type-arg]
    @property
    def format_dict(self) -> Any:
        minutes = ceil((_expected_end.get() - time.monotonic()) / 60)
        return {**super().format_dict, "run": f" (run: about {minutes} min)" * (minutes > 0)}

    def update(self, n: float = 1) -> bool | None:
        was_displayed = super().update(n)
        if (listener := _listener.get()) and self.total and not self.disable:
            listener(self.desc, min(100 * self.n / self.total, 100))
        return was_displayed


def create_progress_bar(label: str, total: int, unit: str, *, done: int = 0) -> ProgressBar:
    """Return a bar that appears after a short delay. Without a TTY it is redrawn rarely."""
    interval = 0.2 if sys.stderr.isatty() else 15
    return ProgressBar(
        desc=label,
        total=total,
        initial=done,
        unit=unit,
        delay=2,
        position=0,  # A bar within another takes its line, with no cursor movements in a log.
        mininterval=interval,
        maxinterval=interval,
        smoothing=0.05,
        bar_format=BAR_FORMAT,
    )
