"""Request handlers for `try` and `export`. They are slow, so they do not lock the tables."""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.background import BackgroundTask
from starlette.responses import FileResponse

from factmill.operations.export import SUFFIXES
from factmill.review.tables import Json, Tables
from factmill.workspace import Workspace


def try_text(tables: Tables, text: str) -> Json:
    facts = Workspace(tables.layout.root).try_text(text)
    return {"facts": facts.to_dict("records"), "names": facts.attrs["names"]}


def export_facts(
    tables: Tables,
    format: str,
    proposed: bool = False,
    min_score: float = 0.0,
    since: str | None = None,
) -> FileResponse:
    """The Left-Out header has the number of facts that `format` cannot express, and the first."""
    suffix = min((end for end, name in SUFFIXES.items() if name == format), key=len, default="")
    with ExitStack() as stack:
        path = Path(stack.enter_context(TemporaryDirectory()), f"facts{suffix}")
        omitted = Workspace(tables.layout.root).export(
            path, format=format, proposed=proposed, min_score=min_score, since=since
        )
        if path.is_dir():
            path = Path(shutil.make_archive(str(path), "zip", path))
        headers = {"Left-Out": json.dumps([len(omitted), "".join(omitted[:1])[:500]])}
        cleanup = BackgroundTask(stack.pop_all().close)
        return FileResponse(path, headers=headers, filename=path.name, background=cleanup)
