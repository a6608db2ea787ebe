"""A verdict or a split follows the mentions that were judged, or else is listed for review.

A run is slow, so the scenarios share one workspace and its runs. Each is a generator
with names of its own, and yields where it needs a run.
"""

import json
import shutil
from contextlib import closing, nullcontext, suppress

import pytest

from factmill import InputError
from factmill.cli.main import main
from factmill.layout import Layout
from factmill.review import entities, facts, verdicts
from factmill.review.tables import Tables
from tests.curation.rule_workspace import RuleWorkspace
from tests.helpers import append_text, query_rows, write_file

NAMES = ["Ronald Tolkin", "Marta Kowalczyk", "John Harlow", "Ann Reed", "A. Reed", "Henrik Olsen"]
NAMES += ["Lars Berg", "Nina Falk", "Omar Haddad", "Rita Moss", "Paul Dunn", "P. Dunn", "Eve Stone"]
NAMES += ["E. Stone", "Tom Vale", "T. Vale", "Una Park", "U. Park", "Ivo Lenz", "The Remains"]
NAMES += ["Gus Orr", "Kit Lowe", "Bo Nyman", "Cleo Marsh", "Dan Webb", "Finn Roe", "Hal Voight"]
NAMES += ["Al Penn", "Al Pine", "Jo Kerns", "J. Kerns", "Red Dawn", "Ty Cole"]
# The recogniser's further names in the first two runs, and from the third run on.
OLD_NAMES = [("Mirel", "city"), ("Nowadays", "city"), "Ed Gault", "Sy Ware Jr", "Dr Ware Jr"]
NEW_NAMES = [("Mirel", "LOC"), ("Nowadays", "ORG"), "Dan Webb Jr", "Finn Roe Sr", "Al Penn Jr"]
NEW_NAMES += ["Jo Kerns Sr", "Red Dawn Rising", "Ty Cole Jr", "Ware Jr"]
SCENARIOS = []


def scenario(generator_function):
    SCENARIOS.append(generator_function)
    return generator_function


class Curator(RuleWorkspace):
    """Its commands share `tables`, since opening them costs more than most commands do."""

    last_export = ()  # As of the last run.

    def __init__(self, path):
        super().__init__(path)
        self.tables = Tables(Layout(self.path))
        self.needs_refresh = True

    def _open_session(self):
        if self.needs_refresh:
            self.tables.refresh_tables()
        self.needs_refresh = True
        return nullcontext(self.tables.session)

    def add_documents(self, **texts):
        for name, text in texts.items():
            write_file(self.path / f"corpus/{name}.txt", text)

    def add_entity(self, entity_id, name):
        append_text(self.path / "kb/entities.csv", f"{entity_id},{name},person\n")

    def get_entity_id(self, doc_id):
        """Return the entity of the document's first mention."""
        query = "SELECT entity_id FROM mentions WHERE doc_id = ? ORDER BY start_char"
        return query_rows(self, query, doc_id)[0][0]

    def get_exported(self, *head_ids):
        return sorted(
            (row["head"], row["tail"]) for row in self.last_export if row["head"] in head_ids
        )

    def get_listed(self, word):
        """Return the problems of verdicts and decisions that have `word`."""
        query = "SELECT reason FROM skipped WHERE source = 'reviews' AND contains(reason, ?)"
        return [reason for (reason,) in query_rows(self, query, word)]

    def call_page(self, handler, *arguments, **options):
        with self._open_session():
            return handler(self.tables, *arguments, **options)

    def correct_fact(self, wrong, right, **names):
        """Save what the page sends for a correction."""
        fields = ("head_id", "relation", "tail_id")
        acceptance = dict(zip(fields, right, strict=True), verdict="accepted", **names)
        rejection = dict(zip(fields, wrong, strict=True), verdict="rejected", corrected_to=right)
        changes = [verdicts.Change(revision=0, **change) for change in (acceptance, rejection)]
        assert self.call_page(verdicts.save_verdicts, changes)["outcome"] == "saved"


@scenario
def a_correction_survives_linking_the_corrected_name(workspace):
    workspace.add_entity("tolkien", "J. R. R. Tolkien")
    workspace.add_documents(tolkin="Ronald Tolkin was born in Lima.")
    yield
    corrected = ("tolkien", "born_in", "lima")
    workspace.correct_fact((workspace.get_entity_id("tolkin.txt"), "born_in", "lima"), corrected)
    yield
    run_id = workspace.status().last_run.run_id
    workspace.merge_entity("Ronald Tolkin", "tolkien")
    yield
    assert workspace.get_exported("tolkien") == [("tolkien", "lima")]
    assert ("remove", *corrected) not in workspace.list_exported(since=run_id)
    assert workspace.get_listed("tolkien") == []


@scenario
def a_verdict_returns_when_an_alias_is_removed(workspace):
    workspace.add_documents(marta="Marta Kowalczyk was born in Lima.")
    yield
    marta = workspace.accept("Marta Kowalczyk", "born_in", "lima").head_id
    append_text(workspace.path / "kb/aliases.csv", "dickens,Marta Kowalczyk\n")
    yield
    assert workspace.get_exported(marta, "dickens") == [("dickens", "lima")]
    workspace.replace_text("kb/aliases.csv", "dickens,Marta Kowalczyk\n", "")
    yield
    (workspace.path / "corpus/marta.txt").unlink()
    yield
    assert workspace.get_exported(marta, "dickens") == [(marta, "lima")]


@scenario
def a_verdict_follows_a_split(workspace):
    workspace.add_documents(
        h1="John Harlow was born in Lima.", h2="John Harlow sang.", h3="John Harlow!"
    )
    yield
    workspace.accept("John Harlow", "born_in", "lima")
    split = workspace.split_entity("John Harlow", ["h1.txt"])
    yield
    assert workspace.get_exported(split.entity_id, split.new_id) == [(split.new_id, "lima")]
    (workspace.path / "corpus/h1.txt").unlink()
    yield
    assert workspace.get_exported(split.entity_id, split.new_id) == [(split.new_id, "lima")]


@scenario
def a_verdict_follows_an_undone_merge(workspace):
    workspace.add_documents(reed1="A. Reed was born in Lima.", reed2="Ann Reed sang.")
    yield
    merge = workspace.merge_entity("A. Reed", "Ann Reed")
    yield
    workspace.accept("Ann Reed", "born_in", "lima")
    workspace.undo_entity(merge.entity_id)
    yield
    assert workspace.get_exported(merge.entity_id, merge.new_id) == [(merge.entity_id, "lima")]


def split_namesakes_and_add_one(workspace, name, kb_id):
    """The one in Lima keeps its id, and the one in Paris is split off."""
    texts = {f"{kb_id}1": f"{name} was born in Lima.", f"{kb_id}2": f"{name} was born in Paris."}
    workspace.add_documents(**texts)
    yield
    split = workspace.split_entity(name, [f"{kb_id}2.txt"])
    yield
    workspace.accept(split.entity_id, "born_in", "lima")
    workspace.accept(split.new_id, "born_in", "paris")
    workspace.add_entity(kb_id, name)
    yield
    assert workspace.get_exported(kb_id, split.entity_id, split.new_id) == [(split.new_id, "paris")]
    assert len(workspace.get_listed(kb_id)) == 2  # The verdict, and the split.
    return split


@scenario
def the_remaining_namesake_enters_the_kb(workspace):
    split = yield from split_namesakes_and_add_one(workspace, "Henrik Olsen", "olsen")
    workspace.merge_entity(split.entity_id, "olsen")
    yield
    assert workspace.get_exported("olsen", split.new_id) == [
        ("olsen", "lima"),
        (split.new_id, "paris"),
    ]
    assert workspace.get_listed("olsen") == []


@scenario
def the_split_off_namesake_enters_the_kb(workspace):
    split = yield from split_namesakes_and_add_one(workspace, "Lars Berg", "berg")
    workspace.merge_entity(split.new_id, "berg")
    yield
    expected = [("berg", "paris"), (split.entity_id, "lima")]
    assert workspace.get_exported("berg", split.entity_id) == expected
    assert workspace.get_listed("berg") == []


@scenario
def a_verdict_follows_an_id_that_changes_without_a_redirect(workspace):
    workspace.add_documents(falk="Nina Falk was born in Lima.")
    yield
    provisional_id = workspace.accept("Nina Falk", "born_in", "lima").head_id
    workspace.add_entity("falk1", "Nina Falk")
    yield
    workspace.replace_text("kb/entities.csv", "falk1,", "falk2,")
    yield
    assert workspace.get_exported(provisional_id, "falk1", "falk2") == [("falk2", "lima")]
    assert workspace.call_page(entities.get_entity, provisional_id)["entity_id"] == "falk2"


@scenario
def a_split_survives_an_inserted_row_and_an_edit(workspace):
    path = workspace.path / "corpus/rows.csv"
    write_file(path, "text\nOmar Haddad paints.\nOmar Haddad plays football.\n")
    yield
    split = workspace.split_entity("Omar Haddad", ["rows.csv:3"])
    yield
    workspace.replace_text("corpus/rows.csv", "text\n", "text\nOmar Haddad sold a painting.\n")
    yield
    doc_ids = ["rows.csv:2", "rows.csv:3", "rows.csv:4"]
    expected = [split.entity_id, split.entity_id, split.new_id]
    assert list(map(workspace.get_entity_id, doc_ids)) == expected
    workspace.replace_text("corpus/rows.csv", "Omar Haddad plays", "Today Omar Haddad plays")
    yield
    assert list(map(workspace.get_entity_id, doc_ids)) == expected


@scenario
def a_split_survives_a_renamed_file(workspace):
    workspace.add_documents(moss1="Rita Moss paints.", moss2="Rita Moss rows.")
    yield
    split = workspace.split_entity("Rita Moss", ["moss2.txt"])
    (workspace.path / "corpus/moss2.txt").rename(workspace.path / "corpus/moss3.txt")
    (workspace.path / "corpus/moss1.txt").rename(workspace.path / "corpus/moss2.txt")
    yield
    assert workspace.get_entity_id("moss2.txt") == split.entity_id
    assert workspace.get_entity_id("moss3.txt") == split.new_id
    (workspace.path / "corpus/moss3.txt").unlink()
    workspace.add_documents(moss4="Rita Moss rows fast.")
    yield
    (problem,) = workspace.get_listed("Rita Moss")
    assert "moss4.txt may be an edit" in problem


@scenario
def spouses_who_are_merged_are_listed(workspace):
    workspace.add_documents(dunn1="Paul Dunn sang.", dunn2="P. Dunn sang.")
    yield
    workspace.accept("Paul Dunn", "spouse", "P. Dunn")
    paul = workspace.merge_entity("P. Dunn", "Paul Dunn").new_id
    yield
    assert workspace.get_exported(paul) == []
    (problem,) = workspace.get_listed(paul)
    assert "its head and its tail are one entity" in problem


@scenario
def rejecting_the_target_of_a_merge_is_listed(workspace):
    workspace.add_documents(stone1="E. Stone was born in Lima.", stone2="Eve Stone sang.")
    yield
    workspace.accept("E. Stone", "born_in", "lima")
    merge = workspace.merge_entity("E. Stone", "Eve Stone")
    workspace.reject_entity("Eve Stone")
    yield
    assert workspace.get_exported(merge.entity_id, merge.new_id) == []
    assert (
        len(workspace.get_listed(merge.new_id))
        == len(workspace.get_listed("merge of E. Stone"))
        == 1
    )


@scenario
def opposite_verdicts_that_meet_are_listed_until_a_new_verdict(workspace):
    workspace.add_documents(vale1="Tom Vale was born in Lima.", vale2="T. Vale saw Lima.")
    yield
    workspace.accept("Tom Vale", "born_in", "lima")
    workspace.reject("T. Vale", "born_in", "lima")
    tom = workspace.merge_entity("T. Vale", "Tom Vale").new_id
    yield
    assert (workspace.get_exported(tom), len(workspace.get_listed(tom))) == ([], 2)
    workspace.accept("T. Vale", "born_in", "lima")  # By its former name.
    yield
    assert (workspace.get_exported(tom), workspace.get_listed(tom)) == ([(tom, "lima")], [])


@scenario
def two_birthplaces_that_meet_are_listed(workspace):
    workspace.add_documents(park1="Una Park was born in Lima.", park2="U. Park was born in Paris.")
    yield
    workspace.accept("Una Park", "born_in", "lima")
    workspace.accept("U. Park", "born_in", "paris")
    una = workspace.merge_entity("U. Park", "Una Park").new_id
    yield
    assert (workspace.get_exported(una), len(workspace.get_listed(una))) == ([], 2)
    workspace.reject(una, "born_in", "paris")
    yield
    assert workspace.get_exported(una) == [(una, "lima")]


@scenario
def divided_evidence_is_listed(workspace):
    workspace.add_documents(orr1="Gus Orr was born in Lima.", orr2="Gus Orr, of Lima.")
    yield
    workspace.accept("Gus Orr", "born_in", "lima")
    split = workspace.split_entity("Gus Orr", ["orr2.txt"])
    yield
    assert workspace.get_exported(split.entity_id, split.new_id) == []
    (problem,) = workspace.get_listed(split.new_id)
    assert "its evidence is now divided" in problem


@scenario
def a_correction_keeps_its_evidence_and_may_introduce_an_entity(workspace):
    text = "Ivo Lenz wrote The Remains of the Day."
    workspace.add_documents(remains=text)
    yield
    lenz = workspace.get_entity_id("remains.txt")
    ((short_id,),) = query_rows(
        workspace, "SELECT entity_id FROM entities WHERE name = 'The Remains'"
    )
    title = workspace.call_page(entities.search_entities, "The Remains of the Day")["new_entity"]
    right = (title["entity_id"], "spouse", lenz)
    workspace.correct_fact((lenz, "born_in", short_id), right, head=title["name"])
    for _ in range(2):
        (row,) = [row for row in workspace.export_records() if lenz in (row["head"], row["tail"])]
        assert {row["head_name"], row["tail_name"]} == {"Ivo Lenz", "The Remains of the Day"}
        assert (row["sources"], row["evidence"]) == (["remains.txt"], text)
        marked = "[Ivo Lenz] wrote {The" if row["head"] == lenz else "{Ivo Lenz} wrote [The"
        assert marked in str(workspace.explain(*right))
        yield


@scenario
def a_corrected_fact_is_exported_with_its_source(workspace):
    workspace.add_documents(voight="Hal Voight was born near Lima.")
    yield
    hal = workspace.get_entity_id("voight.txt")
    workspace.correct_fact((hal, "born_in", "lima"), (hal, "born_in", "paris"))
    yield
    assert [row["sources"] for row in workspace.last_export if row["head"] == hal] == [
        ["voight.txt"]
    ]


@scenario
def a_kb_entity_is_split_and_its_verdicts_follow(workspace):
    workspace.add_entity("quinn", "Sam Quinn")
    workspace.add_documents(quinn1="Sam Quinn was born in Lima.", quinn2="Sam Quinn sang.")
    yield
    workspace.accept("quinn", "born_in", "lima")
    namesake = workspace.split_entity("Sam Quinn", ["quinn1.txt"]).new_id
    yield
    assert [workspace.get_entity_id(f"quinn{number}.txt") for number in (1, 2)] == [
        namesake,
        "quinn",
    ]
    assert workspace.get_exported("quinn", namesake) == [(namesake, "lima")]
    query = "SELECT name, types[1] FROM entities WHERE entity_id = ?"
    assert query_rows(workspace, query, namesake) == [("Sam Quinn", "person")]
    workspace.undo_entity("quinn")
    yield
    assert workspace.get_exported("quinn", namesake) == [("quinn", "lima")]


@scenario
def a_verdict_on_a_kb_entity_is_listed_when_its_alias_is_removed(workspace):
    workspace.add_entity("shaw", "Max Shaw")
    append_text(workspace.path / "kb/aliases.csv", "shaw,Kit Lowe\n")
    workspace.add_documents(lowe="Kit Lowe was born in Lima.")
    yield
    workspace.accept("shaw", "born_in", "lima")
    workspace.replace_text("kb/aliases.csv", "shaw,Kit Lowe\n", "")
    yield
    assert (workspace.get_exported("shaw"), len(workspace.get_listed("shaw"))) == ([], 1)


@scenario
def an_accepted_entity_is_known_until_the_kb_lists_it(workspace):
    workspace.add_documents(nyman="Bo Nyman was born in Lima.")
    yield
    provisional_id = workspace.accept("Bo Nyman", "born_in", "lima").head_id
    assert main(["entity", "accept", "-w", str(workspace.path), "Bo Nyman"]) == 0
    yield
    local_id = workspace.get_entity_id("nyman.txt")
    assert local_id == provisional_id.replace("provisional:", "local:")
    query = "SELECT types[1], provisional FROM entities WHERE entity_id = ?"
    assert query_rows(workspace, query, local_id) == [("person", False)]
    assert workspace.get_exported(local_id, provisional_id) == [(local_id, "lima")]
    with workspace.build_job().open_store() as store:
        assert store.fetch_value("SELECT split_of($id, 'lima')", id=local_id) != "none"
    workspace.export(path := workspace.path / "out.nt")
    assert '"Bo Nyman"' in path.read_text()
    workspace.add_entity("nyman", "Bo Nyman")
    append_text(workspace.path / "kb/triples.csv", f"{local_id},spouse,will\n")
    yield
    assert workspace.get_exported(local_id, "nyman") == [("nyman", "lima")]
    assert query_rows(
        workspace, "SELECT tail_id FROM triples WHERE head_id = 'nyman' AND origin = 'kb'"
    ) == [("will",)]


@scenario
def an_accepted_entity_can_be_undone(workspace):
    workspace.add_documents(marsh="Cleo Marsh was born in Lima.")
    yield
    acceptance = workspace.accept_entity("Cleo Marsh")
    with pytest.raises(InputError, match="decision to accept"):
        workspace.reject_entity("Cleo Marsh")
    yield
    workspace.accept(acceptance.new_id, "born_in", "lima")
    workspace.undo_entity(acceptance.new_id)
    yield
    ids = acceptance.entity_id, acceptance.new_id
    assert workspace.get_exported(*ids) == [(acceptance.entity_id, "lima")]


@scenario
def anchors_survive_a_recogniser_with_other_spans(workspace):
    workspace.add_documents(webb="Dan Webb Jr was born in Lima.")
    workspace.add_documents(roe1="Finn Roe Sr paints.", roe2="Finn Roe Sr rows.")
    yield
    old_id = workspace.accept("Dan Webb", "born_in", "lima").head_id
    namesake = workspace.split_entity("Finn Roe", ["roe2.txt"]).new_id
    yield
    workspace.recognise_names([*NAMES, *NEW_NAMES])
    yield
    new_id = workspace.get_entity_id("webb.txt")
    assert new_id != old_id
    assert workspace.get_exported(old_id, new_id) == [(new_id, "lima")]
    assert workspace.get_entity_id("roe1.txt") != workspace.get_entity_id("roe2.txt") == namesake


@scenario
def a_merge_follows_a_model_with_another_type_and_span(workspace):
    workspace.add_documents(mirel="Mirel is old.", penn="Al Penn Jr sang.", pine="Al Pine sang.")
    yield
    workspace.merge_entity("Mirel", "paris")
    merge = workspace.merge_entity("Al Penn", "Al Pine")
    yield
    workspace.add_documents(penn2="Al Penn Jr rows.")
    yield
    assert workspace.get_entity_id("mirel.txt") == "paris"
    assert (
        workspace.get_entity_id("penn.txt") == workspace.get_entity_id("penn2.txt") == merge.new_id
    )
    (workspace.path / "corpus/penn.txt").unlink()
    yield
    assert workspace.get_entity_id("penn2.txt") == merge.new_id
    assert workspace.get_listed("Al Penn") == workspace.get_listed("Mirel") == []
    workspace.undo_entity("Al Penn")
    yield
    assert workspace.get_entity_id("penn2.txt") != merge.new_id


@scenario
def a_merge_follows_a_model_that_renames_its_target(workspace):
    workspace.add_documents(kerns1="J. Kerns sang.", kerns2="Jo Kerns Sr sang.")
    yield
    workspace.merge_entity("J. Kerns", "Jo Kerns")
    yield
    yield
    assert workspace.get_entity_id("kerns1.txt") == workspace.get_entity_id("kerns2.txt")


@scenario
def a_merge_without_anchors_follows_a_model(workspace):
    workspace.add_documents(cole="Ty Cole Jr sang.")
    yield
    line = {"entity_id": workspace.get_entity_id("cole.txt"), "decision": "merge", "new_id": "will"}
    append_text(workspace.path / "identities.jsonl", json.dumps(line) + "\n")
    yield
    yield
    assert workspace.get_entity_id("cole.txt") == "will"


@scenario
def a_rejection_follows_a_model_with_another_type_but_not_another_span(workspace):
    workspace.add_documents(nowadays="Nowadays we row.", dawn="We saw Red Dawn Rising.")
    yield
    workspace.reject_entity("Nowadays")
    workspace.reject_entity("Red Dawn")
    yield
    yield
    assert query_rows(workspace, "FROM mentions WHERE doc_id = 'nowadays.txt'") == []
    (problem,) = workspace.get_listed("rejection of Red Dawn")
    assert f"now name Red Dawn Rising ({workspace.get_entity_id('dawn.txt')})" in problem
    workspace.reject_entity("Red Dawn Rising")
    yield
    assert workspace.get_listed("Red Dawn") == workspace.get_listed("Nowadays") == []


@scenario
def a_merge_that_cannot_follow_a_model_is_listed(workspace):
    workspace.add_documents(gault="Ed Gault sang.", ware1="Sy Ware Jr sang.")
    yield
    workspace.merge_entity("Ed Gault", "will")
    workspace.merge_entity("Sy Ware Jr", "will")
    workspace.add_documents(ware2="Dr Ware Jr rows.")
    yield
    yield
    assert "Ed Gault is no longer found" in workspace.get_listed("merge of Ed Gault")[0]
    assert workspace.get_entity_id("ware1.txt") == workspace.get_entity_id("ware2.txt") != "will"
    assert "now name Ware Jr" in workspace.get_listed("merge of Sy Ware")[0]


@scenario
def a_line_written_by_hand_is_anchored_at_its_first_run(workspace):
    workspace.add_entity("kerr", "Liv Kerr")
    workspace.add_documents(kerr="Liv Kerr was born in Lima.")
    yield
    line = {"head_id": "kerr", "relation": "born_in", "tail_id": "lima", "verdict": "accepted"}
    append_text(workspace.path / "reviews.jsonl", json.dumps(line) + "\n")
    yield
    namesake = workspace.split_entity("kerr", ["kerr.txt"]).new_id
    yield
    assert workspace.get_exported("kerr", namesake) == [(namesake, "lima")]
    assert workspace.call_page(facts.get_fact, namesake, "born_in", "lima")["evidence"]


@pytest.fixture(scope="module")
def outcomes(rule_workspace_directory, tmp_path_factory):
    """The workspace, its last summary, and the exception of each scenario that failed."""
    workspace = Curator(
        shutil.copytree(
            rule_workspace_directory, tmp_path_factory.mktemp("anchoring") / "workspace"
        )
    )
    append_text(workspace.path / "kb/entities.csv", "lima,Lima,city\n")
    write_file(workspace.path / "kb/aliases.csv", "id,alias\n")
    write_file(
        workspace.path / "kb/relations.csv",
        "id,symmetric,single_valued\nspouse,true,\nborn_in,,true\n",
    )
    workspace.recognise_names([*NAMES, *OLD_NAMES])
    running = {function: function(workspace) for function in SCENARIOS}
    summary, errors = None, {}
    while True:
        for function, steps in list(running.items()):
            del running[function]
            # A scenario's first command after a run depends on no other scenario's commands.
            workspace.needs_refresh = False
            try:
                with suppress(StopIteration):
                    next(steps)
                    running[function] = steps
            except Exception as error:
                errors[function] = error
        workspace.needs_refresh = True
        if not running:
            break
        summary = workspace.run(allow_deletions=True)
        workspace.last_export = workspace.export_records()
    with closing(workspace.tables):
        yield workspace, summary, errors


@pytest.mark.parametrize("function", SCENARIOS, ids=lambda function: function.__name__)
def test_scenario(outcomes, function):
    if error := outcomes[2].get(function):
        raise error


def test_run_check_and_the_page_list_the_same_problems(outcomes):
    workspace, summary, _ = outcomes
    listed = workspace.get_listed("")
    assert any("needs review" in note for note in summary.notes)
    problems = "\n".join(workspace.check().problems)
    assert all(reason in problems for reason in listed)
    handlers = verdicts.get_unapplied_verdicts, verdicts.get_skipped_decisions
    assert sum(workspace.call_page(handler)["total"] for handler in handlers) == len(listed)
