"""A verifier that calls an OpenAI-compatible chat completions API."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import httpx

from factmill.errors import FactmillError, InputError
from factmill.models.verifier.chat import (
    TEXT_LOGIT,
    build_prompt,
    is_truncated_reasoning,
    parse_logit,
)
from factmill.retries import MAX_ATTEMPTS, MAX_RETRY_DELAY_SECONDS, parse_retry_after
from factmill.settings.endpoint import is_loopback_url

logger = logging.getLogger(__name__)

TIMEOUT = httpx.Timeout(300, connect=15)
RETRYABLE_STATUSES = (408, 429, 500, 502, 503, 504, 529)
INVALID_REQUEST_STATUSES = (400, 422)
# In order of preference. Some servers reject logprobs. A reasoning model needs many output tokens
# before its answer, and may reject `temperature` and `max_tokens`.
PARAMETER_SETS: list[dict[str, Any]] = [
    {"temperature": 0, "max_tokens": 4, "logprobs": True, "top_logprobs": 5},
    {"temperature": 0, "max_tokens": 4},
    {"max_completion_tokens": 4096},
]
CONTROL_PROMPT = build_prompt("Paris is the capital of France.", "Paris is in France.")
STATUS_HINTS = {
    **dict.fromkeys(
        INVALID_REQUEST_STATUSES,
        "Check endpoint.model, and that its context length fits passages.max_characters.",
    ),
    **dict.fromkeys(
        (401, 403),
        "Put a valid API key in the environment variable that endpoint.api_key_variable names.",
    ),
    404: "Check endpoint.url, which usually ends in /v1, and endpoint.model.",
}


class EndpointError(FactmillError):
    """The endpoint gave no usable response."""


class RequestCapError(FactmillError):
    """Another request would exceed `endpoint.max_requests`."""


class EndpointVerifier:
    """Maps (premise, hypothesis) pairs to entailment logits, one request at a time.

    `url` is the API's base URL. `api_key` may be empty. `max_requests` bounds the HTTP requests,
    retries included, of all the instances that share `request_counts`.
    """

    def __init__(
        self,
        url: str,
        model: str,
        api_key: str | None,
        max_requests: int,
        request_counts: Counter[str] | None = None,
    ) -> None:
        self.url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.model, self.max_requests = model, max_requests
        self._request_counts = Counter[str]() if request_counts is None else request_counts
        self._api_key = (api_key or "").strip()
        # httpx would quote an invalid header value in its exception.
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise InputError(
                "The API key in the environment variable that endpoint.api_key_variable names has "
                "a line break or a character that is not printable ASCII."
            )
        self._parameter_index = 0  # Of the first of PARAMETER_SETS that is known to work.
        self._has_answered = False

    @property
    def request_count(self) -> int:
        return self._request_counts[self.url]

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        return list(self.iter_logits(pairs))

    def iter_logits(self, pairs: Iterable[tuple[str, str]]) -> Iterator[float]:
        """Yields each logit before the next request, so a caller can cache it before an error."""
        headers = {"Authorization": f"Bearer {self._api_key}"} if self._api_key else {}
        with httpx.Client(
            headers=headers,
            timeout=TIMEOUT,
            follow_redirects=False,
            trust_env=not is_loopback_url(self.url),  # A proxy must not get loopback traffic.
        ) as client:
            for premise, hypothesis in pairs:
                logit = self._request_logit(client, build_prompt(premise, hypothesis))
                yield self._handle_refusal(client) if logit is None else logit

    def _handle_refusal(self, client: httpx.Client) -> float:
        """One refused passage must not block every later run, but an unsuitable model must."""
        if not self._has_answered and self._request_logit(client, CONTROL_PROMPT) is None:
            raise EndpointError(
                f"endpoint.model = {self.model!r} answers neither yes nor no. "
                "Set it to an instruction-tuned model."
            )
        logger.warning("endpoint.model answered neither yes nor no to a claim. It counts as no.")
        return -TEXT_LOGIT

    def _request_logit(self, client: httpx.Client, prompt: str) -> float | None:
        body = {"model": self.model, "messages": [{"role": "user", "content": prompt}]}
        index, last_index = self._parameter_index, len(PARAMETER_SETS) - 1
        while True:
            response = self._send_with_retries(client, body | PARAMETER_SETS[index])
            if response.status_code in INVALID_REQUEST_STATUSES and index < last_index:
                index += 1
                continue
            logit, is_truncated = self._parse_response(response)
            if is_truncated and index < last_index:
                index = last_index
                continue
            # Only the first answer selects the parameters: one odd passage must not cost all
            # later passages their logprobs.
            if logit is not None and not self._has_answered:
                self._parameter_index, self._has_answered = index, True
            return logit

    def _parse_response(self, response: httpx.Response) -> tuple[float | None, bool]:
        """The logit, and whether the output token limit truncated the model's reasoning."""
        if not response.is_success:
            raise self._build_status_error(response)
        try:
            choice = response.json()["choices"][0]
            return parse_logit(choice), is_truncated_reasoning(choice)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            raise EndpointError(
                f"The response of {self.url} is not a chat completion. Check endpoint.url."
            ) from None

    def _send_with_retries(self, client: httpx.Client, body: dict[str, Any]) -> httpx.Response:
        attempt = 0
        while True:
            attempt += 1
            delay = 2.0 ** (attempt - 1)
            try:
                response = self._send_request(client, body)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                is_disconnect = isinstance(error, httpx.ReadError | httpx.RemoteProtocolError)
                if not is_disconnect or attempt == MAX_ATTEMPTS:
                    # Other exceptions' messages may quote the server's bytes.
                    is_connect_error = isinstance(error, httpx.ConnectError)
                    reason = error if is_connect_error else type(error).__name__
                    raise EndpointError(
                        f"Cannot reach {self.url} ({reason}). Start the server, or correct "
                        "endpoint.url."
                    ) from None
            else:
                if response.status_code not in RETRYABLE_STATUSES or attempt == MAX_ATTEMPTS:
                    return response
                retry_after = parse_retry_after(response.headers.get("Retry-After", ""))
                delay = delay if retry_after is None else retry_after
                if delay > MAX_RETRY_DELAY_SECONDS:
                    raise EndpointError(
                        f"{self.url} (endpoint.url) returned HTTP {response.status_code} with a "
                        f"Retry-After of {delay:.0f} seconds. Run again after that time."
                    )
            self._check_request_cap()
            time.sleep(delay)

    def _send_request(self, client: httpx.Client, body: dict[str, Any]) -> httpx.Response:
        self._check_request_cap()
        self._request_counts[self.url] += 1
        return client.post(self.url, json=body)

    def _check_request_cap(self) -> None:
        if self.request_count >= self.max_requests:
            raise RequestCapError(
                f"The run needs more requests than endpoint.max_requests = {self.max_requests}. "
                "Raise it, or run again to continue from the cached answers."
            )

    def _build_status_error(self, response: httpx.Response) -> EndpointError:
        """Omits the response's body and headers, which may quote the API key."""
        hint = STATUS_HINTS.get(response.status_code, "See the server's log.")
        if response.is_redirect:
            hint = "Redirects are not followed. Set endpoint.url to the final URL."
        return EndpointError(
            f"{self.url} (endpoint.url) returned HTTP {response.status_code}. {hint}"
        )
