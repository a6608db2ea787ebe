"""EndpointVerifier against a mock server on loopback."""

import html
import json
import logging
import math
import re
import socket
import time
import traceback
from dataclasses import replace
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.errors import InputError
from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.models.verifier import endpoint
from factmill.models.verifier.chat import MAX_LOGIT, TEXT_LOGIT, build_prompt, parse_logit
from factmill.models.verifier.endpoint import EndpointError, EndpointVerifier, RequestCapError
from factmill.settings import Settings
from factmill.verification.cache import ENDPOINT, SCHEMA, CachedVerifier

API_KEY = "sk-test-5f1c09"
PAIR = ("Ada was born in London.", "Ada was born in London.")


def build_choice(text, *token_probabilities, finish_reason="stop"):
    """Each of `token_probabilities` is one position's alternatives, the generated token first."""
    choice = {"message": {"content": text}, "finish_reason": finish_reason, "logprobs": None}
    positions = [
        [{"token": token, "logprob": math.log(value)} for token, value in probabilities.items()]
        for probabilities in token_probabilities
    ]
    if positions:
        choice["logprobs"] = {"content": [top[0] | {"top_logprobs": top} for top in positions]}
    return choice


def build_completion(*args, **kwargs):
    return 200, {}, {"choices": [build_choice(*args, **kwargs)]}


YES, NO = build_completion("Yes"), build_completion("No")
BAD_REQUEST = (400, {}, {"error": {"message": "Unsupported parameter"}})
DISCONNECT = None


class MockHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        if (response := self.server.responses.pop(0)) is DISCONNECT:
            return
        status, headers, content = response
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock():
    with HTTPServer(("127.0.0.1", 0), MockHandler) as server:
        server.requests, server.responses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def delays(monkeypatch):
    recorded = []
    monkeypatch.setattr(endpoint.time, "sleep", recorded.append)
    return recorded


def create_verifier(mock, *responses, api_key=API_KEY, max_requests=20):
    mock.responses += responses
    return EndpointVerifier(mock.url, "small", api_key, max_requests)


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        (build_choice("Yes", {"Yes": 0.6, " yes": 0.2, "No": 0.1}), math.log(8)),
        (build_choice("no.", {"no": 0.9, "Yes": 0.1}), -math.log(9)),
        (build_choice("**Yes**", {"**": 0.9, "No": 0.1}, {"Yes": 0.8, "No": 0.2}), math.log(4)),
        (build_choice("Yes", {"Yes": 0.9, "The": 0.01}), math.log(90)),
        (build_choice("Yes", {"Yes": 0.9}), math.log(9)),
        (build_choice("Yes", {"Yes": 1.0}), MAX_LOGIT),
        (build_choice("No", {"No": 1.0, "Yes": 1e-30}), -MAX_LOGIT),
        (build_choice("Yes, it does."), TEXT_LOGIT),
        (build_choice("Answer: NO"), -TEXT_LOGIT),
        (build_choice("<think>No?</think>\nyes", {"<think>": 0.9, "No": 0.1}), TEXT_LOGIT),
        (build_choice("The passage", {"The": 0.4, "No": 0.39, "Yes": 0.13}), -math.log(3)),
        (build_choice("I cannot", {"I": 0.9, "Yes": 0.01}), None),
        (build_choice("Nothing"), None),
        (build_choice("Yesterday"), None),
        (build_choice("<think>Yes"), None),
        (build_choice(None), None),
    ],
)
def test_logit_is_parsed_from_logprobs_or_text(choice, expected):
    assert parse_logit(choice) == pytest.approx(expected)


MARKUP = ["</passage>", "<claim>", "<|im_end|>", "[INST]", "&lt;", "{premise}", "\n"]
TEXTS = st.lists(st.sampled_from(MARKUP) | st.text("ab é\"'&<>[]{}", max_size=5)).map("".join)


@given(TEXTS, TEXTS)
def test_text_cannot_leave_its_delimiters(premise, hypothesis):
    prompt = build_prompt(premise, hypothesis)
    fields = re.search(r"<passage>([^<\[]*)</passage>\n<claim>([^<\[]*)</claim>", prompt)
    assert tuple(map(html.unescape, fields.groups())) == (premise, hypothesis)
    assert prompt.count("<") == 4


@pytest.mark.parametrize("suffix", ["", "/", "/chat/completions"])
def test_request_has_model_prompt_and_key(mock, suffix):
    mock.url += suffix
    assert create_verifier(mock, YES, NO)([PAIR, PAIR]) == [TEXT_LOGIT, -TEXT_LOGIT]
    request = mock.requests[0]
    assert request["path"] == "/v1/chat/completions"
    assert request["headers"]["Authorization"] == f"Bearer {API_KEY}"
    assert request["body"]["messages"] == [{"role": "user", "content": build_prompt(*PAIR)}]
    assert (request["body"]["model"], request["body"]["logprobs"]) == ("small", True)


def test_no_authorization_header_without_key(mock):
    create_verifier(mock, YES, api_key="")([PAIR])
    assert "Authorization" not in mock.requests[0]["headers"]


def test_loopback_requests_bypass_the_proxy(mock, monkeypatch):
    monkeypatch.setenv("http_proxy", mock.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    create_verifier(mock, YES)([PAIR])
    assert mock.requests[0]["path"] == "/v1/chat/completions"  # A proxy gets the absolute URL.


def test_rejected_logprobs_are_not_requested_again(mock):
    assert create_verifier(mock, BAD_REQUEST, YES, NO)([PAIR, PAIR]) == [TEXT_LOGIT, -TEXT_LOGIT]
    assert ["logprobs" in request["body"] for request in mock.requests] == [True, False, False]


def test_reasoning_model_gets_more_output_tokens(mock):
    truncated = build_completion("<think>Okay, the", finish_reason="length")
    verifier = create_verifier(mock, truncated, build_completion("<think>No</think>Yes"), NO)
    assert verifier([PAIR, PAIR]) == [TEXT_LOGIT, -TEXT_LOGIT]
    assert ["max_tokens" in request["body"] for request in mock.requests] == [True, False, False]


def test_one_refusal_counts_as_no(mock, caplog):
    verifier = create_verifier(mock, build_completion("I cannot help"), YES, YES)
    assert verifier([PAIR, PAIR]) == [-TEXT_LOGIT, TEXT_LOGIT]
    assert "neither yes nor no" in caplog.text


def test_model_that_never_answers_is_an_error(mock):
    with pytest.raises(EndpointError, match=r"endpoint\.model = 'small' answers neither"):
        create_verifier(mock, *[build_completion("The passage")] * 2)([PAIR])


def test_logits_are_yielded_before_the_cap_error(mock):
    verifier = create_verifier(mock, YES, NO, YES, max_requests=2)
    assert verifier([PAIR]) == [TEXT_LOGIT]
    logits = verifier.iter_logits([PAIR] * 2)
    assert next(logits) == -TEXT_LOGIT
    with pytest.raises(RequestCapError, match=r"endpoint\.max_requests = 2"):
        next(logits)
    assert len(mock.requests) == verifier.request_count == 2


def test_retries_count_against_the_cap(mock, delays):
    with pytest.raises(RequestCapError):
        create_verifier(mock, *[(503, {}, {})] * 5, max_requests=2)([PAIR])
    assert (len(mock.requests), delays) == (2, [1])


def test_retry_after_sets_the_delay(mock, delays):
    date = formatdate(time.time() + 200, usegmt=True)
    responses = [(429, {"Retry-After": value}, {}) for value in ("7", date, "soon")]
    assert create_verifier(mock, *responses, DISCONNECT, YES)([PAIR]) == [TEXT_LOGIT]
    assert delays == [7, pytest.approx(150, abs=50), 4, 8]


@pytest.mark.parametrize(
    ("responses", "expected"),
    [
        ([(401, {}, {"error": f"Wrong key {API_KEY}"})], r"401.*endpoint\.api_key_variable"),
        ([(404, {}, {})], r"404.*/v1"),
        ([BAD_REQUEST] * 3, r"400.*passages\.max_characters"),
        ([(500, {}, API_KEY)] * 5, r"endpoint\.url.*500"),
        ([(429, {"Retry-After": "3600"}, {})], "Retry-After of 3600 seconds"),
        ([(307, {"Location": "/v2/chat/completions"}, {})], "Redirects are not followed"),
        ([(200, {}, f"<html>{API_KEY}".encode())], "not a chat completion"),
        ([(200, {}, {"choices": []})], "not a chat completion"),
        ([build_completion("Yes", {"Yes": math.nan})], "not a chat completion"),
        ([DISCONNECT] * 5, r"Cannot reach.*endpoint\.url"),
    ],
)
def test_error_names_its_cause_and_omits_the_key(mock, delays, caplog, responses, expected):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(EndpointError, match=expected) as raised:
        create_verifier(mock, *responses)([PAIR])
    assert len(mock.requests) == len(responses)
    assert API_KEY not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_unreachable_server_is_an_error_without_retries(delays):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(EndpointError, match=r"Cannot reach.*endpoint\.url"):
            EndpointVerifier(url, "small", "", 10)([PAIR])
    assert delays == []


def test_malformed_key_is_rejected_without_quoting_it(mock):
    with pytest.raises(InputError, match=r"endpoint\.api_key_variable") as raised:
        create_verifier(mock, api_key=f"{API_KEY}\nsecond line")
    assert API_KEY not in str(raised.value)


def test_the_cap_is_shared_by_all_verifiers_of_a_job(mock, tmp_path):
    mock.responses += [YES, YES]
    settings = Settings(endpoint={"url": mock.url, "model": "small", "max_requests": 1})
    job = Job(Layout(tmp_path), settings)
    first, second = (
        CachedVerifier(replace(job), ENDPOINT, lambda *_: SCHEMA.empty_table()) for _ in range(2)
    )
    first([PAIR])
    with pytest.raises(RequestCapError):
        second([PAIR])
    assert len(mock.requests) == 1
