"""The notes of `check` on templates, the language, and text that is sent to an endpoint."""

from factmill.execution.job import Job
from factmill.settings.endpoint import is_loopback_url
from factmill.sql.store import Store
from factmill.verification.premises import AFTER, BEFORE, BETWEEN
from factmill.verification.templates import list_templates

MAX_PREMISE_CHARACTERS = BEFORE + 2 * BETWEEN + AFTER


def get_templates(store: Store) -> dict[str, str | None]:
    """Return each relation's template: its own, or the live model's, or else that of its name."""
    rows = store.query(
        "SELECT relation, coalesce(relations.template, templates.template), name, aliases, "
        "description FROM relations LEFT JOIN templates USING (relation)"
    )
    return {
        relation: template or next(iter(list_templates(*name_fields)), None)
        for relation, template, *name_fields in rows.fetchall()
    }


def list_notes(job: Job, store: Store) -> list[str]:
    settings, notes = job.settings, []
    if (language := settings.passages.language) != "en":
        recogniser = "" if settings.linking.ner_model else "the pretrained recogniser, "
        notes.append(
            f"With passages.language = {language!r}, a model lacks the verifier, the teacher, "
            f"{recogniser}pronouns and demonyms. It learns from the KB's triples alone, so each "
            f"relation needs {settings.model.min_examples} or more that the documents state."
        )
    elif settings.endpoint.url and settings.model.verify:
        count, length = store.query(
            "SELECT count(*), coalesce(sum(length(text)), 0) FROM contents"
        ).fetchall()[0]
        request_count = settings.endpoint.max_requests
        sent_size = min(length, request_count * MAX_PREMISE_CHARACTERS)
        where = "stays on" if is_loopback_url(settings.endpoint.url) else "leaves"
        notes.append(
            f"A run sends up to {request_count:,} requests to the endpoint, with up to about "
            f"{sent_size:,} of the {length:,} characters in {count:,} documents. That text {where} "
            "this machine."
        )
    return notes
