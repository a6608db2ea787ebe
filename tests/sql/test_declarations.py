import re
from collections import defaultdict

import duckdb
import pytest

from factmill.sql.declarations import load_declarations
from factmill.sql.session import read_sql
from factmill.sql.store import Store
from tests.sql.parsing import infer_declaration

FILES = load_declarations()


def list_macro_tables(name):
    """A file may also declare the tables of another file whose macros it calls."""
    called = set(re.findall(r"(\w+)\(", read_sql(name)))
    return {
        table
        for other, file in FILES.items()
        if other != name and called & set(re.findall(r"MACRO (\w+)", read_sql(other)))
        for table in file.reads | file.makes
    }


@pytest.mark.parametrize("name", FILES)
def test_a_declaration_is_complete_and_true(name):
    declaration, actual = FILES[name], infer_declaration(read_sql(name))
    assert (declaration.makes, declaration.changes) == (actual.makes, actual.changes)
    assert actual.reads <= declaration.reads | declaration.changes
    assert declaration.reads <= actual.reads | actual.changes | list_macro_tables(name)


def test_each_table_has_one_maker():
    makers = defaultdict(list)
    for name, file in FILES.items():
        # These stand in for the tables of facts.duckdb, which is another database.
        for table in (
            file.makes if name not in ("reviews/overlay", "read/format1", "read/undated") else ()
        ):
            makers[table].append(name)
    assert {table: names for table, names in makers.items() if len(names) > 1} == {}


def test_parser_finds_tables_in_ctes_and_subqueries():
    actual = infer_declaration(
        "CREATE TABLE a AS WITH b AS (FROM b), c AS (FROM d) FROM c, b; "
        "DELETE FROM e WHERE x IN (FROM a JOIN f USING (x)); UPDATE g SET x = 1 FROM h"
    )
    assert actual == ({"b", "d", "f", "h"}, {"a"}, {"e", "g"})


def test_a_missing_input_names_its_maker(tmp_path):
    message = "sql/check/relations.sql needs the table coverage.* Run sql/align/bags.sql first"
    with Store(tmp_path / "work.duckdb") as store:
        with pytest.raises(duckdb.CatalogException, match=message):
            store.run("check/relations", min_examples=3)
        with pytest.raises(duckdb.CatalogException, match=message):
            store.query(read_sql("check/relations"), min_examples=3).fetchall()
