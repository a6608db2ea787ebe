"""A workspace whose stages are called directly, with scores read off the text by a rule."""

import json
from dataclasses import replace

from factmill import Workspace
from factmill.curation.judgements import check_published_lines
from factmill.sql.reuse import reuse_stores
from factmill.storage.runs import log_run
from factmill.tasks import pipeline
from factmill.tasks.facts.stage import gather_facts
from factmill.tasks.publish.stage import publish
from factmill.tasks.publish.summarise import summarise_run
from factmill.tasks.publish.write_back import write_back
from factmill.tasks.score.stage import score
from tests.helpers import (
    build_job,
    write_file,
)

DICKENS_FACT = ("dickens", "born_in", "portsmouth")
FILES = {
    "kb/entities.csv": "id,name,type\nada,Ada Lovelace,person\ndickens,Charles Dickens,person\n"
    "will,William King,person\nlondon,London,city\nportsmouth,Portsmouth,city\nparis,Paris,city\n",
    "kb/relations.csv": "id,symmetric\nspouse,true\n",
    "kb/triples.csv": "head,relation,tail\nada,born_in,london\nwill,spouse,ada\n",
    "corpus/a.txt": "Ada Lovelace was born in London. She married William King.",
    "corpus/d.txt": "Charles Dickens was born in Portsmouth.",
    "corpus/w.txt": "William King saw Paris.",
}
# In each passage, the first mention was born in the second.
SCORES = """
    DELETE FROM text_scores; DELETE FROM scores;
    INSERT INTO text_scores BY NAME
    SELECT
        passage_id, mentions[1].entity_id AS head_id, mentions[2].entity_id AS tail_id,
        $relation AS relation, 0 AS head_mention, 1 AS tail_mention, 2 AS logit
    FROM passages WHERE len(mentions) > 1;
    INSERT INTO scores BY NAME
    SELECT DISTINCT head_id, relation, tail_id, $score AS score FROM text_scores;
"""


class RuleWorkspace(Workspace):
    score, relation = 0.9, "born_in"

    @classmethod
    def create(cls, root):
        for name, text in FILES.items():
            write_file(root / name, text)
        (root / ".factmill").mkdir()
        return cls(root)

    def build_job(self, allow_deletions=False):
        return build_job(self, allow_deletions=allow_deletions)

    @reuse_stores()
    def run(self, allow_deletions=False):
        job = self.build_job(allow_deletions)
        with log_run(job.layout, "run") as run:
            check_published_lines(job.layout, allow_deletions=allow_deletions)
            for stage in pipeline.PREPARE:
                stage(job)
            score(job)
            with job.open_store() as store:
                store.execute(SCORES, score=self.score, relation=self.relation)
                store.set_fingerprint("facts", None)
            gather_facts(job)
            run = publish(job, replace(run, status="completed", counts={"n_encoded": 0}))
        summary = summarise_run(job, run)
        return replace(summary, notes=[*summary.notes, *filter(None, [write_back(job)])])

    def recognise_names(self, names):
        """Have `linking.ner` find exactly these names: people, or pairs of a name and a label."""
        import spacy

        nlp = spacy.blank("xx")
        pairs = [(name, "person") if isinstance(name, str) else name for name in names]
        patterns = [{"label": label, "pattern": name} for name, label in pairs]
        nlp.add_pipe("entity_ruler").add_patterns(patterns)
        # The link stage's fingerprint has the setting, and not the pipeline's files.
        directory_name = f"names{len(list(self.path.glob('names*')))}"
        nlp.to_disk(self.path / directory_name)
        write_file(self.path / "factmill.toml", f"[linking]\nner = '{directory_name}'\n")

    def replace_text(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        write_file(self.path / name, text.replace(old, new))

    def fetch_rows(self, query, *parameters):
        return list(self.sql(query, parameters).itertuples(index=False, name=None))

    def export_records(self, **options):
        self.export(path := self.path / "out.jsonl", **options)
        return list(map(json.loads, path.read_text().splitlines()))

    def list_exported(self, **options):
        records = self.export_records(**options)
        return [(row["change"], row["head"], row["relation"], row["tail"]) for row in records]
