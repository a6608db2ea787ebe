import shutil

from factmill.tasks.ingest.corpus import ingest_corpus
from tests.curation.rule_workspace import RuleWorkspace
from tests.helpers import format_json_lines, write_file


def write_citations(path, citations, deletions=()):
    """A citation is (pmid, version, title), and a deletion (pmid, version)."""
    pmid = '<PMID Version="{1}">{0}</PMID>'
    article = f"<PubmedArticle><MedlineCitation>{pmid}<ArticleTitle>{{2}}</ArticleTitle>"
    content = "".join(
        article.format(*row) + "</MedlineCitation></PubmedArticle>" for row in citations
    )
    content += f"<DeleteCitation>{''.join(pmid.format(*row) for row in deletions)}</DeleteCitation>"
    write_file(path, f"<PubmedArticleSet>{content}</PubmedArticleSet>")


def ingest_texts(workspace):
    ingest_corpus(job := workspace.build_job())
    with job.open_store() as store:
        query = "SELECT doc_id, text FROM documents JOIN contents USING (content_id) WHERE line > 0"
        rows = store.query(f"{query} ORDER BY ALL").fetchall()
        return rows, store.count_rows("duplicate_documents")


def test_update_files_revise_and_delete_citations(tmp_path):
    workspace = RuleWorkspace.create(tmp_path)
    corpus = tmp_path / "corpus"
    baseline = [(1, 1, "Old"), (2, 1, "Retracted"), (3, 1, "First"), (3, 2, "Second")]
    write_citations(corpus / "z/pubmed26n0001.xml", baseline)
    write_file(corpus / "other.jsonl", format_json_lines({"id": "4", "text": "Not a citation"}))
    initial = [("1", "Old"), ("2", "Retracted"), ("3", "Second"), ("4", "Not a citation")]
    assert ingest_texts(workspace) == (initial, 0)

    first_update, second_update = (corpus / f"a/pubmed26n133{index}.xml" for index in (5, 6))
    write_citations(first_update, [(1, 1, "Revised")], [(2, 1), (3, 2), (4, 1), (99, 1)])
    updated = [("1", "Revised"), ("3", "First"), ("4", "Not a citation")]
    assert ingest_texts(workspace) == (updated, 0)

    write_file(first_update, "<PubmedArticleSet><Pub")  # The last good copy still applies.
    assert ingest_texts(workspace) == (updated, 0)

    write_citations(second_update, [(2, 1, "Restored")])
    assert ingest_texts(workspace) == (sorted([*updated, ("2", "Restored")]), 0)

    shutil.rmtree(corpus / "a")
    assert ingest_texts(workspace) == (initial, 0)
