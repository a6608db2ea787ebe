from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.linking.recognised.entity_classes import GENERIC_TYPES
from factmill.scoring.signatures import adapt_signatures
from factmill.settings import Settings
from factmill.storage.discovery import LinkerConfig
from factmill.tasks.pipeline import PREPARE
from tests.helpers import write_file


def test_a_signature_drops_rare_outliers_and_admits_new_entities_of_its_classes(tmp_path):
    counts = {"human": 300, "country": 150, "city": 300, "film": 5, "company": 50, "club": 1}
    entities = [f"{kind}{i},{kind} {i},{kind}" for kind, n in counts.items() for i in range(n)]
    triples = [f"human{index},citizen_of,country{index % 150}" for index in range(300)]
    triples += [
        f"human{index},citizen_of,{tail}" for index in range(3) for tail in ("city0", "film0")
    ]
    triples += [f"human{index},plays_for,club0" for index in range(3)]
    write_file(tmp_path / "kb/entities.csv", "\n".join(["id,name,type", *entities]))
    write_file(tmp_path / "kb/triples.csv", "\n".join(["head,relation,tail", *triples]))
    write_file(tmp_path / "corpus/a.txt", "Nothing.")
    Layout(tmp_path).private.mkdir()
    job = Job(Layout(tmp_path), Settings())
    for stage in PREPARE:
        stage(job)
    with job.open_store() as store:
        observed = store.fetch_records("FROM signatures ORDER BY relation")
        config = LinkerConfig(new_entity_types=GENERIC_TYPES)
        citizen_of, plays_for = adapt_signatures(store, observed, config)
    assert observed[0]["tail_types"] == ["city", "country", "film"]
    assert citizen_of["tail_types"] == ["country", "location"]
    assert citizen_of["new_type_shares"][1] == {"location": 0.33}
    assert plays_for["tail_types"] == ["club", "misc", "organization"]
