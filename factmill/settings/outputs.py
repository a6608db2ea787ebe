"""The settings for publishing, export and write-back."""

from pydantic import Field

from factmill.settings.databases import Location
from factmill.settings.section import Section


class FactSettings(Section):
    min_score: float = Field(0.01, ge=0, le=1, description="Lower scores are not published.")
    max_evidence: int = Field(5, ge=1, description="The most passages published for one fact.")
    rescore_margin: float = Field(
        0.05, ge=0, le=1, description="A score that moves by more than this is logged as a change."
    )
    target_precision: float = Field(
        0.9,
        gt=0,
        lt=1,
        description="Each relation's threshold is where reviews show this precision.",
    )
    auto_accept: bool = Field(False, description="Whether facts above that threshold are accepted.")
    read_dates: bool = Field(
        True, description="Whether the text is read for the periods and qualifiers of likely facts."
    )


class ExportSettings(Section):
    base_iri: str = Field("urn:factmill:", min_length=1, description="The prefix of non-IRI ids.")
    properties: dict[str, str] = Field(
        {}, description='Each relation\'s Wikidata property or IRI, such as { born_in = "P19" }.'
    )


class WriteBackSettings(Section):
    database: Location = Field(
        "",
        description="A DuckDB file, or a database's or endpoint's URL, for the accepted facts.",
    )
    table: str = Field("accepted_facts", min_length=1, description="The table in that database.")
    graph: str = Field("", description="At a SPARQL endpoint, the named graph. Unset, a new one.")
    query_url: Location = Field("", description="Where that endpoint takes queries, if elsewhere.")
