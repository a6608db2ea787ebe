"""Stage: match the words between a pair, in the evidence, to the relations' aliases."""

from factmill.execution.job import Job
from factmill.execution.stage import define_stage
from factmill.models.side.aliases import match_phrases
from factmill.progress import create_progress_bar
from factmill.scoring.relation_aliases import list_current_aliases
from factmill.sql.store import Store, compute_digest
from factmill.storage.cache import Embedder
from factmill.storage.registry import PHRASE_ENCODER, Registry


@define_stage(
    "match", inputs=("facts",), fingerprint=lambda *_: None, reset_script="side/forget_phrases"
)
def match_aliases(job: Job) -> None:
    """Each phrase is encoded once, and again only when the aliases or the live model change."""
    registry = Registry(job.layout)
    model = registry.get_live_model()
    with job.open_store() as store:
        aliases = list_current_aliases(store, model)
        rules = compute_digest(model and model.model_id, aliases)
        with store.transaction():
            if store.update_fingerprint("match rules", rules):
                store.execute("DELETE FROM phrases; DELETE FROM relation_aliases")
                store.insert("relation_aliases", aliases)
        store.run("side/phrases")
        if model and aliases and store.count_rows("to_match"):
            encoder_directory = registry.get_directory(model.model_id) / PHRASE_ENCODER
            if encoder_directory.exists():
                _match_pending_phrases(
                    store, Embedder(store, encoder_directory, job.settings.device), aliases
                )


def _match_pending_phrases(store: Store, embedder: Embedder, aliases: list[list[str]]) -> None:
    vectors = embedder.embed([alias for _, alias, _ in aliases])
    with create_progress_bar("Matching aliases", store.count_rows("to_match"), "phrases") as bar:
        for batch in store.iter_batches("to_match", batch_size=2048):
            phrases = batch["phrase"].to_pylist()
            matches = match_phrases(embedder.embed(phrases), vectors, aliases)
            store.insert("phrases", list(zip(phrases, matches, strict=True)))
            bar.update(len(phrases))
