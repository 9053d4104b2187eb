"""Checks the imports of the Cython sources, which import-linter does not read."""

import re
from pathlib import Path

import pytest

CORE_DIRECTORY = Path(__file__).parents[2] / "fastbandit" / "_core"
# A component may import itself and lower layers. Each engine family is a component of its own.
LAYERS = {
    "common": 1,
    "linalg": 2,
    "interface": 3,
    "confidence": 4,
    "gp": 4,
    "ucb": 5,
    "engines": 6,
    "simulation": 6,
}
FROM_IMPORT = re.compile(r"^ *(?:lazy )?from +(\S+) +c?import +(\([^)]*\)|.*)", re.MULTILINE)
PLAIN_IMPORT = re.compile(r"^ *(?:lazy )?c?import +(.*)", re.MULTILINE)


def parse_imports(source):
    """Return the dotted name of everything that `source` imports or cimports."""

    def split_names(names):
        return [name.split()[0] for name in names.strip("() ").split(",") if name.strip()]

    source = re.sub(r"#.*", "", source)
    imports = [name for names in PLAIN_IMPORT.findall(source) for name in split_names(names)]
    for module, names in FROM_IMPORT.findall(source):
        imports += [f"{module}.{name}" for name in split_names(names)]
    return imports


def get_component(parts):
    return tuple(parts[:2] if parts[0] == "engines" else parts[:1])


def is_allowed(module_path, imported_name):
    match imported_name.split("."):
        case ["", *_]:  # a relative import would hide its target from this check
            return False
        case ["fastbandit", "_typing", *_]:
            return True
        case ["fastbandit", "_core", *parts] if parts:
            importer = get_component(Path(module_path).with_suffix("").parts)
            imported = get_component(parts)
            return importer == imported or LAYERS[imported[0]] < LAYERS[importer[0]]
        case [package, *_]:
            return package != "fastbandit"


def find_violations(module_path, source):
    return [name for name in parse_imports(source) if not is_allowed(module_path, name)]


def test_core_modules_import_only_lower_layers():
    sources = {
        str(path.relative_to(CORE_DIRECTORY)): path.read_text(encoding="utf-8")
        for suffix in ("pyx", "pxd", "pyi", "py")
        for path in CORE_DIRECTORY.glob(f"*/**/*.{suffix}")
    }
    assert "fastbandit._core.common.state.Stateful" in parse_imports(sources["interface/engine.pxd"])
    assert [(path, name) for path, source in sources.items() for name in find_violations(path, source)] == []


def test_layer_table_lists_every_subpackage():
    assert {path.parent.name for path in CORE_DIRECTORY.glob("*/__init__.py")} == LAYERS.keys()


@pytest.mark.parametrize(
    ("module_path", "source", "violation_count"),
    [
        ("common/heap.pyx", "from fastbandit._core.linalg.dense cimport dot", 1),
        ("common/heap.pyx", "from fastbandit._core.linalg.dense cimport (\n    dot,\n    whiten,\n)", 2),
        ("common/heap.pyx", "cimport fastbandit._core.linalg.dense as dense", 1),
        ("common/heap.pyx", "from fastbandit._core import linalg", 1),
        ("common/heap.pyx", "from ..linalg.dense cimport dot", 1),
        ("gp/kernels.pxd", "from fastbandit._core.confidence.radius cimport Radius", 1),
        ("engines/holder/engine.pyx", "from fastbandit._core.engines.linear.base cimport Base", 1),
        ("engines/doubling.pyx", "from fastbandit._core.engines.baselines cimport Base", 1),
        ("simulation/loop.pyx", "def run():\n    from fastbandit._policies.base import Policy", 1),
        ("simulation/loop.pyx", "import numpy as np, fastbandit", 1),
        ("engines/holder/engine.pyx", "from fastbandit._core.engines.holder.partition cimport Base", 0),
        ("engines/holder/engine.pyx", "from fastbandit._core.ucb.ranking cimport Ranking", 0),
        ("linalg/lapack.py", "from fastbandit._typing import FloatArray\nimport numpy as np", 0),
    ],
)
def test_layer_check_detects_exactly_the_forbidden_imports(module_path, source, violation_count):
    assert len(find_violations(module_path, source)) == violation_count
