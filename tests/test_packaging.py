import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

from tests.helpers import ROOT

MAX_MODULES = 16
ROOTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]


def files(directory):
    paths = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts}


SOURCE = {
    Path(*package.split("."), path)
    for package, root in ROOTS.items()
    for path in files(ROOT / root)
}


def test_a_build_holds_every_source_file(tmp_path):
    setup = [sys.executable, "-c", "import setuptools; setuptools.setup()", "--quiet"]
    subprocess.run([*setup, "build_py", "--build-lib", tmp_path], cwd=ROOT, check=True)
    assert files(tmp_path) == SOURCE


def test_package_module_count_is_bounded():
    sizes = Counter(path.parent for path in SOURCE if path.match("[!_]*.py"))
    assert {directory: size for directory, size in sizes.items() if size > MAX_MODULES} == {}
