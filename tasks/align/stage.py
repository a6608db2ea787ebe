"""Stage: each relation's type signature, the bags, and the triples that align to them."""

from typing import Any

from factmill.execution.job import Job
from factmill.execution.stage import define_stage
from factmill.linking.recognised.recogniser import uses_default_recogniser
from factmill.sql.store import Store
from factmill.storage.discovery import MentionDetectionConfig
from factmill.tasks.link.stage import link, list_value_kinds, load_detection_config
from factmill.text_models.distillation import can_teach
from factmill.verification.templates import list_templates


@define_stage("align", inputs=("link",), fingerprint=lambda job, _: can_teach(job.settings))
def align(job: Job) -> None:
    with job.open_store() as store, store.transaction():
        store.run("align/values")
        store.run("side/signatures")
        templated = _list_templated_relations(store) if can_teach(job.settings) else []
        store.run("align/bags", signatures="signatures", worded=templated)


def _list_templated_relations(store: Store) -> list[str]:
    """Return the relations that have a template, or words to derive one from."""
    rows = store.query("SELECT relation, template, name, aliases, description FROM relations")
    return [key for key, template, *words in rows.fetchall() if template or list_templates(*words)]


@define_stage("relink", inputs=("align", "promote"))
def relink(job: Job, model_id: str | None = None) -> None:
    """Recompute the mentions and bags for `model_id`, by default the live model."""
    link(job, *load_detection_config(job, model_id))
    align(job)


def list_trainable_signatures(store: Store, *, min_examples: int) -> list[dict[str, Any]]:
    """The signatures of the relations with this many aligned training pairs, or a teacher."""
    query = (
        "SELECT signatures.* FROM signatures JOIN coverage USING (relation) "
        "WHERE n_train >= $n OR is_teachable ORDER BY relation"
    )
    return store.fetch_records(query, n=min_examples)


def link_values(job: Job) -> bool:
    """Link and align as a new model would link values. Return False if it would link none."""
    with job.open_store() as store:
        if not (job.settings.model.reads_passages and list_value_kinds(store)):
            return False
    link(job, MentionDetectionConfig(values=True), job.layout.models)
    align(job)
    return True


def diagnose_untrainable(job: Job) -> str | None:
    """Return None if a model can be trained, or else the first stage's reason why not."""
    # The only trainable relations may be those with value tails.
    if (reason := _diagnose_missing_examples(job)) and link_values(job):
        reason = _diagnose_missing_examples(job)
        relink(job)
    return reason


def _can_find_new_entities(job: Job, store: Store) -> bool:
    """Whether a recogniser may give the teacher pairs to label, where the KB's names give none."""
    has_raw_text = store.fetch_value("SELECT true FROM contents WHERE given IS NULL LIMIT 1")
    has_recogniser = bool(job.settings.linking.ner_model) or uses_default_recogniser(job)
    return bool(has_raw_text) and has_recogniser and can_teach(job.settings)


def _diagnose_missing_examples(job: Job) -> str | None:
    min_examples = job.settings.model.min_examples
    with job.open_store() as store:
        has_signatures = bool(list_trainable_signatures(store, min_examples=min_examples))
        if has_signatures and (store.count_rows("bags") or _can_find_new_entities(job, store)):
            return None
        if not store.fetch_value("SELECT true FROM spans WHERE source <> 'value' LIMIT 1"):
            return (
                "No name matched: no document holds a name or an alias from the KB. Check that "
                "entities.csv is there and spells names as the text does, or add aliases.csv."
            )
        if not store.count_rows("aligned"):
            return (
                f"No triple aligned: none of the KB's {store.count_rows('triples'):,} triples has "
                "both its entities in one passage. "
                "Add triples that the documents state, or aliases."
            )
        query = "SELECT relation, n_train FROM coverage ORDER BY n_train DESC, relation LIMIT 10"
        listed = ", ".join(f"{name} ({n})" for name, n in store.query(query).fetchall())
        return (
            f"Too few examples for these relations: {listed}. A relation needs {min_examples} "
            "aligned training pairs (model.min_examples), and learns well from 30 or more."
        )
