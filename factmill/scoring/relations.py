"""The relations that a model scores: those that it was trained on, and those added since."""

from dataclasses import replace
from pathlib import Path

from factmill.scoring.signatures import adapt_signatures
from factmill.sql.store import Store
from factmill.storage.discovery import load_linker_config
from factmill.storage.registry import ModelMetadata
from factmill.verification.config import VerificationConfig
from factmill.verification.scoring import Relation
from factmill.verification.templates import list_templates


def add_untrained_relations(
    store: Store, metadata: ModelMetadata, model_directory: Path
) -> ModelMetadata:
    """A model with a verifier scores any relation that has a template, with no training."""
    if not VerificationConfig.from_directory(model_directory).verifier:
        return metadata
    query = (
        "SELECT signatures.* FROM signatures JOIN coverage USING (relation) "
        "WHERE is_teachable AND NOT list_contains($trained::VARCHAR[], relation) ORDER BY relation"
    )
    if not (added := store.fetch_records(query, trained=metadata.relations)):
        return metadata
    added = adapt_signatures(store, added, load_linker_config(model_directory))
    untrained = [signature | {"is_trained": False} for signature in added]
    return replace(metadata, signatures=metadata.signatures + untrained)


def list_relations(
    store: Store, metadata: ModelMetadata, config: VerificationConfig
) -> list[Relation]:
    """Return them in the order of `metadata.signatures`, with the template in use: the one that
    relations.csv gives now, or else the one that training chose, or else that of the name."""
    rows = {row["relation"]: row for row in store.fetch_records("FROM relations")}
    relations = []
    for key, signature in zip(metadata.relations, metadata.signatures, strict=True):
        template, names, is_symmetric = None, [], False
        if row := rows.get(key):
            derived = list_templates(row["name"], row["aliases"], row["description"])
            template = row["template"] or config.templates.get(key) or next(iter(derived), None)
            names, is_symmetric = [row["name"], *row["aliases"]], bool(row["is_symmetric"])
        shares = signature.get("new_type_shares", ({}, {}))
        is_trained = signature.get("is_trained", True)
        relations.append(Relation(key, template, names, is_trained, shares, is_symmetric))
    return relations
