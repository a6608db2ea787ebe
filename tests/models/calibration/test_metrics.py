import importlib.util
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from factmill.models.calibration.metrics import Ranking


def test_ranking_metrics_match_reference_values():
    # Ranked: hit, miss, hit, miss. One of the three facts is never found.
    ranking = Ranking.from_scores(
        np.array([0.4, 0.9, 0.1, 0.6]), np.array([True, True, False, False]), 3
    )
    assert ranking.compute_auc() == pytest.approx((1 / 3) * (1 / 2 + 2 / 3) / 2)
    assert [ranking.compute_precision_at(n) for n in (1, 2, 4, 5)] == [1, 0.5, 0.5, None]
    assert ranking.compute_f1() == pytest.approx(2 * (1 / 2) * (1 / 3) / (1 / 2 + 1 / 3))
    assert ranking.compute_best_f1() == pytest.approx(2 / 3)


def test_ties_are_ranked_pessimistically():
    assert (
        Ranking.from_scores(np.array([0.5, 0.5]), np.array([True, False]), 1).compute_precision_at(
            1
        )
        == 0
    )


def test_an_empty_ranking_scores_zero():
    ranking = Ranking.from_scores(np.array([]), np.array([], bool), 0)
    assert (ranking.compute_auc(), ranking.compute_f1(), ranking.compute_best_f1()) == (0, 0, 0)


@pytest.mark.skipif("OPENNRE" not in os.environ, reason="OPENNRE names no checkout of OpenNRE")
@pytest.mark.parametrize("seed", range(5))
def test_metrics_match_opennre(seed, monkeypatch):
    import sklearn.metrics  # noqa: F401  OpenNRE expects it to be loaded.

    path = Path(os.environ["OPENNRE"]) / "opennre/framework/data_loader.py"
    spec = importlib.util.spec_from_file_location("peer", path)
    peer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(peer)
    for name, kind in {"int": int, "float": float}.items():
        monkeypatch.setattr(np, name, kind, raising=False)

    rng = np.random.default_rng(seed)
    hits = rng.random((400, 3)) < 0.15
    scores = 1 / (1 + np.exp(1 - 2 * hits - rng.normal(size=hits.shape)))
    rows = [
        {"entpair": (str(pair), "t"), "relation": f"r{index}", "score": score}
        for (pair, index), score in np.ndenumerate(scores)
    ]
    data = SimpleNamespace(
        facts={(str(pair), "t", f"r{index}") for pair, index in np.argwhere(hits)},
        rel2id={"NA": 0, "r0": 1, "r1": 2, "r2": 3},
    )
    theirs = peer.BagREDataset.eval(data, rows)
    ours = Ranking.from_scores(scores.ravel(), hits.ravel(), hits.sum())
    each = [
        Ranking.from_scores(scores[:, index], hits[:, index], hits[:, index].sum()).compute_f1()
        for index in range(3)
    ]
    assert [
        theirs[name] for name in ("auc", "p@100", "p@300", "micro_f1", "max_micro_f1", "macro_f1")
    ] == pytest.approx(
        [
            ours.compute_auc(),
            ours.compute_precision_at(100),
            ours.compute_precision_at(300),
            ours.compute_f1(),
            ours.compute_best_f1(),
            np.mean(each),
        ]
    )
