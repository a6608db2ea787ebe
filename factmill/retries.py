"""The limits on retrying an HTTP request, and the parser of its Retry-After header."""

import time
from email.utils import mktime_tz, parsedate_tz

MAX_ATTEMPTS = 5
MAX_RETRY_DELAY_SECONDS = 300


def parse_retry_after(header: str) -> float | None:
    """Return the delay in seconds. `header` is a number of seconds or an HTTP date."""
    if header.replace(".", "", 1).isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return max(mktime_tz(date) - time.time(), 0.0) if date else None
