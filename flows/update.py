"""The flow behind `factmill run`."""

from functools import partial

from prefect import flow

from factmill.flows.stages import run_workflow
from factmill.summary import Summary
from factmill.tasks.workflows import run_update


@flow(name="factmill-update", persist_result=False, validate_parameters=False)
def update(
    workspace: str = ".",
    train: bool = True,
    rebuild: bool = False,
    model: str | None = None,
    allow_deletions: bool = False,
) -> Summary | None:
    """Make the published tables match the KB and the corpus. Trains only if there is no model.

    Returns None only for a scheduled run that was missed and that a later run has covered.
    """
    workflow = partial(run_update, may_train=train, rebuild=rebuild, model=model)
    return run_workflow(workflow, workspace, "run", model, allow_deletions)
