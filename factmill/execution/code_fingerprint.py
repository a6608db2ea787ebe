"""A hash of the code behind a module: its Python and SQL, and those of the modules it imports.

Comments, docstrings and formatting do not affect it. Third-party libraries are not included.
"""

import ast
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from factmill.atomic import write_text
from factmill.layout import Layout
from factmill.sql.declarations import list_derived_tables, parse_declaration
from factmill.sql.store import compute_digest

ROOT_PACKAGES = ["factmill", "factmill.flows", "factmill.models", "factmill.sql", "factmill.tasks"]
SOURCE_SUFFIXES = (".py", ".sql", ".toml")
# Group 1 is a token. A comment matches with an empty group.
SQL_TOKEN = re.compile(r"""--.*|('[^']*'|"[^"]*"|\w+|\S)""")


class SourceSummary(NamedTuple):
    content_hash: str
    references: frozenset[str]  # Candidates for keys of `list_sources()`.


def get_code_fingerprint(layout: Layout, module: str) -> str:
    """Cached in the workspace by the hash of the sources, so that an idle run parses nothing."""
    path, source_hash = layout.private / "code_fingerprints.json", _hash_sources()
    fingerprints: dict[str, str] = {}
    with suppress(OSError, ValueError):
        fingerprints = json.loads(path.read_bytes()).get(source_hash, {})
    if module not in fingerprints:
        fingerprints[module] = compute_code_fingerprint(module)
        if layout.is_main_store:
            with suppress(OSError):
                write_text(path, json.dumps({source_hash: fingerprints}))
    return fingerprints[module]


def compute_code_fingerprint(module: str) -> str:
    return compute_digest(
        sorted(_summarize_module(name).content_hash for name in find_dependencies(module))
    )


def find_dependencies(module: str) -> set[str]:
    """The keys of `list_sources()` that are reachable from `module`."""
    reached: set[str] = set()
    pending = {module}
    while pending := (pending & list_sources().keys()) - reached:
        reached |= pending
        pending = {
            reference for name in pending for reference in _summarize_module(name).references
        }
    return reached


@cache
def list_sources() -> dict[str, Path]:
    """Source files by the name that code uses: factmill.sql.store, align/bags, or a file's path."""
    sources = {}
    for package in ROOT_PACKAGES:
        root = Path(str(files(package)))
        for path in root.rglob("*"):
            parts = path.relative_to(root).with_suffix("").parts
            if path.suffix == ".py":
                sources[".".join([package, *parts]).removesuffix(".__init__")] = path
            elif path.suffix in SOURCE_SUFFIXES:
                sources["/".join(parts[-2:] if path.suffix == ".sql" else parts)] = path
    del sources["factmill"]  # It holds `__version__`, and imports everything through `Workspace`.
    del sources[__name__]
    return sources


@cache
def _hash_sources() -> str:
    contents = (path.read_bytes() for _, path in sorted(list_sources().items()))
    return hashlib.sha256(b"\0".join(contents)).hexdigest()


@cache
def _summarize_module(name: str) -> SourceSummary:
    path = list_sources()[name]
    return summarize_source(path.read_text("utf-8"), path.suffix)


def summarize_source(text: str, suffix: str) -> SourceSummary:
    if suffix == ".py":
        tree = ast.parse(text, optimize=2)  # Level 2 removes docstrings.
        return SourceSummary(compute_digest(ast.dump(tree)), frozenset(_find_references(tree)))
    if suffix == ".sql":
        references = filter(None, map(list_derived_tables().get, parse_declaration(text).reads))
        return SourceSummary(
            compute_digest(*filter(None, SQL_TOKEN.findall(text))), frozenset(references)
        )
    return SourceSummary(compute_digest(text), frozenset())


def _find_references(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(str(module), names):
                yield from (module, *(f"{module}.{alias.name}" for alias in names))
            case ast.Constant("factmill.linking"):  # The package that holds the word lists.
                yield from (name for name in list_sources() if name.startswith("linking/"))
            case ast.Constant(str(value)) if "/" in value:
                yield value
            case ast.Call(ast.Attribute(attr="build_table"), [ast.Constant(str(table)), *_]):
                yield list_derived_tables().get(table, "")
