"""The published tables with the latest verdicts, kept open for as long as the page is served."""

import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from factmill.curation.overlay import overlay_reviews
from factmill.layout import Layout
from factmill.sql.connection import open_published
from factmill.sql.session import Session, read_sql
from factmill.values import Value, is_value

Json = dict[str, Any]
PAGE_SIZE = 50


class Tables:
    """A read-only session. It does not take the workspace's lock, so it works during a run."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.run_version = self.verdicts_version = ""
        self._exit_stack, self._lock = ExitStack(), threading.RLock()
        self.refresh_tables()

    @contextmanager
    def lock_and_refresh(self) -> Iterator[None]:
        """Refresh the tables, and hold their lock for the duration of the block."""
        with self._lock:
            self.refresh_tables()
            yield

    def refresh_tables(self) -> None:
        """Reload the tables if the published file, the verdicts or the decisions changed."""
        run_version = _get_file_version(self.layout.published)
        verdicts_version = _get_file_version(self.layout.reviews)
        verdicts_version += _get_file_version(self.layout.identities)
        if is_new_run := run_version != self.run_version:
            self.close()
            connection = self._exit_stack.enter_context(open_published(self.layout.published))
            self.session = Session(connection)
        if verdicts_version != self.verdicts_version:
            overlay_reviews(self.session, self.layout)
            self.session.run("review/rejected_unlisted")
        if is_new_run:
            for name in ("review/search_names", "review/macros"):
                self.session.run(name)
        self.run_version, self.verdicts_version = run_version, verdicts_version

    def close(self) -> None:
        with self._lock:
            self.run_version = self.verdicts_version = ""
            self._exit_stack.close()

    def fetch_rows(self, name: str, /, **values: Any) -> list[Json]:
        """Return the rows of sql/review/<name>.sql."""
        return self.session.fetch_records(read_sql(f"review/{name}"), **values)

    def fetch_page(self, name: str, offset: int, limit: int = PAGE_SIZE, **values: Any) -> Json:
        """Return one page of sql/review/<name>.sql, whose column `total` counts all its rows."""
        rows = self.fetch_rows(name, limit=limit, offset=offset, **values)
        return {"rows": rows, "total": rows[0]["total"] if rows else 0}

    def fetch_triple_page(self, name: str, offset: int, **values: Any) -> Json:
        """As `fetch_page`, with the names of each row's head and tail."""
        page = self.fetch_page(name, offset, **values)
        return page | {"rows": self.add_names(page["rows"])}

    def get_names(self, ids: list[str]) -> dict[str, str]:
        """Return the name of each entity or value in `ids`. The fallback is its id."""
        name_rows = self.fetch_rows("names", ids=list(set(ids))) if ids else []
        fallback_names = {key: Value.from_id(key).name if is_value(key) else key for key in ids}
        return fallback_names | {row["entity_id"]: row["name"] for row in name_rows}

    def follow_id(self, former_id: str) -> str:
        """Return the current id of the entity or relation `former_id`."""
        return str(self.session.fetch_value("SELECT followed($id)", id=former_id))

    def add_names(self, triples: list[Json]) -> list[Json]:
        roles = ("head", "tail")
        names = self.get_names([row[f"{role}_id"] for row in triples for role in roles])
        return [row | {role: names[row[f"{role}_id"]] for role in roles} for row in triples]

    def add_reviews(self, triples: list[Json]) -> list[Json]:
        """Return `triples`, each with its active verdict under the key `review`."""
        facts = json.dumps(triples, default=str)
        reviews = self.fetch_rows("active_verdicts", facts=facts) if triples else []
        return [row | {"review": review} for row, review in zip(triples, reviews, strict=True)]


def _get_file_version(path: Path) -> str:
    if not path.exists():
        return "missing"
    file_stat = path.stat()
    return f"{file_stat.st_ino} {file_stat.st_mtime_ns} {file_stat.st_size}"
