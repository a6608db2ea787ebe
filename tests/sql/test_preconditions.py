import pytest

from factmill.sql.connection import connect
from factmill.sql.session import PRECONDITION, Session
from tests.helpers import append_text, write_file

SCRIPT = """
-- if rows: first_input
-- if rows: second_input WHERE x > 0
CREATE TABLE created AS SELECT $value AS x;

-- if rows: first_input
INSERT INTO created VALUES (2);
"""


@pytest.mark.parametrize(
    ("first", "second", "expected"), [([], [0], []), ([], [1], [1]), ([0], [], [1, 2])]
)
def test_statement_writes_rows_only_if_a_precondition_holds(first, second, expected):
    session = Session(connect())
    for name, values in [("first_input", first), ("second_input", second)]:
        session.execute(f"CREATE TABLE {name} AS SELECT unnest($x::INTEGER[]) AS x", x=values)
    session.execute(SCRIPT, value=1)
    assert session.fetch_column("SELECT x FROM created ORDER BY x") == expected


def test_skipped_statements_would_have_written_no_rows(small, monkeypatch):
    row_counts = []

    def execute_unconditionally(session, statement, values):
        sources = PRECONDITION.findall(statement.query)
        is_skipped = sources and not any(map(session._has_rows, sources))
        parameters = {name: values[name] for name in statement.named_parameters}
        result = session.connection.execute(statement, parameters).fetchall()
        if is_skipped:
            row_counts.append(result[0][0])

    monkeypatch.setattr(Session, "_execute_statement", execute_unconditionally)
    small.run(train=False)
    small.accept("ada", "born_in", "paris")
    append_text(small.path / "kb/triples.csv", "ada,birth_date,1815-12-10\n")
    write_file(small.path / "corpus/a.txt", "Ada Lovelace left London in 1815.")
    small.run(train=False)
    assert set(row_counts) == {0}
