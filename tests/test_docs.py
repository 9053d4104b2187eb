"""Checks the manual's code blocks, links and list of public modules, and the examples in docstrings."""

import csv
import doctest
import importlib
import pkgutil
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot as plt

import fastbandit
from fastbandit.cli import main
from tests.support.markdown import find_broken_links, get_code_blocks, run_python_blocks

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("benchmarks/**/*.md")])
DOCUMENTED_MODULES = re.findall(
    r"^ +(fastbandit[\w.]*)$", (ROOT / "docs/reference/api.md").read_text(encoding="utf-8"), re.MULTILINE
)
PACKAGE_DIRECTORY = Path(fastbandit.__file__).parent
DOCTEST_OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
DOCTEST_PROMPT = ">>> [^#]"  # doctest ignores a line that is only a comment


def get_page_id(page):
    return page.relative_to(ROOT).as_posix()


def get_module_name(path):
    parts = path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def count_lines(path, pattern):
    """Count the lines that match `pattern` after their indentation, independently of any parser."""
    return len(re.findall(rf"^ *{pattern}", path.read_text(encoding="utf-8"), re.MULTILINE))


PYTHON_PAGES = [page for page in PAGES if count_lines(page, "```python")]
TOML_BLOCKS = [
    pytest.param(block.source, id=f"{get_page_id(page)}:{block.first_line}")
    for page in PAGES
    for block in get_code_blocks(page, "toml")
]
DOCTEST_SOURCES = [
    path
    for pattern in ("*.py", "*.pyx")
    for path in sorted(PACKAGE_DIRECTORY.rglob(pattern))
    if count_lines(path, DOCTEST_PROMPT)
]


@pytest.fixture(autouse=True)
def isolate_side_effects(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PYTHON_PAGES, ids=get_page_id)
def test_python_blocks_run_and_print_documented_output(page):
    results = list(run_python_blocks(page))
    assert len(results) == count_lines(page, "```python")
    for block, output in results:
        if block.expected_output is not None:
            assert output == block.expected_output, f"block at line {block.first_line}"


def test_block_runner_shares_namespace_and_pairs_output(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nx = 2\n```\n\nProse.\n\n```python\nprint(x + 1)\n```\n\n```text\n4\n```\n")
    results = [(block.expected_output, output) for block, output in run_python_blocks(page)]
    assert results == [(None, ""), ("4\n", "3\n")]


@pytest.mark.parametrize("source", TOML_BLOCKS)
def test_toml_block_runs_each_policy_to_horizon(source, tmp_path):
    (tmp_path / "shop.py").write_text("def profit(x):\n    return x['price']\n")
    (tmp_path / "page.toml").write_text(source, encoding="utf-8")
    assert main(["run", str(tmp_path / "page.toml"), "-o", str(tmp_path), "-j1"]) == 0
    with open(tmp_path / "page.csv", newline="", encoding="utf-8") as file:
        last_rounds = {row["policy"]: int(row["round"]) for row in csv.DictReader(file)}
    experiment = tomllib.loads(source)
    assert last_rounds == dict.fromkeys(experiment["policies"], experiment["horizon"])


@pytest.mark.parametrize("page", PAGES, ids=get_page_id)
def test_links_and_anchors_resolve(page):
    assert find_broken_links(page) == []


def test_link_checker_reports_missing_files_and_anchors(tmp_path):
    (tmp_path / "other.md").write_text("# `Matérn` (2011)\n\n```python\n# comment\n```\n", encoding="utf-8")
    valid_links = ["other.md", "other.md#matérn-2011", "#title", "https://example.org/missing"]
    broken_links = ["missing.md", "other.md#title", "other.md#comment", "#missing"]
    text = " ".join(f"[link]({link})" for link in valid_links + broken_links)
    page = tmp_path / "page.md"
    page.write_text(f"# Title\n\n{text}\n\n| a |\n|---|\n| ![image](missing.png) |\n", encoding="utf-8")
    assert find_broken_links(page) == [*broken_links, "missing.png"]


def test_api_reference_lists_exactly_the_public_modules():
    names = {module.name for module in pkgutil.walk_packages(fastbandit.__path__, "fastbandit.")}
    # `cli` is the console entry point, and has no Python API.
    public_names = {name for name in names if "._" not in name} - {"fastbandit.cli"}
    assert set(DOCUMENTED_MODULES) == {"fastbandit", *public_names}


@pytest.mark.parametrize("name", DOCUMENTED_MODULES)
def test_documented_module_imports_and_documents_its_exports(name):
    module = importlib.import_module(name)
    assert module.__doc__
    exports = getattr(module, "__all__", ())
    assert [export for export in exports if not getattr(module, export).__doc__] == []


@pytest.mark.parametrize("path", DOCTEST_SOURCES, ids=get_module_name)
def test_docstring_examples_print_documented_output(path):
    module = importlib.import_module(get_module_name(path))
    # As in numpydoc, an example may use `np` without importing it.
    results = doctest.testmod(module, globs={"np": np}, optionflags=DOCTEST_OPTIONS, verbose=False)
    assert results.failed == 0
    assert results.attempted >= count_lines(path, DOCTEST_PROMPT), "doctest did not find every example"
