"""Hyperparameter search over BERT-Side's space (Moreira et al. 2020, Table I)."""

from collections.abc import Callable
from typing import Any

import optuna


def search_settings(
    evaluate: Callable[[dict[str, Any]], float], *, trials: int, seed: int
) -> dict[str, Any]:
    """Return the overrides that maximise `evaluate`. The first trial has no overrides."""
    candidates: list[dict[str, Any]] = []

    def run_trial(trial: optuna.Trial) -> float:
        candidates.append(_suggest_settings(trial) if trial.number else {})
        return evaluate(candidates[-1])

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(run_trial, n_trials=trials)
    return candidates[study.best_trial.number]


def _suggest_settings(trial: optuna.Trial) -> dict[str, Any]:
    choose, uniform = trial.suggest_categorical, trial.suggest_float
    return {
        "dense": [choose("units 1", [48, 96, 192, 384, 768]), choose("units 2", [6, 12, 24, 48])],
        "activations": [choose(f"activation {n}", ["tanh", "relu", "sigmoid"]) for n in (1, 2)],
        "dropout": [uniform(f"dropout {n}", 0, 0.999) for n in (1, 2)],
        "optimiser": choose("optimiser", ["nadam", "sgd"]),
        "learning_rate": uniform("learning rate", 1e-6, 1),
    }
