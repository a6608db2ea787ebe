import doctest
from importlib import import_module

import pytest

from factmill.execution.code_fingerprint import list_sources

MODULES = [
    name
    for name, path in sorted(list_sources().items())
    if path.suffix == ".py" and ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_doctests_pass(name):
    failure_count, example_count = doctest.testmod(import_module(name))
    assert failure_count == 0 < example_count
