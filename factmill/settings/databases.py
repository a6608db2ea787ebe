"""The settings for inputs and outputs that are in a database."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from factmill.settings.section import Section

# SQLAlchemy's URLs name a driver too, as in postgresql+psycopg2://.
URL = re.compile(r"(?P<scheme>[a-z][a-z\d:.-]+)(?:\+\w+)?://(?P<rest>.*)", re.I | re.S)
KINDS = {
    **dict.fromkeys(["postgresql", "postgres"], "postgresql"),
    "sqlite": "sqlite",
    **dict.fromkeys(["http", "https"], "sparql"),
}
PASSWORD = re.compile(r"://[^/@]*:(?!\d+/).*@|https?://[^/]*@|(?:password|pwd)\s*=", re.I | re.S)


def _validate_location(setting: str) -> str:
    if PASSWORD.search(setting):
        raise ValueError(
            "a login does not belong in this file. Take it out, and give it as user:password in "
            "FACTMILL_KB_LOGIN, FACTMILL_CORPUS_LOGIN or FACTMILL_WRITE_BACK_LOGIN"
        )
    if (url := URL.fullmatch(setting)) and url["scheme"].lower() not in KINDS:
        raise ValueError(f"a URL must start with {', '.join(f'{s}://' for s in KINDS)}")
    return setting


def _validate_block_name(name: str) -> str:
    if not re.fullmatch(r"[a-z\d-]*", name):
        raise ValueError("it must be a block's name, such as kb-login, and not the login itself")
    return name


BlockName = Annotated[str, AfterValidator(_validate_block_name)]
Location = Annotated[str, AfterValidator(_validate_location)]  # A path or a URL.
OptionalTable = str | Literal[False]


class TableSettings(Section):
    documents: str = Field(
        "documents", min_length=1, description="A table or a query, in PostgreSQL or SQLite."
    )
    triples: str = Field("", description="The triples' table or query. If unset, kb_table.")
    entities: OptionalTable = Field(
        "", description="A table, a query, or false. If unset, the table of this name, if any."
    )
    aliases: OptionalTable = Field("", description="As for entities.")
    relations: OptionalTable = Field("", description="As for entities.")
    redirects: OptionalTable = Field("", description="As for entities.")
    blocked: OptionalTable = Field("", description="As for entities.")
    qualifiers: OptionalTable = Field("", description="As for entities.")


class LoginSettings(Section):
    kb: BlockName = Field("", description="The name of a Prefect Secret block with the KB's login.")
    corpus: BlockName = Field("", description="The block with the corpus's login.")
    write_back: BlockName = Field("", description="The block with the write-back login.")
