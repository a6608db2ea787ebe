"""What `evaluate` reports, as tables and as a plot."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from factmill.errors import InputError

RANK_CUTOFFS = (100, 200, 300)
SAMPLE_SIZES = {"one": 1, "two": 2, "all": None}  # Sentences drawn from each bag.


@dataclass(frozen=True)
class RelationMetrics:
    relation: str
    n_true: int
    auc: float
    f1: float
    best_f1: float


@dataclass(frozen=True)
class Evaluation:
    model_id: str
    name: str
    split: str
    n_true: int
    auc: float
    micro_f1: float
    macro_f1: float
    best_f1: float
    precision_at: dict[str, dict[int, float | None]]  # None where fewer than N are ranked.
    relations: list[RelationMetrics]
    curve: list[tuple[float, float]]  # Recall and precision at each hit.

    def to_row(self) -> dict[str, Any]:
        names = ("model_id", "name", "split", "n_true", "auc", "micro_f1", "macro_f1", "best_f1")
        precisions = {
            f"p@{n}_{sample}": value
            for sample, values in self.precision_at.items()
            for n, value in values.items()
        }
        return {name: getattr(self, name) for name in names} | precisions

    def to_relation_rows(self) -> list[dict[str, Any]]:
        return [{"model_id": self.model_id, **asdict(metrics)} for metrics in self.relations]


def plot_curves(evaluations: Sequence[Evaluation], path: Path) -> None:
    """One precision-recall curve for each model. The file's suffix chooses the format."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5), dpi=130, layout="constrained")
    axes = figure.subplots()
    for evaluation in evaluations:
        label = f"{evaluation.name} ({evaluation.model_id}), AUC {evaluation.auc:.3f}"
        axes.plot([x for x, _ in evaluation.curve], [y for _, y in evaluation.curve], label=label)
    title = f"{evaluations[0].split}, {evaluations[0].n_true:,} facts"
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02), title=title)
    axes.grid(alpha=0.3)
    axes.legend(loc="best", fontsize="small")
    try:
        figure.savefig(path)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
