import pytest

from factmill import InputError
from factmill.connectors import sparql_sink
from factmill.connectors.addresses import Address
from factmill.connectors.base import UnreachableError
from factmill.connectors.endpoint import open_endpoint
from factmill.tasks.publish.write_back import write_back
from tests.connectors.servers import VirtuosoServer, find_executable
from tests.connectors.test_sparql import (
    DICKENS_FACT,
    EXPECTED_PERIODS,
    NAMESPACE,
    PEOPLE,
    PERIODS_QUERY,
    PLACES,
    PREFIXES,
    WIKIDATA_PERIODS,
    WILL_FACT,
    WRITTEN_SUBJECTS_QUERY,
    ingest_and_query,
)
from tests.curation.rule_workspace import RuleWorkspace
from tests.helpers import (
    write_file,
)

pytestmark = pytest.mark.usefixtures("reused_stores")

VALUES = """
    :ada :height 1.651234567e0; :weight "54.32109"^^xsd:float; :share 118.691;
        :died "1852"^^xsd:gYear; :read "-0043-03-15"^^xsd:date; rdfs:comment "Gräfin 😀" .
"""


@pytest.fixture(scope="module")
def virtuoso():
    if not find_executable("virtuoso-t"):
        pytest.skip("Virtuoso is not installed (apt-get install virtuoso-opensource-7-bin)")
    with VirtuosoServer.run_temporary() as server:
        graphs = f"GRAPH :people {{ {PEOPLE} {VALUES} }} GRAPH :places {{ {PLACES} }}"
        server.post("update", f"{PREFIXES} INSERT {{ {graphs} }} WHERE {{}}")
        yield server


def test_endpoint_equals_file(virtuoso, create_workspace):
    from_file = create_workspace("kb = 'kb.ttl'")
    from_server = create_workspace(f"kb = '{virtuoso.url}/sparql'", "server")
    write_file(from_file.path / "kb.ttl", PREFIXES + PEOPLE + PLACES + VALUES)
    for table in ("kb_entities", "aliases", "triples", "relations"):
        query = f"FROM {table} ORDER BY ALL"
        assert ingest_and_query(from_server, query) == ingest_and_query(from_file, query) != []


def test_wikidata_qualifiers_give_periods(virtuoso, create_workspace):
    virtuoso.post("update", WIKIDATA_PERIODS)
    workspace = create_workspace(f"kb = '{virtuoso.url}/sparql'")
    periods = ingest_and_query(workspace, PERIODS_QUERY)
    virtuoso.post("update", f"CLEAR GRAPH <{NAMESPACE}wikidata>")
    assert periods == EXPECTED_PERIODS


def test_results_over_the_row_cap_are_complete(virtuoso, create_workspace):
    numbers = " ".join(map(str, range(101)))
    virtuoso.post(
        "update",
        f"""{PREFIXES}
        INSERT {{ GRAPH :large {{ ?s :near :x; xl:altLabel [ xl:literalForm "a" ] }} }}
        WHERE {{
            VALUES ?a {{ {numbers} }} VALUES ?b {{ {numbers} }}
            BIND (IRI(CONCAT("{NAMESPACE}é", STR(?a), "-", STR(?b))) AS ?s)
        }}""",
    )
    large = create_workspace(
        f"kb = '{virtuoso.url}/sparql'\n[graph]\nnamed_graphs = ['{NAMESPACE}large']"
    )
    counts = "SELECT count(*), (SELECT count(*) FROM aliases WHERE alias = 'a') FROM triples"
    try:
        assert ingest_and_query(large, counts) == [(101**2, 101**2)]
        address = Address("sparql", f"{virtuoso.url}/sparql?timeout=1000", "kb")
        slow = (
            f"?a <{NAMESPACE}near> ?b . ?c ?p ?d FILTER (MD5(CONCAT(STR(?a), STR(?c))) < STR(?d))"
        )
        with (
            open_endpoint(address, address.location) as endpoint,
            pytest.raises(UnreachableError, match="partial result"),
        ):
            endpoint.count_solutions(slow)
    finally:
        virtuoso.post("update", f"DROP SILENT GRAPH <{NAMESPACE}large>")


def test_write_back_with_digest_login(virtuoso, tmp_path, monkeypatch):
    workspace = RuleWorkspace.create(tmp_path)
    workspace.relation = f"{NAMESPACE}born_in"
    settings = f"kb = '{virtuoso.url}/sparql'\n[write_back]\ndatabase = '{virtuoso.url}/sparql"
    write_file(tmp_path / "factmill.toml", settings + "-auth'")
    monkeypatch.setenv("FACTMILL_WRITE_BACK_LOGIN", "dba:dba")
    kb_before = ingest_and_query(workspace)
    workspace.run()
    workspace.accept(*DICKENS_FACT)
    write_back(workspace.build_job())
    assert virtuoso.select(WRITTEN_SUBJECTS_QUERY) == [(DICKENS_FACT[0],)]

    monkeypatch.setattr(sparql_sink, "TRIPLES_PER_REQUEST", 5)
    workspace.reject(*DICKENS_FACT)
    workspace.accept(*WILL_FACT)
    write_back(workspace.build_job())
    assert virtuoso.select(WRITTEN_SUBJECTS_QUERY) == [(WILL_FACT[0],)]
    assert len(virtuoso.select(f"SELECT ?s {{ ?s {sparql_sink.WORKSPACE} ?id }}")) == 1
    assert ingest_and_query(workspace) == kb_before

    monkeypatch.setenv("FACTMILL_WRITE_BACK_LOGIN", "dba:mistyped")
    with pytest.raises(InputError, match="FACTMILL_WRITE_BACK_LOGIN"):
        write_back(workspace.build_job())
    write_file(tmp_path / "factmill.toml", settings + "'")
    workspace.accept(*DICKENS_FACT)
    with pytest.raises(InputError, match="sparql-auth"):
        write_back(workspace.build_job())
    assert virtuoso.select(WRITTEN_SUBJECTS_QUERY) == [(WILL_FACT[0],)]
