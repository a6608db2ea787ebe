import base64
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pytest

from factmill import FactmillError, InputError
from factmill.connectors import endpoint, http_session, sparql_sink
from factmill.connectors.base import UnreachableError
from factmill.connectors.http_session import HttpSession
from factmill.tasks.ingest.kb import ingest_kb
from factmill.tasks.publish.write_back import write_back
from tests.connectors.servers import OxigraphServer, find_executable
from tests.curation.rule_workspace import RuleWorkspace
from tests.helpers import (
    append_text,
    copy_workspace,
    query_store,
    run_stages,
    write_file,
)

pytestmark = pytest.mark.usefixtures("reused_stores")

NAMESPACE = "http://example.org/"
PREFIXES = f"""
    PREFIX : <{NAMESPACE}> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
    PREFIX xl: <http://www.w3.org/2008/05/skos-xl#>
    PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""
PEOPLE = """
    :ada rdfs:label "Ada Lovelace"@en, "Ада"@ru; a :Person; :born_in :london;
        :born_on "1815-12-10"^^xsd:date .
    :dickens rdfs:label "Charles Dickens"; a :Person; xl:altLabel [ xl:literalForm "Boz" ] .
    :will rdfs:label "William King"; a :Person; :spouse :ada .
"""
PLACES = """
    :london rdfs:label "London" . :portsmouth rdfs:label "Portsmouth" . :paris rdfs:label "Paris" .
"""
DICKENS_FACT, WILL_FACT = (
    [NAMESPACE + name for name in fact.split()]
    for fact in ("dickens born_in portsmouth", "will born_in paris")
)
TRIPLES_QUERY = "SELECT head_id, relation, tail_id FROM triples ORDER BY ALL"
# An "unknown value" is a blank node in a dump, and a skolem IRI in the query service.
WIKIDATA_PERIODS = f"""{PREFIXES}
    PREFIX wd: <http://www.wikidata.org/entity/> PREFIX p: <http://www.wikidata.org/prop/>
    PREFIX ps: <http://www.wikidata.org/prop/statement/>
    PREFIX pq: <http://www.wikidata.org/prop/qualifier/>
    PREFIX wds: <http://www.wikidata.org/entity/statement/>
    INSERT DATA {{ GRAPH :wikidata {{
        wd:Q1 rdfs:label "Ann Roe"@en; p:P26 wds:a, wds:b, wds:c .
        wds:a ps:P26 wd:Q2; pq:P580 "1975-01-01T00:00:00Z"^^xsd:dateTime;
            pq:P582 "1990-06-12T00:00:00Z"^^xsd:dateTime .
        wds:b ps:P26 wd:Q3; pq:P582 <http://www.wikidata.org/.well-known/genid/0a> .
        wds:c ps:P26 wd:Q4; pq:P580 "2001-05-02T00:00:00Z"^^xsd:dateTime .
    }} }}
"""
PERIODS_QUERY = "SELECT tail_id[-2:], valid_from, valid_to, ended FROM kb_periods ORDER BY ALL"
EXPECTED_PERIODS = [
    ("Q2", "1975", "1990-06-12", True),
    ("Q3", None, None, True),
    ("Q4", "2001-05-02", None, False),
]
WRITTEN_SUBJECTS_QUERY = (
    f"SELECT ?s {{ GRAPH ?g {{ ?s <{NAMESPACE}born_in> ?o }} FILTER (?s != <{NAMESPACE}ada>) }}"
)


@pytest.fixture
def oxigraph(request, monkeypatch):
    if not find_executable("oxigraph"):
        pytest.skip("Oxigraph's server is not installed (pip install oxigraph)")
    monkeypatch.setattr(endpoint, "PAGE_SIZE", 4)
    options = getattr(request, "param", [])
    people = f"GRAPH :people {{ {PEOPLE} }}" if options else PEOPLE
    with OxigraphServer.run_temporary(*options) as server:
        server.post("update", f"{PREFIXES} INSERT DATA {{ {people} GRAPH :places {{ {PLACES} }} }}")
        yield server


def create_connected_workspace(path, url):
    workspace = RuleWorkspace.create(path)
    workspace.relation = f"{NAMESPACE}born_in"
    settings = f"kb = '{url}/query'\n[write_back]\ndatabase = '{url}/update'\n"
    write_file(path / "factmill.toml", settings)
    return workspace


def ingest_and_query(workspace, query=TRIPLES_QUERY):
    run_stages(workspace, [ingest_kb], allow_deletions=True)
    return query_store(workspace, query)


def test_endpoint_equals_file(oxigraph, create_workspace, tmp_path):
    file, workspace = (
        create_workspace("kb = 'kb.ttl'"),
        create_connected_workspace(tmp_path / "mine", oxigraph.url),
    )
    write_file(file.path / "kb.ttl", PREFIXES + PEOPLE + PLACES)
    for table in ("kb_entities", "aliases", "triples", "relations"):
        assert (
            ingest_and_query(workspace, rows := f"FROM {table} ORDER BY ALL")
            == ingest_and_query(file, rows)
            != []
        )
    assert ingest_and_query(workspace, "SELECT entity_id FROM aliases WHERE alias = 'Boz'") == [
        (DICKENS_FACT[0],)
    ]
    assert ingest_and_query(workspace, "FROM stamps") == ingest_and_query(workspace, "FROM stamps")
    oxigraph.post("update", f"{PREFIXES} DELETE DATA {{ :will :spouse :ada }}")
    assert len(ingest_and_query(workspace)) == 2

    settings = f"kb = '{oxigraph.url}/query'\n[graph]\nnamed_graphs = ['{NAMESPACE}places']"
    assert ingest_and_query(
        create_workspace(settings, "places"), "SELECT count(*) FROM kb_entities"
    ) == [(3,)]
    with pytest.raises(InputError, match="has nothing in"):
        ingest_and_query(create_workspace(settings.replace("places", "typo"), "places"))


def test_wikidata_qualifiers_give_periods(oxigraph, create_workspace):
    oxigraph.post("update", WIKIDATA_PERIODS)
    workspace = create_workspace(f"kb = '{oxigraph.url}/query'")
    assert ingest_and_query(workspace, PERIODS_QUERY) == EXPECTED_PERIODS


@pytest.mark.parametrize("oxigraph", [[], ["--union-default-graph"]], indirect=True)
def test_each_workspace_writes_its_own_graph_and_none_is_read_back(oxigraph, tmp_path, monkeypatch):
    first = create_connected_workspace(tmp_path / "one", oxigraph.url)
    (first.path / "corpus/d.txt").rename(first.path / 'corpus/"} ; \\ é.txt')
    before = ingest_and_query(first)
    first.run()
    second = copy_workspace(first, tmp_path / "other")
    (second.path / "history/written_back.json").unlink(missing_ok=True)  # It identifies `first`.
    append_text(second.path / "factmill.toml", f"graph = '{NAMESPACE}other'")
    for workspace, fact in ((first, DICKENS_FACT), (second, WILL_FACT)):
        workspace.accept(*fact)
        write_back(workspace.build_job())
    assert oxigraph.select(WRITTEN_SUBJECTS_QUERY) == [(DICKENS_FACT[0],), (WILL_FACT[0],)]
    sources = "SELECT ?o { GRAPH ?g { ?s <http://purl.org/dc/terms/source> ?o } }"
    assert oxigraph.select(sources) == [('"} ; \\ é.txt',), ("w.txt",)]
    assert ingest_and_query(first) == before
    all_quads_query = "SELECT * { GRAPH ?g { ?s ?p ?o } }"
    with monkeypatch.context() as patch:
        patch.setattr(
            endpoint.Endpoint, "send_update", lambda *_: pytest.fail("Nothing has changed.")
        )
        write_back(first.build_job())

    first.reject(*DICKENS_FACT)
    write_back(first.build_job())
    assert oxigraph.select(WRITTEN_SUBJECTS_QUERY) == [(WILL_FACT[0],)]
    oxigraph.post("update", f"{PREFIXES} INSERT DATA {{ GRAPH :other {{ :my :own :note }} }}")
    all_quads = oxigraph.select(all_quads_query)
    for workspace, graph in ((first, "places"), (first, "other"), (second, "other")):
        settings = f"[write_back]\ndatabase = '{oxigraph.url}/query'\ngraph = '{NAMESPACE}{graph}'"
        write_file(workspace.path / "factmill.toml", settings)
        with pytest.raises(InputError, match="did not write"):
            write_back(workspace.build_job())
    assert oxigraph.select(all_quads_query) == all_quads


def test_server_failure_raises_and_loses_no_data(oxigraph, tmp_path, monkeypatch):
    workspace = create_connected_workspace(tmp_path / "mine", oxigraph.url)
    workspace.run()
    workspace.accept(*DICKENS_FACT)
    before, post = ingest_and_query(workspace), HttpSession.post
    for trigger_text, stage in (("OFFSET 4", ingest_kb), ("INSERT DATA", write_back)):

        def stop_and_post(self, url, form, trigger_text=trigger_text):
            if trigger_text in str(form):
                oxigraph.stop()
            return post(self, url, form)

        with monkeypatch.context() as patch:
            patch.setattr(HttpSession, "post", stop_and_post)
            with pytest.raises(UnreachableError, match="Nothing was"):
                stage(workspace.build_job(allow_deletions=True))
        with workspace.build_job().open_store() as store:
            assert store.query(TRIPLES_QUERY).fetchall() == before
        oxigraph.start()
    assert oxigraph.select(WRITTEN_SUBJECTS_QUERY) == []
    workspace.run()
    assert oxigraph.select(WRITTEN_SUBJECTS_QUERY) == [(DICKENS_FACT[0],)]


@pytest.fixture
def gateway(oxigraph):
    """A proxy that requires credentials and can rewrite queries and responses."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            (query,) = form["query"]
            proxy.user_agent = self.headers["User-Agent"]
            if refusal := proxy.refuse(query):
                status, headers, body = refusal
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)
                return
            logins = ["Bearer token", f"Basic {base64.b64encode(b'me:a:b').decode()}"]
            self.send_response(200 if self.headers["Authorization"] in logins else 401)
            self.send_header("Content-Type", "application/sparql-results+json")
            self.end_headers()
            self.wfile.write(proxy.reply(oxigraph.post("query", proxy.query(query)).content))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.query = proxy.reply = lambda same: same
        proxy.refuse = lambda query: None
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield proxy
        proxy.shutdown()


def test_authentication_and_truncated_responses(gateway, tmp_path, monkeypatch):
    workspace = create_connected_workspace(
        tmp_path / "mine", f"http://127.0.0.1:{gateway.server_port}"
    )
    with pytest.raises(InputError, match="FACTMILL_KB_LOGIN"):
        ingest_and_query(workspace)
    monkeypatch.setenv("FACTMILL_KB_LOGIN", "me:a:b")
    before = ingest_and_query(workspace, records := "FROM records ORDER BY ALL")
    monkeypatch.setenv("FACTMILL_KB_LOGIN", "Bearer token")
    gateway.query = lambda query: query.replace("LIMIT 4", "LIMIT 3")
    assert ingest_and_query(workspace, records) == before
    gateway.query = lambda query: re.sub("LIMIT 4 OFFSET 4", "LIMIT 0", query)
    with pytest.raises(UnreachableError, match="as many rows as it counted"):
        ingest_and_query(workspace)
    gateway.query = str
    gateway.reply = lambda reply: reply[:-2] if b"Paris" in reply else reply
    with pytest.raises(UnreachableError, match="cut or damaged"):
        ingest_and_query(workspace)
    with workspace.build_job().open_store() as store:
        assert store.query(records).fetchall() == before


def test_retry_after_is_honoured(gateway, tmp_path, monkeypatch):
    workspace = create_connected_workspace(
        tmp_path / "workspace", f"http://127.0.0.1:{gateway.server_port}"
    )
    monkeypatch.setenv("FACTMILL_KB_LOGIN", "Bearer token")
    delays = []
    monkeypatch.setattr(http_session.time, "sleep", delays.append)
    refusals = iter(
        [
            (429, {"Retry-After": "7"}, b""),
            (503, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, b""),
        ]
    )
    gateway.refuse = lambda query: next(refusals, None)
    assert len(ingest_and_query(workspace)) == 3
    assert delays == [7, 0]
    assert gateway.user_agent.startswith("factmill/")
    gateway.refuse = lambda query: (429, {"Retry-After": "3600"}, b"")
    with pytest.raises(FactmillError, match="after 3,600 seconds") as raised:
        ingest_and_query(workspace)
    assert not isinstance(raised.value, UnreachableError)


def test_server_without_named_graphs_is_read(gateway, tmp_path, monkeypatch):
    workspace = create_connected_workspace(
        tmp_path / "workspace", f"http://127.0.0.1:{gateway.server_port}"
    )
    monkeypatch.setenv("FACTMILL_KB_LOGIN", "Bearer token")
    refusal = (500, {}, b"com.bigdata.rdf.sparql.ast.QuadsOperationInTriplesModeException")
    gateway.refuse = lambda query: "GRAPH" in query and refusal
    assert len(ingest_and_query(workspace)) == 3


def test_interrupted_staging_leaves_graph_and_kb_unchanged(oxigraph, tmp_path, monkeypatch):
    monkeypatch.setattr(sparql_sink, "TRIPLES_PER_REQUEST", 5)
    workspace = create_connected_workspace(tmp_path / "workspace", oxigraph.url)
    kb_before, update = ingest_and_query(workspace), endpoint.Endpoint.send_update
    workspace.run()
    workspace.accept(*DICKENS_FACT)

    def fail_on_move(self, url, request):
        if request.startswith("MOVE"):
            raise UnreachableError("The server is down.")
        update(self, url, request)

    with monkeypatch.context() as patch:
        patch.setattr(endpoint.Endpoint, "send_update", fail_on_move)
        with pytest.raises(UnreachableError):
            write_back(workspace.build_job())
    assert ingest_and_query(workspace) == kb_before
    workspace.reject(*DICKENS_FACT)
    workspace.accept(*WILL_FACT)
    write_back(workspace.build_job())
    assert oxigraph.select(WRITTEN_SUBJECTS_QUERY) == [(WILL_FACT[0],)]
