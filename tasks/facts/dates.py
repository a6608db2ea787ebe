"""The periods and qualifiers of the likely facts, and the KB triples that the text ends."""

from collections import defaultdict
from functools import partial

from factmill.execution.job import Job
from factmill.execution.shards import map_batches
from factmill.progress import create_progress_bar
from factmill.sql.store import Store, compute_digest
from factmill.storage.registry import ModelMetadata, Registry
from factmill.summary import LIKELY_SCORE
from factmill.temporal.batch_reader import TABLES, BatchReader
from factmill.temporal.lexicon import load_time_lexicon
from factmill.temporal.qualifiers import Qualifier
from factmill.temporal.wording import RelationWording, build_wording
from factmill.verification.cache import TABLE
from factmill.verification.config import VerificationConfig
from factmill.verification.templates import list_templates

RELATIONS = """
    SELECT relation, name, aliases, description, coalesce(templates.template, relations.template)
    FROM relations LEFT JOIN templates USING (relation) ORDER BY relation
"""
QUALIFIERS = "SELECT relation, name, type, template FROM qualifiers ORDER BY ALL"


def read_dates(job: Job, store: Store, model: ModelMetadata | None) -> None:
    """Update the statements from `support`. Each batch is committed separately."""
    wordings = _build_wordings(store, job.settings.passages.language)
    qualifiers = defaultdict(list)
    for relation, *cells in store.query(QUALIFIERS).fetchall():
        qualifiers[relation].append(Qualifier(*cells))
    # The thresholds are those of the local verifier, so an endpoint is not asked.
    verifier_name = ""
    if model and job.settings.model.verify:
        verifier_name = VerificationConfig.from_directory(
            Registry(job.layout).get_directory(model.model_id)
        ).verifier
    shared_inputs = (verifier_name, job.settings.model.int8, job.settings.passages.language)
    rules = [
        (
            key,
            wording.can_end,
            compute_digest(
                shared_inputs, wording.template, sorted(wording.cue_stems), qualifiers.get(key)
            ),
        )
        for key, wording in wordings.items()
    ]
    with store.transaction():
        store.execute("DELETE FROM time_rules")
        store.insert("time_rules", rules)
        is_enabled = job.settings.facts.read_dates
        store.run("temporal/pending", min_score=LIKELY_SCORE, is_enabled=is_enabled)
    if not (total := store.count_rows("pending_dating_tasks")):
        return
    schemas = {name: store.get_schema(name) for name in TABLES}
    initialize = partial(BatchReader, job, wordings, dict(qualifiers), verifier_name, schemas)
    batches = store.iter_batches("pending_dating_tasks", batch_size=256)
    with create_progress_bar("Dating", total, "facts") as bar:
        for tables in map_batches(job, initialize, batches, store.lookup, [TABLE]):
            with store.transaction():
                for name, rows in tables.items():
                    store.append(name, rows)
            bar.update(len(tables["dated_passages"]))


def build_periods(store: Store) -> None:
    """Make `fact_periods` and `fact_qualifiers`, and apply the statements to the chosen facts."""
    store.run("temporal/macros")
    store.run("temporal/statements")
    store.run("temporal/periods", min_score=LIKELY_SCORE)
    store.run("temporal/keep")


def _build_wordings(store: Store, language: str) -> dict[str, RelationWording]:
    """A relation with no words in its name has a template that fits any."""
    wordings = {}
    for relation, name, aliases, description, template in store.query(RELATIONS).fetchall():
        derived = [*list_templates(name, aliases, description), "{head} is related to {tail}"]
        names = [name, *aliases]
        wordings[relation] = build_wording(
            template or derived[0], names, load_time_lexicon(language)
        )
    return wordings
