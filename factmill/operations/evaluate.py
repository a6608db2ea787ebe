"""Standard metrics for stored models, on an imported split or on a slice of the KB."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from factmill.errors import InputError
from factmill.evaluation.ranking import query_ranking, select_gold_slice
from factmill.evaluation.results import RANK_CUTOFFS, SAMPLE_SIZES, Evaluation, RelationMetrics
from factmill.execution.job import Job
from factmill.formats.records import FormatError, InvalidRecord
from factmill.formats.tables import format_cell, read_fields, require_cells
from factmill.models.calibration.metrics import Ranking
from factmill.scoring.blending import compute_evaluation_scores
from factmill.sql.store import Store
from factmill.storage.registry import ModelMetadata, Registry
from factmill.tasks.align.stage import relink
from factmill.tasks.ingest.corpus import ingest_corpus
from factmill.tasks.ingest.kb import ingest_kb
from factmill.tasks.ingest.staging import format_problem
from factmill.tasks.pipeline import get_stage_range
from factmill.tasks.upgrade.stage import upgrade_model
from factmill.text_models.base import create_text_model


def evaluate_models(job: Job, models: Sequence[str], split: str) -> list[Evaluation]:
    """Evaluate `models` on `split`. An imported split has a separate store, to avoid leakage."""
    model_list = _select_models(Registry(job.layout), models)
    split_directory = job.layout.splits / split
    if is_imported := split_directory.is_dir():
        settings = job.settings.model_copy(update={"corpus": str(split_directory / "corpus")})
        job = Job(replace(job.layout, store=split), settings)
    for stage in get_stage_range(ingest_kb, ingest_corpus):
        stage(job)
    name = f"{split} (imported)" if is_imported else f"{split} (slice of the KB)"
    evaluations = []
    for metadata in model_list:
        relink(job, metadata.model_id)  # Each model has its own mention detectors.
        if not is_imported:
            upgrade_model(job, metadata)
        with job.open_store() as store:
            store.set_fingerprint("score", None)  # This model's text scores will be added.
            if is_imported:
                store.run("score/forget_others", model_id=metadata.model_id)
                _load_official_labels(store, split_directory)
            else:
                select_gold_slice(store, split)
            if not store.count_rows("gold"):
                raise InputError(f"The {split} split has no aligned triple to evaluate on.")
            evaluations.append(_evaluate_model(job, store, metadata, name))
    if not is_imported:
        relink(job)
    return evaluations


def _select_models(registry: Registry, models: Sequence[str]) -> list[ModelMetadata]:
    """Resolve ids, preset names (the newest model) and "all". The default is the live model."""
    model_list = registry.list_models()
    if not (live := registry.get_live_model()):
        raise InputError("There is no model to evaluate. Type `factmill run`.")
    model_by_name = {
        key: metadata
        for metadata in model_list
        for key in (metadata.settings["name"], metadata.model_id)
    }
    if unknown := [name for name in models if name not in model_by_name and name != "all"]:
        raise InputError(f"There is no model {unknown[0]!r}. Stored: {', '.join(model_by_name)}.")
    return model_list if "all" in models else [model_by_name[name] for name in models] or [live]


def _load_official_labels(store: Store, split_directory: Path) -> None:
    store.run("evaluate/stage")
    store.insert("gold", _read_cells(split_directory / "triples.csv", ["head", "relation", "tail"]))
    if (split_directory / "pairs.csv").exists():
        store.insert("judged_pairs", _read_cells(split_directory / "pairs.csv", ["head", "tail"]))
    store.run("evaluate/official")


def _read_cells(path: Path, columns: list[str]) -> list[list[str]]:
    """Read `columns` from `path`. An invalid row is an error, as it would bias the metrics."""
    rows, line = [], None
    try:
        for record in read_fields(path, columns, columns):
            line = record.line
            if isinstance(record, InvalidRecord):
                raise FormatError(record.reason)
            rows.append([format_cell(name, record.values.get(name)) for name in columns])
            require_cells(columns, rows[-1])
    except (FormatError, FileNotFoundError) as error:
        raise InputError(format_problem(str(path), line, str(error))) from None
    return rows


def _evaluate_model(job: Job, store: Store, metadata: ModelMetadata, split: str) -> Evaluation:
    model = create_text_model(job, store, metadata)
    model.update_scores()
    gold_counts = dict(store.query("SELECT relation, count(*) FROM gold GROUP BY ALL").fetchall())
    precision_at = {}
    for draw, size in SAMPLE_SIZES.items():
        if size:
            store.run("evaluate/start_draw")
            model.score_sampled_pairs(size)
        compute_evaluation_scores(store, metadata, model.directory, size)
        names, scores, hits = (column.to_numpy() for column in query_ranking(store).columns)
        ranking = Ranking.from_scores(scores, hits, sum(gold_counts.values()))
        precision_at[draw] = {n: ranking.compute_precision_at(n) for n in RANK_CUTOFFS}
    # The last draw uses whole bags.
    relations = []
    for name in sorted({*gold_counts, *metadata.relations}):
        mask = names == name
        subset = Ranking.from_scores(scores[mask], hits[mask], gold_counts.get(name, 0))
        metrics = subset.compute_auc(), subset.compute_f1(), subset.compute_best_f1()
        relations.append(RelationMetrics(name, subset.n_true, *metrics))
    recall, precision = (values[ranking.hits].tolist() for values in ranking.compute_curve())
    return Evaluation(
        model_id=metadata.model_id,
        name=metadata.settings["name"],
        split=split,
        n_true=ranking.n_true,
        auc=ranking.compute_auc(),
        micro_f1=ranking.compute_f1(),
        macro_f1=sum(metrics.f1 for metrics in relations) / len(relations),
        best_f1=ranking.compute_best_f1(),
        precision_at=precision_at,
        relations=relations,
        curve=list(zip(recall, precision, strict=True)),
    )
