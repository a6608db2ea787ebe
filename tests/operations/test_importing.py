import json
import random

import pytest

from factmill import InputError, Workspace
from factmill.cli.main import main
from tests.helpers import (
    INGEST_STAGES,
    LINK_STAGES,
    format_json_lines,
    query_store,
    run_stages,
    train_model,
    write_file,
)

pytestmark = pytest.mark.usefixtures("reused_stores")

CUES = {"/born": "was born in", "/died": "died in", "NA": "once visited"}


@pytest.fixture
def empty(tmp_path):
    return Workspace.init(tmp_path / "w")


def import_and_link(workspace, corpus_format, name, text):
    write_file(path := workspace.path.with_name(name), text)
    report = workspace.import_corpus(corpus_format, path)
    run_stages(workspace, LINK_STAGES)
    query = "SELECT entity_id, text FROM spans JOIN documents USING (content_id)"
    return report, query_store(workspace, f"{query} ORDER BY doc_id, start_char, entity_id")


def read_triples(workspace):
    return query_store(workspace, "SELECT head_id, relation, tail_id FROM triples ORDER BY ALL")


@pytest.mark.parametrize("ending", [" ###END### \n", "\t###END###\r\n"])
def test_nyt10_and_gids(empty, ending):
    lines = ["m.1\tm.2\tNew_York\tYork\t/twin\tYork is not New_York .", "short\trow"]
    report, mentions = import_and_link(empty, "nyt10", "train.txt", ending.join(lines) + ending)
    assert mentions == [("m.2", "York"), ("m.1", "New York")]
    assert read_triples(empty) == [("m.1", "/twin", "m.2")]
    assert "train.txt, line 2" in report
    assert "END" not in (empty.path / "corpus/train.jsonl").read_text()

    write_file(
        types := empty.path.with_name("types.json"), '{"/m/1": ["/location", "/location/city"]}'
    )
    write_file(aliases := empty.path.with_name("aliases.json"), '{"/twin": ["twinned with"]}')
    empty.import_corpus("reside", types, aliases)
    run_stages(empty, INGEST_STAGES)
    assert query_store(empty, "SELECT types FROM kb_entities ORDER BY entity_id") == [
        (["/location", "/location/city"],),
        ([],),
    ]
    assert query_store(empty, "SELECT aliases FROM relations") == [(["twinned with"],)]


def test_opennre(empty):
    by_token = {"token": ["Ada", "King", "of", "Rome"], "relation": "NA"}
    by_token |= {"h": {"id": "a", "pos": [0, 2]}, "t": {"id": "r", "pos": [3, 4]}}
    by_character = {"text": "Rome, Ada", "relation": "x", "anno_relation_list": ["p", "q"]}
    by_character |= {"h": {"id": "a", "pos": [6, 9]}, "t": {"id": "r", "pos": [0, 4]}}
    _, mentions = import_and_link(
        empty, "opennre", "d.txt", format_json_lines(by_token, by_character)
    )
    assert mentions == [("a", "Ada King"), ("r", "Rome"), ("r", "Rome"), ("a", "Ada")]
    assert read_triples(empty) == [("a", "p", "r"), ("a", "q", "r")]


def test_pubtator(empty):
    text = (
        "7|t|A drug|s\n7|a|Pain and itch\n7\t2\t6\tdrug\tChemical\tC1\n"
        "7\t9\t22\tPain and itch\tDisease\tD1|D2\n7\t0\t1\tA\tChemical\t-1\n7\tCID\tC1\tD2\n\n"
    )
    _, mentions = import_and_link(empty, "pubtator", "a.txt", text)
    assert mentions == [("C1", "drug"), ("D1", "Pain and itch"), ("D2", "Pain and itch")]
    assert read_triples(empty) == [("C1", "CID", "D2")]


def test_docred(empty):
    def build_mention(name, sentence, start, end):
        return {"name": name, "type": "LOC", "sent_id": sentence, "pos": [start, end]}

    document = {
        "title": "T",
        "sents": [["New", "York", "."], ["NY", "is", "in", "America"]],
        "vertexSet": [
            [build_mention("New York", 0, 0, 2), build_mention("NY", 1, 0, 1)],
            [build_mention("America", 1, 3, 4)],
        ],
        "labels": [{"h": 0, "t": 1, "r": "P17"}],
    }
    _, mentions = import_and_link(empty, "docred", "train.json", json.dumps([document]))
    assert [text for _, text in mentions] == ["New York", "NY", "America"]
    assert read_triples(empty) == [(mentions[0][0], "P17", mentions[2][0])]


def test_a_failed_or_repeated_import_changes_nothing(empty, tmp_path):
    def read_files():
        return {path: path.read_bytes() for path in empty.path.glob("[kc]*/*")}

    write_file(good := tmp_path / "train.tsv", "a\tb\tA\tB\tr\tA and B\n")
    write_file(bad := tmp_path / "test.tsv", "nonsense\n")
    before = read_files()
    with pytest.raises(InputError, match="no record is in this format"):
        empty.import_corpus("gids", good, bad)
    assert read_files() == before
    empty.import_corpus("gids", good)
    after = read_files()
    empty.import_corpus("gids", good)
    write_file(good, "a\tb\tA\tB\tr\tA or B\n")
    with pytest.raises(InputError, match="exists and differs"):
        empty.import_corpus("gids", good)
    assert read_files() == after != before


def train_on_benchmark(directory, *, test_label=lambda relation: relation):
    """A third of the pairs have each relation or none, and every pair has two rows."""
    rng = random.Random(0)
    for split, label, pair_count in [("train", str, 120), ("test", test_label, 360)]:
        lines = []
        for index in range(pair_count):
            relation = list(CUES)[index % 3]
            head, tail = f"{split}{index}", f"town{rng.randrange(30)}"
            cells = [head, tail, head, tail, label(relation), f"{head} {CUES[relation]} {tail}"]
            lines += ["\t".join(cells) + end for end in (" .\n", " . So they say .\n")]
        write_file(directory / f"{split}.tsv", "".join(lines))
    workspace = Workspace.init(directory.with_name(f"{directory.name}-workspace"))
    workspace.import_corpus("gids", directory)
    write_file(
        workspace.path / "factmill.toml",
        "[model]\nname = 'mimlcnn'\nepochs = 8\nbatch_size = 20\nprior = true",
    )
    train_model(workspace)
    return workspace


def test_an_official_split_is_evaluated_and_its_labels_reach_nothing_else(
    tmp_path, capsys, short_type_training
):
    workspace = train_on_benchmark(tmp_path / "one")
    plot = tmp_path / "curves.png"
    assert (
        main(["evaluate", "-w", str(workspace.path), "--format", "json", "--plot", str(plot)]) == 0
    )
    (result,) = json.loads(capsys.readouterr().out)
    assert (result["n_true"], result["split"]) == (240, "test (imported)")
    assert min(result["auc"], result["micro_f1"], result["macro_f1"]) > 0.95
    assert [cuts["200"] for cuts in result["precision_at"].values()] == [1, 1, 1]
    assert [(row["relation"], row["n_true"]) for row in result["relations"]] == [
        ("/born", 120),
        ("/died", 120),
    ]
    assert plot.read_bytes().startswith(b"\x89PNG")

    swapped = {"/born": "NA", "/died": "NA", "NA": "/born"}
    other = train_on_benchmark(tmp_path / "two", test_label=swapped.get)
    assert other.evaluate()["p@100_all"][0] == 0
    for name in ("network.safetensors", "calibration.json"):
        one, two = (next(w.path.glob(f".factmill/models/*/{name}")) for w in (workspace, other))
        assert one.read_bytes() == two.read_bytes()
