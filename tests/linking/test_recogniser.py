import pytest

from factmill import InputError
from factmill.tasks.pipeline import forget
from tests.helpers import (
    LINK_STAGES,
    append_text,
    assert_tables_equal,
    copy_workspace,
    query_rows,
    query_store,
    read_tables,
    run_stages,
    write_file,
)

pytestmark = pytest.mark.usefixtures("reused_stores")

TEXT = "Zoe Quill founded Intel in 1968. Quill's rival was Gordon Moore."


def test_unknown_names_become_provisional_entities(trained, tmp_path):
    import spacy

    nlp = spacy.blank("en")
    labels = {"Zoe Quill": "PERSON", "1968": "DATE", "Intel": "ORG"}
    patterns = [{"label": label, "pattern": name} for name, label in labels.items()]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(trained.path / "names")
    append_text(trained.path / "factmill.toml", "[linking]\nner = 'names'\n")
    write_file(trained.path / "corpus/new.txt", TEXT)
    trained.run()
    ((key, name, types),) = query_rows(
        trained, "SELECT entity_id, name, types FROM entities WHERE provisional"
    )
    assert (key[:12], name, types) == ("provisional:", "Zoe Quill", ["PERSON"])
    assert query_rows(trained, "SELECT source FROM mentions WHERE entity_id = ?", key) == [
        ("ner",),
        ("surname",),
    ]
    query = "SELECT DISTINCT provisional FROM facts WHERE (head, tail) = ('Zoe Quill', 'Intel')"
    assert query_rows(trained, query) == [(True,)]
    other = copy_workspace(trained, tmp_path / "other")
    other.run(rebuild=True)
    assert_tables_equal(read_tables(trained), read_tables(other))

    append_text(trained.path / "kb/entities.csv", "zq,Zoe Quill,person\n")
    trained.run()
    assert query_rows(trained, query) == [(False,)]


def test_a_hugging_face_token_classifier(small):
    write_file(small.path / "factmill.toml", "[linking]\nner = 'dslim/bert-base-NER'\n")
    write_file(
        small.path / "corpus/c.txt", "It rained. " * 200 + "Then Ada Lovelace met Charles Babbage."
    )
    small.run(train=False)
    assert query_rows(small, "SELECT name, types FROM entities WHERE provisional") == [
        ("Charles Babbage", ["PER"])
    ]


def test_an_encoder_that_recognises_nothing_is_refused(small, tiny_encoder):
    write_file(small.path / "factmill.toml", f"[linking]\nner = '{tiny_encoder}'\n")
    with pytest.raises(InputError, match="not trained to classify tokens"):
        small.run(train=False)


def test_namesakes_are_separate_while_their_documents_conflict(small):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Henrik Olsen"}])
    nlp.to_disk(small.path / "names")
    write_file(small.path / "factmill.toml", "[linking]\nner = 'names'\n")

    def list_documents_by_entity():
        run_stages(small, LINK_STAGES)
        query = """
            SELECT list(DISTINCT doc_id).list_sort() FROM spans JOIN documents USING (content_id)
            WHERE text LIKE '%Olsen' GROUP BY entity_id
        """
        return sorted(doc_ids for (doc_ids,) in query_store(small, query))

    def read_linked_tables():
        tables = ("spans", "entities", "passages", "placements")
        return {name: query_store(small, f"FROM {name}") for name in tables}

    write_file(
        small.path / "corpus/art.txt", "Henrik Olsen (born 1950) is a painter. Olsen is Danish."
    )
    write_file(small.path / "corpus/show.txt", "It shows the sculptor Henrik Olsen.")
    assert list_documents_by_entity() == [["art.txt", "show.txt"]]
    write_file(small.path / "corpus/sport.txt", "They signed the midfielder Henrik Olsen.")
    assert list_documents_by_entity() == [["art.txt", "show.txt"], ["sport.txt"]]
    updated = read_linked_tables()
    run_stages(small, [forget, *LINK_STAGES])
    assert_tables_equal(updated, read_linked_tables())
    (small.path / "corpus/sport.txt").unlink()
    write_file(small.path / "corpus/note.txt", "We met Henrik Olsen.")
    assert list_documents_by_entity() == [["art.txt", "note.txt", "show.txt"]]
