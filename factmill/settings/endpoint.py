"""The settings of an OpenAI-compatible endpoint that replaces the local verifier."""

import os
import re
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from factmill.settings.section import Section

URL = re.compile(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/\S*)?", re.IGNORECASE)


class EndpointSettings(Section):
    url: str = Field(
        "",
        description="An OpenAI-compatible API that verifies facts, such as "
        "http://localhost:11434/v1. Empty: off.",
    )
    model: str = Field("", description="The model's name at that endpoint.")
    api_key_variable: str = Field(
        "FACTMILL_ENDPOINT_KEY", description="The environment variable that holds its API key."
    )
    max_requests: int = Field(
        1000, ge=0, description="The most requests that one run sends, retries included."
    )

    def read_api_key(self) -> str:
        """Empty if the environment variable is unset."""
        return os.environ.get(self.api_key_variable, "")

    @field_validator("url")
    @classmethod
    def _validate_url(cls, url: str) -> str:
        if re.search("[@?#]", url):
            raise ValueError(
                "it must have no credentials, query or fragment. Put the API key in the "
                "environment variable that endpoint.api_key_variable names"
            )
        if url and not URL.fullmatch(url):
            raise ValueError("it must be an HTTP(S) URL, such as http://localhost:11434/v1")
        return url

    @field_validator("api_key_variable")
    @classmethod
    def _validate_variable_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError(
                "it must be an environment variable's name in upper case, such as "
                "OPENAI_API_KEY, and not the key itself"
            )
        return name

    @model_validator(mode="after")
    def _require_model(self) -> Self:
        if self.url and not self.model:
            raise ValueError("endpoint.model is required when endpoint.url is set")
        return self


def is_loopback_url(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
