from factmill.curation.verdicts import VerdictRequest, record_verdicts
from factmill.tasks.publish.write_back import write_back
from factmill.values import parse_value
from tests.helpers import write_file


def test_a_date_before_the_range_of_postgres_does_not_stop_write_back(postgres, workspace):
    write_file(workspace.path / "factmill.toml", f"[write_back]\ndatabase = '{postgres.url}'\n")
    early, late = parse_value("5000 BC"), parse_value("44 BC")
    triples = [("ada", "born_in", early.id), ("will", "born_in", late.id)]
    job = workspace.build_job()
    record_verdicts(job.layout, [VerdictRequest(triple, "accepted") for triple in triples])
    write_back(job)
    query = "SELECT tail_value, CAST(tail_date AS TEXT) FROM accepted_facts ORDER BY head"
    assert postgres(query) == [(early.lexical, None), (late.lexical, "0044-01-01 BC")]
