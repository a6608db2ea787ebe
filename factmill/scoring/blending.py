"""Fitting a model's blend and rules on the store's rows, and applying them."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import torch
from torch import Tensor

from factmill.atomic import write_text
from factmill.models.calibration import fitting
from factmill.models.calibration.blend import Blend
from factmill.models.calibration.calibration import Estimate, update_verdict_shift
from factmill.models.calibration.propensity import CoverageWeights
from factmill.models.stored import translate_load_errors
from factmill.scoring.rules import load_rules, mine_rules
from factmill.sql.session import read_sql
from factmill.sql.store import Store
from factmill.storage.registry import ModelMetadata, Registry
from factmill.verification.config import VerificationConfig

FILE, EVALUATION_FILE = "calibration.json", "calibration-without-test.json"
MAX_FIT_ROWS = 400_000
BATCH_SIZE = 200_000


def fit_blend(
    store: Store, metadata: ModelMetadata, registry: Registry, verdict_shift: Estimate | None = None
) -> float:
    """Fit one blend without the test slice, for evaluation, and one with it, for scoring, which
    doubles the held-out labels. Return the KB's estimated share of the documents' facts."""
    model_directory = registry.get_directory(metadata.model_id)
    mine_rules(store, model_directory, **_get_parameters(metadata, with_test=False))
    verdict_shift = verdict_shift or _compute_verdict_shift(store, registry)
    _fit_and_save_blend(
        store, metadata, model_directory / EVALUATION_FILE, verdict_shift, with_test=False
    )
    return _fit_and_save_blend(
        store, metadata, model_directory / FILE, verdict_shift, with_test=True
    )


def _fit_and_save_blend(
    store: Store, metadata: ModelMetadata, path: Path, verdict_shift: Estimate, *, with_test: bool
) -> float:
    load_rules(store, path.parent)
    table = store.query(
        read_sql("score/fitting"),
        slices=["none", "validation", "test"] if with_test else ["none", "validation"],
        limit=MAX_FIT_ROWS,
        fitting=True,
        **CoverageWeights()._asdict(),
        **_get_parameters(metadata, with_test=with_test),
    ).to_arrow_table()
    rows, splits = _convert_to_tensors(table), table["split"].to_numpy()
    held_out = torch.tensor((splits == "validation") | (splits == "test"), dtype=torch.bool)
    config = VerificationConfig.from_directory(path.parent)
    label_weights = list(map(config.get_label_weight, metadata.relations))
    fitted = fitting.fit_blend(rows, held_out, label_weights, verdict_shift)
    write_text(path, json.dumps(fitted.to_json()))
    probabilities, is_labelled = fitted(rows), rows["label"] > 0
    labelled_mass = (probabilities.true * is_labelled).sum().item()
    missing_mass = (probabilities.missing * ~is_labelled).sum().item()
    return labelled_mass / max(labelled_mass + missing_mass, 1e-9)


def load_blend(model_directory: Path, name: str = FILE) -> Blend | None:
    if not (model_directory / name).exists():
        return None
    with translate_load_errors(model_directory / name):
        return Blend.from_json(json.loads((model_directory / name).read_text("utf-8")))


def update_blend(store: Store, metadata: ModelMetadata, model_directory: Path) -> None:
    """Update `scores` for the pairs that a change affects."""
    parameters = _get_parameters(metadata, with_test=True)
    parameters |= {"source": "affected_scores", "instances": "affected_instances"}
    store.run("score/only_stale", **parameters)
    _score_pooled_triples(store, model_directory, parameters, for_evaluation=False)
    with store.transaction():
        store.run("score/keep", **parameters)


def compute_evaluation_scores(
    store: Store, metadata: ModelMetadata, model_directory: Path, n_drawn: int | None = None
) -> None:
    """Make `blended`. The test slice is hidden, and a score is the probability that the triple is
    true whether or not the KB has it. With `n_drawn`, the text scores are those of `drawn_scores`.
    """
    store.run("evaluate/start_blend")
    parameters = _get_parameters(metadata, with_test=False)
    if n_drawn:
        parameters |= {"source": "drawn_scores", "sample_size": n_drawn}
    _score_pooled_triples(store, model_directory, parameters, for_evaluation=True)


def _score_pooled_triples(
    store: Store, model_directory: Path, parameters: dict[str, Any], *, for_evaluation: bool
) -> None:
    """With no prior, a triple's score is its text score."""
    output_table = "blended" if for_evaluation else "fresh_scores"
    if not (fitted := load_blend(model_directory, EVALUATION_FILE if for_evaluation else FILE)):
        store.build_table("pooled", **parameters)
        columns = "head_id, relation, tail_id, sigmoid(text) AS p, p, NULL, NULL, verifier_score"
        store.execute(f"INSERT INTO {output_table} SELECT {columns} FROM pooled")
        return
    load_rules(store, model_directory)
    weights = fitted.propensity.coverage_weights._asdict()
    store.build_table("candidates", fitting=False, **weights, **parameters)
    for batch in store.iter_batches("candidates", BATCH_SIZE):
        candidates = _convert_to_tensors(batch)
        probabilities = fitted(candidates)
        score = probabilities.true if for_evaluation else probabilities.missing
        rows = batch.select(["head_id", "relation", "tail_id"])
        values = [score, candidates["text"].sigmoid(), probabilities.prior, probabilities.coverage]
        for index, column in enumerate(values):
            rows = rows.append_column(str(index), pa.array(column.numpy(), from_pandas=True))
        store.append(output_table, rows.append_column("verifier_score", batch["verifier_score"]))


def _get_parameters(metadata: ModelMetadata, *, with_test: bool) -> dict[str, Any]:
    """The parameters of the derived tables for the whole corpus."""
    return {
        "model_id": metadata.model_id,
        "relations": metadata.relations,
        "with_test": with_test,
        "source": "text_scores",
        "sample_size": None,
        "instances": "instances",
    }


def _compute_verdict_shift(store: Store, registry: Registry) -> Estimate:
    """Only verdicts given after the live model's training can measure its calibration."""
    live = registry.get_live_model()
    if not (live and (previous := load_blend(registry.get_directory(live.model_id)))):
        return Estimate()
    rows = store.query(read_sql("score/reviewed"), since=live.trained_at).to_arrow_table()
    return update_verdict_shift(previous.verdict_shift, *_convert_to_tensors(rows).values())


def _convert_to_tensors(rows: pa.Table) -> dict[str, Tensor]:
    return {
        field.name: torch.tensor(rows[field.name].cast(pa.float64()).to_numpy())
        for field in rows.schema
        if not pa.types.is_string(field.type)
    }
