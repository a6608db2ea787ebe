"""Creating a workspace. Existing files are never overwritten."""

import shutil
from pathlib import Path

import factmill
from factmill.errors import InputError
from factmill.formats.kb import TABLES
from factmill.layout import Layout
from factmill.settings import build_settings_template

EXAMPLE = Path(factmill.__file__).with_name("example")


def create_empty_workspace(root: Path) -> None:
    """Create the missing files under `root`. Do nothing if factmill.toml exists."""
    layout = Layout(root)
    if layout.settings.exists():
        return
    for directory in ("kb", "corpus"):
        (root / directory).mkdir(parents=True, exist_ok=True)
    if not any((root / "kb").iterdir()):
        for name, table in TABLES.items():
            header = ",".join(table.columns)
            (root / "kb" / f"{name}.csv").write_text(header + "\n", "utf-8")
    layout.settings.write_text(build_settings_template(), "utf-8")


def create_example_workspace(root: Path) -> None:
    """Copy the example into the empty directory `root`, unless it is there already."""
    readme = root / "README.md"
    if readme.is_file() and readme.read_bytes() == (EXAMPLE / "README.md").read_bytes():
        return
    if root.exists() and (root.is_file() or any(root.iterdir())):
        raise InputError(f"{root} is not empty. Give the demo a new directory.")
    # README.md is copied last, to mark a complete copy. File modes are not copied.
    for path in sorted(EXAMPLE.rglob("*.*"), key=lambda path: path.name == readme.name):
        destination = root / path.relative_to(EXAMPLE)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, destination)
    create_empty_workspace(root)
