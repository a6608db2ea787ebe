"""The public Python API. Imports are deferred to each method, so that queries start quickly."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factmill.errors import InputError
from factmill.layout import Layout
from factmill.terminal import log_warnings

if TYPE_CHECKING:
    from pandas import DataFrame

    from factmill.evaluation.results import Evaluation
    from factmill.execution.job import Job
    from factmill.explanation import Explanation
    from factmill.formats.reviews import Decision, Review
    from factmill.operations.health import Status
    from factmill.report import Report
    from factmill.sql.session import Session
    from factmill.summary import Summary


class Workspace:
    """A directory with a KB, a corpus, and the tables that factmill derives from them."""

    def __init__(self, path: str | Path = ".") -> None:
        self._layout = Layout.from_path(path)

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self._layout.root

    @classmethod
    def init(cls, path: str | Path, *, example: bool = False) -> "Workspace":
        """Create a workspace at `path`: empty, or with `example` the bundled example."""
        from factmill.operations.scaffold import create_empty_workspace, create_example_workspace

        (create_example_workspace if example else create_empty_workspace)(Path(path).expanduser())
        return cls(path)

    def run(
        self,
        *,
        train: bool = True,
        rebuild: bool = False,
        model: str | None = None,
        wait: bool = False,
        allow_deletions: bool = False,
    ) -> "Summary":
        """Bring the tables up to date. A model is trained only when there is none.

        If another process holds the lock, this raises BusyError, or with `wait` it blocks.
        `allow_deletions` applies deletions that appear accidental, such as a truncated file's.
        """
        from factmill.flows.hosting.api import has_api
        from factmill.operations.idle import run_if_idle

        self._create_job(model)  # Validates the settings, which may change during the wait.
        with self._acquire_lock("run", wait=wait):
            job = self._create_job(model)
            may_be_idle = not (rebuild or model or allow_deletions or has_api())
            if may_be_idle and (summary := run_if_idle(job, train=train)):
                return summary
            with self._start_prefect():
                from factmill.flows.update import update

                summary = update(
                    str(self.path),
                    train=train,
                    rebuild=rebuild,
                    model=model,
                    allow_deletions=allow_deletions,
                )
        assert summary  # Only a scheduled run is ever skipped.
        return summary

    def train(
        self,
        *,
        model: str | None = None,
        tune: int = 0,
        wait: bool = False,
        allow_deletions: bool = False,
    ) -> "Summary":
        """Train a candidate, promote it if it is no worse than the live model, and publish.

        `tune` is the number of trials of a search for bert-side's settings.
        """
        self._create_job(model)  # Validates the settings before a server is started.
        with self._acquire_lock("train", wait=wait), self._start_prefect():
            from factmill.flows.retrain import retrain

            summary = retrain(
                str(self.path), model=model, tune=tune, allow_deletions=allow_deletions
            )
        assert summary
        return summary

    def check(self, *, wait: bool = False) -> "Report":
        """Validate the inputs, report the learnable relations, and estimate the run time."""
        from factmill.operations.check import check_workspace

        with self._acquire_lock("check", wait=wait):
            return check_workspace(self._layout)

    def serve(
        self,
        cron: str,
        *,
        train_cron: str | None = None,
        timezone: str | None = None,
        port: int = 0,
    ) -> None:
        """Update, and optionally retrain, on a schedule. Returns when it is interrupted."""
        from factmill.flows.serve import serve_flows

        self._create_job()  # Validates the settings.
        serve_flows(self._layout, cron=cron, train_cron=train_cron, timezone=timezone, port=port)

    def sql(
        self, query: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None
    ) -> "DataFrame":
        """Query the published tables. `parameters` fill the query's ? or $name placeholders."""
        from factmill.curation.overlay import open_for_queries
        from factmill.operations.query import run_query

        with open_for_queries(self._layout) as session:
            rows: DataFrame = run_query(session.connection, query, parameters).df()
        return rows

    def facts(self, *, min_score: float = 0.0) -> "DataFrame":
        """Return the unrejected facts that the KB lacks, by descending score."""
        return self.sql(
            "FROM facts WHERE NOT in_kb AND status <> 'rejected' AND score >= ? "
            "ORDER BY score DESC, fact_id",
            [min_score],
        )

    def status(self, *, max_age: timedelta | None = None) -> "Status":
        """Return the last run, the last successful run, and whether that is within `max_age`."""
        from factmill.operations.health import get_status

        return get_status(self._layout, max_age)

    def models(self) -> "DataFrame":
        """Return the stored models, oldest first."""
        from pandas import DataFrame

        from factmill.storage.registry import COLUMNS, Registry

        return DataFrame(Registry(self._layout).list_model_rows(), columns=COLUMNS)

    def promote(self, model_id: str, *, wait: bool = False) -> "Summary":
        """Make a stored model live, and publish its facts."""
        from factmill.storage.registry import Registry

        with self._acquire_lock("models", wait=wait):
            Registry(self._layout).promote(model_id)
            return self.run(train=False)

    def rollback(self, *, wait: bool = False) -> "Summary":
        """Restore the previous live model, and publish its facts."""
        from factmill.storage.registry import Registry

        with self._acquire_lock("models", wait=wait):
            Registry(self._layout).roll_back()
            return self.run(train=False)

    def evaluations(
        self, *models: str, split: str = "test", plot: str | Path | None = None, wait: bool = False
    ) -> "list[Evaluation]":
        """Evaluate `models`, each an id, a preset's name or "all". The default is the live one."""
        from factmill.evaluation.results import plot_curves
        from factmill.operations.evaluate import evaluate_models

        if split not in ("test", "validation"):
            raise InputError(f"The splits are test and validation, not {split!r}.")
        job = self._create_job()
        with self._acquire_lock("evaluate", wait=wait):
            results = evaluate_models(job, models, split)
        if plot:
            plot_curves(results, Path(plot))
        return results

    def evaluate(
        self,
        *models: str,
        split: str = "test",
        by_relation: bool = False,
        plot: str | Path | None = None,
    ) -> "DataFrame":
        """Return `evaluations` as one row per model, or with `by_relation` per relation too."""
        from pandas import DataFrame

        results = self.evaluations(*models, split=split, plot=plot)
        if by_relation:
            return DataFrame([row for result in results for row in result.to_relation_rows()])
        return DataFrame([result.to_row() for result in results])

    def import_corpus(self, format: str, *paths: str | Path, split: str | None = None) -> str:
        """Import `paths` in the public corpus `format`, and return a summary message."""
        from factmill.operations.importing import import_files

        with self._acquire_lock("import", wait=False):
            return import_files(self._layout, format, list(map(Path, paths)), split)

    def explain(self, head: str, relation: str, tail: str) -> "Explanation":
        """Explain why a fact, given by ids or names, was or was not extracted."""
        from factmill.curation.verdicts import resolve_triple
        from factmill.operations.explain import explain_triple

        with self._open_session() as session:
            triple = resolve_triple(self._layout, session, head, relation, tail)
            return explain_triple(self._layout, session, triple)

    def try_text(self, text: str) -> "DataFrame":
        """Return the live model's facts for `text`. `attrs["names"]` lists the linked names."""
        from pandas import DataFrame

        from factmill.operations.try_text import COLUMNS, try_text

        rows, names = try_text(self._create_job(), text)
        facts = DataFrame(rows, columns=COLUMNS)
        facts.attrs["names"] = names
        return facts

    def accept(self, head: str, relation: str, tail: str, *, reason: str = "") -> "Review":
        """Record that a fact, given by ids or names, is true."""
        return self._record_verdict((head, relation, tail), "accepted", reason)

    def reject(self, head: str, relation: str, tail: str, *, reason: str = "") -> "Review":
        """Record that a fact, given by ids or names, is false."""
        return self._record_verdict((head, relation, tail), "rejected", reason)

    def import_reviews(self, path: str | Path) -> int:
        """Record the verdicts in the exported sheet at `path`. Returns the number of new ones."""
        from factmill.curation.sheets import record_sheet

        with self._open_session() as session:
            return record_sheet(self._layout, session, Path(path))

    def accept_entity(
        self, entity: str, *, types: Sequence[str] = (), reason: str = ""
    ) -> "Decision":
        """Accept a new `entity`, given by id or name. The result's `new_id` is its local id."""
        from factmill.curation.identities import accept_entity

        return self._record_decision(accept_entity, entity, types, reason)

    def merge_entity(self, entity: str, into: str, *, reason: str = "") -> "Decision":
        """Merge a new `entity`, given by id or name, into the new or KB entity `into`."""
        from factmill.curation.identities import merge_entity

        return self._record_decision(merge_entity, entity, into, reason)

    def split_entity(
        self, entity: str, doc_ids: Sequence[str], *, into: str | None = None, reason: str = ""
    ) -> "Decision":
        """Relink the mentions of `entity` in `doc_ids` to `into`, or else to a new entity."""
        from factmill.curation.identities import split_entity

        return self._record_decision(split_entity, entity, doc_ids, into, reason)

    def reject_entity(self, entity: str, *, reason: str = "") -> "Decision":
        """Record that a new `entity` is a false detection."""
        from factmill.curation.identities import reject_entity

        return self._record_decision(reject_entity, entity, reason)

    def undo_entity(self, entity: str) -> "Decision":
        """Revert the last decision on `entity`, and return that decision."""
        from factmill.curation.identities import undo_entity

        with self._open_session() as session:
            return undo_entity(self._layout, session, entity)

    def export(
        self,
        path: str | Path | None = None,
        *,
        format: str | None = None,
        proposed: bool = False,
        min_score: float = 0.0,
        since: str | None = None,
        base_iri: str | None = None,
    ) -> list[str]:
        """Write the accepted facts to `path`, or to standard output.

        Returns a message for each fact that was omitted because `format` cannot express it.
        """
        from factmill.operations.export import select_facts, write_facts

        with self._open_session() as session:
            rows = select_facts(session, proposed=proposed, min_score=min_score, since=since)
            target = Path(path) if path else None
            return write_facts(self._layout, session, rows, target, format, base_iri)

    def _record_verdict(self, triple: tuple[str, str, str], verdict: str, reason: str) -> "Review":
        from factmill.curation.verdicts import (
            VerdictRequest,
            list_type_warnings,
            record_verdicts,
            resolve_triple,
        )

        with self._open_session() as session:
            resolved = resolve_triple(self._layout, session, *triple)
            request = VerdictRequest(resolved, verdict, reason or None)
            reviews = record_verdicts(self._layout, [request], session)
            log_warnings(list_type_warnings(session, reviews))
        return reviews[0]

    def _record_decision(self, record: "Callable[..., Decision]", *arguments: object) -> "Decision":
        from factmill.curation.identities import list_decision_warnings

        with self._open_session() as session:
            decision = record(self._layout, session, *arguments)
            entity_id, new_id = decision.entity_id, decision.new_id
            log_warnings(list_decision_warnings(session, entity_id, decision.decision, new_id))
        return decision

    def _open_session(self) -> AbstractContextManager["Session"]:
        from factmill.curation.overlay import open_with_overlay

        return open_with_overlay(self._layout)

    def _create_job(self, model: str | None = None) -> "Job":
        from factmill.execution.job import Job
        from factmill.settings import load_settings

        return Job(self._layout, load_settings(self._layout.settings, model=model))

    @contextmanager
    def _acquire_lock(self, command: str, *, wait: bool) -> Iterator[None]:
        from factmill.storage.lock import lock_workspace
        from factmill.storage.runs import translate_io_errors

        with translate_io_errors(), lock_workspace(self._layout, command, wait=wait):
            yield

    def _start_prefect(self) -> AbstractContextManager[object]:
        from factmill.flows.hosting.api import use_prefect_api
        from factmill.flows.hosting.server import run_temporary_server

        def load_libraries() -> None:
            """Import the slow libraries that most runs need, while the server starts."""
            for name in ("torch", "spacy"):
                import_module(name)

        server = run_temporary_server(self._layout.prefect / "run")
        return use_prefect_api(server, on_startup=load_libraries)
