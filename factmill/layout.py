"""The paths in a workspace. No absolute path is stored, so a workspace can be moved."""

from dataclasses import dataclass
from pathlib import Path

from factmill.errors import InputError


@dataclass(frozen=True)
class Layout:
    root: Path
    store: str = "work"  # An imported split is evaluated in a database named after it.

    @classmethod
    def from_path(cls, path: str | Path) -> Layout:
        """Return the layout of the directory `path`. Raises InputError if it is no workspace."""
        layout = cls(Path(path).expanduser().resolve())
        markers = (layout.settings, layout.root / "kb", layout.private, layout.published)
        if not any(marker.exists() for marker in markers):
            raise InputError(
                f"{layout.root} is not a workspace: it has no kb directory (with entities.csv and "
                "triples.csv) and no factmill.toml. Name one with -w, or make one with "
                "`factmill init DIR` or `factmill demo DIR`."
            )
        if "?" in str(layout.root):
            raise InputError(f"DuckDB cannot open a path that contains ?. Rename {layout.root}.")
        return layout

    @property
    def is_main_store(self) -> bool:
        """False for the stores of `try` and `evaluate`, which do not hold the user's corpus."""
        return self.store == Layout.store

    @property
    def settings(self) -> Path:
        return self.root / "factmill.toml"

    @property
    def reviews(self) -> Path:
        return self.root / "reviews.jsonl"

    @property
    def identities(self) -> Path:
        return self.root / "identities.jsonl"

    @property
    def history(self) -> Path:
        return self.root / "history"

    @property
    def splits(self) -> Path:
        return self.root / "splits"

    @property
    def published(self) -> Path:
        return self.root / "facts.duckdb"

    @property
    def private(self) -> Path:
        return self.root / ".factmill"

    @property
    def database(self) -> Path:
        return self.private / f"{self.store}.duckdb"

    @property
    def models(self) -> Path:
        return self.private / "models"

    @property
    def prefect(self) -> Path:
        return self.private / "prefect"

    def resolve_path(self, setting: str) -> Path:
        """Resolve the path `setting`, which is absolute or relative to the workspace."""
        return self.root / Path(setting).expanduser()
