"""The import behavior of the top-level package."""

import subprocess
import sys

import pytest


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_import_defers_slow_and_optional_dependencies():
    modules = set(run_python("import sys, fastbandit; print(*sys.modules)").split())
    assert "fastbandit" in modules
    assert modules & {"fastbandit.problems", "matplotlib", "numba", "optuna", "pandas", "tqdm"} == set()


@pytest.mark.parametrize("name", ["problems", "testing", "plotting", "integrations.optuna"])
def test_deferred_module_is_reachable_as_attribute(name):
    assert run_python(f"import fastbandit; print(fastbandit.{name}.__name__)") == f"fastbandit.{name}\n"
