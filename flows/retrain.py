"""The flow behind `factmill train`."""

from functools import partial

from prefect import flow

from factmill.flows.stages import run_workflow
from factmill.summary import Summary
from factmill.tasks.workflows import run_retraining


@flow(name="factmill-retrain", persist_result=False, validate_parameters=False)
def retrain(
    workspace: str = ".", model: str | None = None, tune: int = 0, allow_deletions: bool = False
) -> Summary | None:
    """Train a candidate, promote it if it is no worse than the live model, and publish.

    `tune` is the number of trials of a search for bert-side's settings.
    Returns None only for a scheduled run that was missed and that a later run has covered.
    """
    workflow = partial(run_retraining, trials=tune)
    return run_workflow(workflow, workspace, "train", model, allow_deletions)
