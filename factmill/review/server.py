"""The review page's server.

A request must have the random secret in its path, a loopback Host header, and no foreign Origin.
"""

import json
import os
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self

import duckdb
import uvicorn
from pydantic import validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from factmill.errors import FactmillError
from factmill.formats.text import escape_surrogates
from factmill.layout import Layout
from factmill.review import commands, documents, entities, facts, overview, verdicts
from factmill.review.address import HOST, bind_address
from factmill.review.tables import Json, Tables

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 10_000_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class ReviewServer:
    def __init__(self, layout: Layout, port: int) -> None:
        self.tables = Tables(layout)
        self.launcher = layout.private / f"review-{os.getuid()}.html"
        self._address = bind_address(self.launcher, port)
        self.url = self._address.url
        config = uvicorn.Config(
            _create_application(self.tables, self._address.secret),
            headers=list(HEADERS.items()),
            access_log=False,  # Each request's path holds the secret.
            log_config=None,
            lifespan="off",
            ws="none",
        )
        self._uvicorn = uvicorn.Server(config)

    def serve_forever(self) -> None:
        self._uvicorn.run([self._address.listener])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._address.listener.close()
        self.tables.close()

    @classmethod
    @contextmanager
    def serve_in_background(cls, layout: Layout) -> Iterator[Self]:
        """Serve from a background thread until the block exits."""
        with cls(layout, 0) as server:
            thread = threading.Thread(target=server.serve_forever)
            thread.start()
            try:
                yield server
            finally:
                server._uvicorn.should_exit = True
                thread.join()


def _create_application(tables: Tables, secret: str) -> Starlette:
    routes = [
        _create_route(tables, "GET", overview.get_state),
        _create_route(tables, "GET", overview.get_overview),
        _create_route(tables, "GET", overview.get_runs),
        _create_route(tables, "GET", overview.get_withdrawn),
        _create_route(tables, "GET", verdicts.get_unapplied_verdicts),
        _create_route(tables, "GET", verdicts.get_skipped_decisions),
        _create_route(tables, "GET", entities.get_decision_warnings),
        _create_route(tables, "GET", facts.get_queue),
        _create_route(tables, "GET", facts.get_progress),
        _create_route(tables, "GET", facts.get_fact),
        _create_route(tables, "GET", entities.search_entities, path="search"),
        _create_route(tables, "GET", entities.get_entity),
        _create_route(tables, "GET", entities.get_entity_triples),
        _create_route(tables, "GET", entities.get_entity_facts),
        _create_route(tables, "GET", entities.get_entity_documents),
        _create_route(tables, "GET", entities.get_new_entities),
        _create_route(tables, "GET", entities.get_decisions),
        _create_route(tables, "GET", documents.get_document, locks_tables=False),
        _create_route(tables, "POST", facts.parse_periods),
        _create_route(tables, "POST", verdicts.save_verdicts, path="save"),
        _create_route(tables, "POST", entities.record_entity_decision),
        _create_route(tables, "POST", commands.try_text, locks_tables=False),
        _create_route(tables, "POST", commands.export_facts, path="export", locks_tables=False),
    ]
    page = [Mount("/api", routes=routes), Mount("/", StaticFiles(directory=STATIC, html=True))]
    return Starlette(
        routes=[Mount(f"/{secret}", routes=page)],
        middleware=[Middleware(_AuthorizationMiddleware, secret)],
        exception_handlers=dict.fromkeys(
            (FactmillError, OSError, ValueError, duckdb.Error), _handle_bad_request
        ),
        max_body_size=MAX_BODY_BYTES,
    )


def _create_route(
    tables: Tables,
    method: str,
    handler: Callable[..., Json | Response],
    *,
    path: str = "",
    locks_tables: bool = True,
) -> Route:
    """Route api/<`path`, or the name of `handler` without get_>, with query or JSON arguments."""
    validated_handler = validate_call(config={"arbitrary_types_allowed": True})(handler)

    def call_handler(arguments: dict[str, Any]) -> Response:
        with tables.lock_and_refresh() if locks_tables else nullcontext():
            result = validated_handler(tables, **arguments)
        if isinstance(result, Response):
            return result
        return Response(json.dumps(result, default=str), media_type="application/json")

    async def handle_request(request: Request) -> Response:
        payload = await request.json() if method == "POST" else dict(request.query_params)
        if not isinstance(payload, dict):
            raise ValueError("The request is not a JSON object.")
        return await run_in_threadpool(call_handler, payload)

    path = path or handler.__name__.removeprefix("get_")
    return Route(f"/{path}", handle_request, methods=[method])


def _handle_bad_request(_: Request, error: Exception) -> Response:
    return PlainTextResponse(escape_surrogates(str(error)), HTTPStatus.BAD_REQUEST)


class _AuthorizationMiddleware:
    def __init__(self, app: ASGIApp, secret: str) -> None:
        self.app, self.secret = app, secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if not self._is_authorized(Request(scope)):
            message = "Open the address that `factmill review` printed."
            app = PlainTextResponse(message, HTTPStatus.FORBIDDEN)
        await app(scope, receive, send)

    def _is_authorized(self, request: Request) -> bool:
        host = request.headers.get("Host", "")
        request_secret = request.scope["path"][1:].partition("/")[0]
        is_json = request.headers.get("Content-Type") == "application/json"
        return (
            host.partition(":")[0] in (HOST, "localhost")
            and request.headers.get("Origin", f"http://{host}") == f"http://{host}"
            and secrets.compare_digest(request_secret.encode(), self.secret.encode())
            and (request.method != "POST" or is_json)
        )
