"""The source or the sink for an address. A driver is imported only when it is needed."""

from contextlib import AbstractContextManager
from functools import partial

from factmill.connectors.addresses import Address, resolve_address
from factmill.connectors.base import Sink, Source
from factmill.connectors.database import Database
from factmill.connectors.embedded import open_duckdb, open_sqlite
from factmill.connectors.sparql_sink import SparqlSink
from factmill.connectors.sparql_source import SparqlKb
from factmill.connectors.table_sink import TableSink
from factmill.connectors.table_source import CorpusTable, KbTables
from factmill.errors import InputError
from factmill.layout import Layout
from factmill.settings import Settings


def create_source(address: Address, layout: Layout, settings: Settings) -> Source:
    opener = partial(_open_database, address, write=False)
    if address.role == "corpus":
        if address.kind == "sparql":
            raise InputError("corpus takes a path, or a postgresql:// or sqlite:// URL.")
        return CorpusTable(opener, settings)
    if address.kind == "sparql":
        return SparqlKb(address, settings)
    sink_address = resolve_address("write_back", layout, settings)
    is_written_to = sink_address is not None and sink_address.name == address.name
    return KbTables(opener, settings, is_written_to)


def create_sink(address: Address, settings: Settings) -> Sink:
    if address.kind == "sparql":
        return SparqlSink(address, settings)
    opener, table = partial(_open_database, address, write=True), settings.write_back.table
    ledger_key = f"{address.name}:{table}"
    return TableSink(opener, table, ledger_key, may_predate_ledger=address.kind == "duckdb")


def _open_database(address: Address, *, write: bool) -> AbstractContextManager[Database]:
    if address.kind == "postgresql":
        from factmill.connectors.postgres import open_postgres

        return open_postgres(address, write=write)
    return (open_sqlite if address.kind == "sqlite" else open_duckdb)(address, write=write)
