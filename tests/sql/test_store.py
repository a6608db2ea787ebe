import hashlib

import duckdb
import pytest

from factmill import FactmillError
from factmill.sql.store import MIGRATIONS, Store


@pytest.fixture
def path(tmp_path):
    with Store(tmp_path / "work.duckdb") as store:
        store.set_fingerprint("kept", "yes")
    return tmp_path / "work.duckdb"


def test_migrations_are_numbered_without_gaps():
    assert [int(path.name[:4]) for path in MIGRATIONS] == list(range(1, len(MIGRATIONS) + 1))


def test_a_later_migration_runs_once_and_keeps_the_data(path, tmp_path):
    later = tmp_path / "later.sql"
    later.write_text("ALTER TABLE files ADD COLUMN size BIGINT")
    for _ in range(2):
        with Store(path, migrations=[*MIGRATIONS, later]) as store:
            assert store.get_fingerprint("kept") == "yes"
            assert store.fetch_value("SELECT count(size) FROM files") == 0
    with pytest.raises(FactmillError, match="Upgrade factmill"):
        Store(path)


def test_a_failed_migration_changes_nothing(path, tmp_path):
    broken = tmp_path / "broken.sql"
    broken.write_text("DELETE FROM stamps; SELECT nonsense")
    with pytest.raises(duckdb.Error):
        Store(path, migrations=[*MIGRATIONS, broken])
    with Store(path) as store:
        assert store.get_fingerprint("kept") == "yes"


def test_the_split_is_a_fixed_hash_of_the_unordered_pair(path):
    with Store(path) as store:
        for n in range(40):
            bucket = int(hashlib.md5(f"a\x1fb{n}".encode()).hexdigest()[:8], 16) % 10
            expected = {0: "test", 1: "validation"}.get(bucket, "train")
            actual = store.fetch_value("SELECT [split_of('a', $b), split_of($b, 'a')]", b=f"b{n}")
            assert actual == [expected, expected]


def test_extensions_are_never_downloaded(path):
    with Store(path) as store:
        assert store.fetch_value("SELECT current_setting('autoinstall_known_extensions')") is False


@pytest.mark.parametrize("share", [0, 0.001, 0.02, 0.3, 0.9])
def test_truncated_database_raises_a_clear_error(path, share):
    with Store(path) as store:
        store.execute("CREATE TABLE big AS SELECT md5(range::VARCHAR) AS x FROM range(100000)")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(FactmillError, match=r"work\.duckdb is damaged"), Store(path) as store:
        store.fetch_value("SELECT max(x || '') FROM big")
