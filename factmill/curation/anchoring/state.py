"""history/anchors.json: the last known state of the judged texts and mentions."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from factmill.atomic import write_text
from factmill.layout import Layout
from factmill.storage.history import read_json


@contextmanager
def open_anchor_state(layout: Layout, section: str) -> Iterator[dict[str, Any]]:
    """Yield one section of the file, and save it if it changed. Call it while holding the lock."""
    path = layout.history / "anchors.json"
    sections = read_json(path)
    entries = dict(sections.get(section, {}))
    yield entries
    if entries != sections.get(section, {}) and layout.is_main_store:
        write_text(path, json.dumps(sections | {section: entries}))
