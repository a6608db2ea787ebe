"""Form-encoded requests to a SPARQL endpoint: logins, Retry-After, and error replies."""

import time

import httpx

from factmill import __version__
from factmill.connectors.addresses import Address
from factmill.connectors.base import UnreachableError
from factmill.errors import FactmillError, InputError
from factmill.retries import MAX_ATTEMPTS, MAX_RETRY_DELAY_SECONDS, parse_retry_after
from factmill.settings.endpoint import is_loopback_url

TIMEOUT = httpx.Timeout(600, connect=15)
THROTTLING_STATUSES = (httpx.codes.TOO_MANY_REQUESTS, httpx.codes.SERVICE_UNAVAILABLE)


class SortLimitError(InputError):
    """Virtuoso refuses an ORDER BY whose LIMIT and OFFSET add up to over MaxSortedTopRows."""


class NoNamedGraphsError(InputError):
    """Blazegraph refuses the keyword GRAPH in a namespace in triples mode."""


class HttpSession:
    """Redirects are not followed, so the login goes nowhere else."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._auth_by_url: dict[str, httpx.Auth | None] = {}
        self._credentials: tuple[str, str] | None = None
        headers = {
            "Accept": "application/sparql-results+json",
            "User-Agent": f"factmill/{__version__} python-httpx/{httpx.__version__}",
        }
        login = address.read_login().strip()
        if login.startswith("Bearer ") and login.isascii() and login.isprintable():
            headers["Authorization"] = login
        elif login:
            user, colon, password = login.partition(":")
            if not colon:
                raise InputError(
                    f"The login for {address} must be user:password or `Bearer TOKEN`."
                )
            self._credentials = user, password
        use_proxy = not is_loopback_url(address.location)
        self._client = httpx.Client(timeout=TIMEOUT, trust_env=use_proxy, headers=headers)

    def close(self) -> None:
        self._client.close()

    def post(self, url: str, form: dict[str, str]) -> httpx.Response:
        """Return the response to `form`, if it is successful and complete."""
        if url not in self._auth_by_url:
            self._auth_by_url[url] = self._choose_auth(url)
        response = self._send_request(url, form, self._auth_by_url[url])
        if not response.is_success:
            raise self._make_error(url, response)
        if "X-SQL-State" in response.headers:
            raise UnreachableError(
                f"{self.address} stopped a query early and sent a partial result (X-SQL-State). "
                "Raise Virtuoso's MaxQueryExecutionTime."
            )
        return response

    def _choose_auth(self, url: str) -> httpx.Auth | None:
        """The first request has no login, since Basic would reveal a Digest server's password."""
        if not self._credentials:
            return None
        response = self._send_request(url, {"query": "ASK {}"}, None)
        challenge = response.headers.get_list("WWW-Authenticate")
        is_digest = any(scheme.lower().startswith("digest ") for scheme in challenge)
        return (httpx.DigestAuth if is_digest else httpx.BasicAuth)(*self._credentials)

    def _send_request(
        self, url: str, form: dict[str, str], auth: httpx.Auth | None
    ) -> httpx.Response:
        for attempt in range(1, MAX_ATTEMPTS + 1):
            response = self._client.post(url, data=form, auth=auth or httpx.USE_CLIENT_DEFAULT)
            delay = parse_retry_after(response.headers.get("Retry-After", ""))
            if delay is None or response.status_code not in THROTTLING_STATUSES:
                return response
            if delay > MAX_RETRY_DELAY_SECONDS or attempt == MAX_ATTEMPTS:
                break
            time.sleep(delay)
        # Not an UnreachableError, which a flow would retry before the delay is over.
        raise FactmillError(
            f"{self.address} answers {response.status_code} {response.reason_phrase}, and asks "
            f"to retry after {delay:,.0f} seconds."
        )

    def _make_error(self, url: str, response: httpx.Response) -> FactmillError:
        """Messages omit the response body, since an error page may quote the credentials."""
        # Virtuoso repeats the request after its own message.
        cause = response.text.partition("SPARQL query:")[0]
        if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            return InputError(
                f"{self.address} refuses the request ({response.status_code}). Give the login as "
                f"user:password or `Bearer TOKEN` in {self.address.login_variable}, or in a "
                f"Prefect Secret block that logins.{self.address.role} names."
            )
        if "Error SR186" in cause:
            return InputError(
                f"{self.address} does not let this user write. Use Virtuoso's /sparql-auth, with "
                f"the login of a user in the role SPARQL_UPDATE in {self.address.login_variable}."
            )
        if "Error SR353" in cause:
            return SortLimitError(f"{self.address} refuses to sort a page (MaxSortedTopRows).")
        if "QuadsOperationInTriplesMode" in cause or "not supported in triples mode" in cause:
            return NoNamedGraphsError(
                f"{self.address} has no named graphs, which write-back and graph.named_graphs "
                "need. Use a namespace in quads mode."
            )
        status = f"{response.status_code} {response.reason_phrase}"
        message = f"{url.partition('?')[0]} answers {status}."
        is_transient = response.is_server_error or response.status_code in THROTTLING_STATUSES
        return (UnreachableError if is_transient else InputError)(message)
