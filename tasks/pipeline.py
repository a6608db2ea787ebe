"""The order of the stages. The flows, `check`, `evaluate` and `try` all take it from here."""

from typing import Any

from factmill.execution.stage import Stage
from factmill.storage import runs
from factmill.tasks.align.stage import align, relink
from factmill.tasks.facts.match_aliases import match_aliases
from factmill.tasks.facts.stage import gather_facts
from factmill.tasks.ingest.corpus import ingest_corpus
from factmill.tasks.ingest.kb import ingest_kb
from factmill.tasks.link.stage import link
from factmill.tasks.publish.stage import publish
from factmill.tasks.publish.write_back import write_back
from factmill.tasks.score.stage import score
from factmill.tasks.train.promote import promote_if_no_worse
from factmill.tasks.train.stage import train
from factmill.tasks.upgrade.stage import upgrade_model

forget = Stage(runs.discard_derived_data, "forget")

STAGES: list[Stage[Any]] = [
    forget,
    ingest_kb,
    ingest_corpus,
    link,
    align,
    upgrade_model,
    train,
    promote_if_no_worse,
    relink,
    score,
    gather_facts,
    match_aliases,
    publish,
    write_back,
]


def get_stage_range(first: Stage[Any], last: Stage[Any]) -> list[Stage[Any]]:
    return STAGES[STAGES.index(first) : STAGES.index(last) + 1]


PREPARE = get_stage_range(ingest_kb, align)  # From the user's files to bags. It needs no model.
APPLY = get_stage_range(relink, match_aliases)  # From bags to facts, with the live model.
