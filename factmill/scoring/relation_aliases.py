"""Each relation's aliases: the KB's, their paraphrases, and those mined from the bags."""

from collections import defaultdict

from factmill.execution.job import Job
from factmill.formats.paraphrases import read_paraphrases
from factmill.sql.store import Store
from factmill.storage.registry import ModelMetadata
from factmill.verification.templates import convert_to_phrases

MAX_PARAPHRASES = 20  # For each alias.
RELATION_NAMES = "SELECT relation, name, aliases FROM relations"


def list_kb_aliases(store: Store) -> list[list[str]]:
    """Rows of relation, alias and source."""
    return [
        [relation, alias.lower(), "kb"]
        for relation, name, aliases in store.query(RELATION_NAMES).fetchall()
        for alias in filter(None, [*aliases, *(convert_to_phrases([name]) or [name])])
    ]


def collect_aliases(
    job: Job, store: Store, relations: list[str], mined: list[tuple[str, str]]
) -> list[list[str]]:
    """Aliases to freeze with a model. `mined` holds relations and the phrases that mark them."""
    rows = [row for row in list_kb_aliases(store) if row[0] in relations]
    if name := job.settings.model.paraphrases:
        paraphrases: dict[str, list[str]] = defaultdict(list)
        for alias, paraphrase in read_paraphrases(
            job.layout.resolve_path(name), {row[1] for row in rows}
        ):
            paraphrases[alias].append(paraphrase)
        rows += [
            [relation, paraphrase, "paraphrase"]
            for relation, alias, _ in rows
            for paraphrase in paraphrases[alias][:MAX_PARAPHRASES]
        ]
    rows += [[*row, "mined"] for row in mined]
    return _deduplicate_aliases(rows)


def list_current_aliases(store: Store, metadata: ModelMetadata | None) -> list[list[str]]:
    """Return the KB's current aliases and the paraphrased and mined ones in `metadata`."""
    learned = [row for row in metadata.aliases if row[2] != "kb"] if metadata else []
    return _deduplicate_aliases(list_kb_aliases(store) + learned)


def _deduplicate_aliases(rows: list[list[str]]) -> list[list[str]]:
    """An alias is credited to its first source."""
    return sorted({(row[0], row[1]): row for row in reversed(rows)}.values())
