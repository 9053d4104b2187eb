import sys

import pytest

from fastbandit.cli import main


@pytest.fixture
def run_toml(tmp_path, monkeypatch):
    """Return a function that runs `fastbandit run` on a text, with output in `tmp_path / "output"`."""
    monkeypatch.setattr(sys, "path", sys.path.copy())  # an experiment appends its directory

    def run_toml(text, *options, encoding="utf-8"):
        path = tmp_path / "experiment.toml"
        path.write_text(text, encoding=encoding)
        return main(["run", str(path), "--output", str(tmp_path / "output"), "--jobs", "1", *options])

    return run_toml
