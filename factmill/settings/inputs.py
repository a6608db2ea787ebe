"""The settings for reading the KB and the corpus."""

from functools import cache
from typing import Literal, Self

from pydantic import Field

from factmill.settings.section import Section


class ColumnSettings(Section):
    id: str = Field("id", description="The corpus's column, or JSON field, with a document's id.")
    text: str = Field("text", min_length=1, description="The text column.")
    title: str = Field("title", description="The title column.")
    date: str = Field("date", description="The date column.")
    source: str = Field("source", description="The publisher column, such as a newspaper's name.")
    date_order: Literal["", "dmy", "mdy"] = Field(
        "", description="How to read 01/02/2024: dmy or mdy. Unset, such a date is reported."
    )
    head: str = Field("", description="The head column's name, or without a header its number.")
    relation: str = Field("", description="The relation column. Unset, it is detected.")
    tail: str = Field("", description="The tail column.")
    entity_id: str = Field("", description="The entities' id column.")
    entity_name: str = Field("", description="The entities' name column.")
    entity_type: str = Field("", description="The entities' type column.")
    entity_aliases: str = Field("", description="The entities' alias column.")


class GraphSettings(Section):
    language: str = Field(
        "",
        description="The language of a graph's labels. Unset, passages.language, then English.",
    )
    properties: list[str] = Field(
        [], description="The properties to read, such as P19, birthPlace or an IRI. Unset, all."
    )
    named_graphs: list[str] = Field(
        [], description="The graphs to read at a SPARQL endpoint. Unset, all, and the default one."
    )

    def with_default_language(self, language: str) -> Self:
        """Return a copy whose unset language defaults to `language`, and then English."""
        return self.model_copy(update={"language": self.language or f"{language} en"})

    @property
    def languages(self) -> tuple[str, ...]:
        """The language tags of labels, in order of preference. "mul" means multilingual."""
        return _parse_language_tags(self.language)

    def rank_language(self, tag: str | None) -> int | None:
        """Return the preference rank of `tag`; 0 is best. A regional tag ranks as its language."""
        tags, tag = self.languages, (tag or "").lower()
        if not tag:
            return 0
        return next((tags.index(t) for t in (tag, tag.partition("-")[0]) if t in tags), None)


@cache
def _parse_language_tags(languages: str) -> tuple[str, ...]:
    first, *others = languages.lower().replace("_", "-").split() or ["en"]
    return tuple(dict.fromkeys([first, first.partition("-")[0], "mul", *others]))
