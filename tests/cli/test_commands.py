import csv
import subprocess
import sys

import pytest

import fastbandit as fb
from fastbandit.cli import main
from tests.support.environments import EXPERIMENT_TOML

CUSTOM_TOML = """
horizon = 10
replicates = 2

[problem]
type = "custom"
function = "{module}:compute_profit"
bounds = {{ price = [0, 1] }}
best = 0.25

[policies.uniform]
type = "Uniform"
"""
RAISING_MODULE = """
import itertools

call_numbers = itertools.count(1)

def compute_profit(x):
    if next(call_numbers) > 15:  # in the second replicate
        raise {exception}
    return 0.0
"""


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_run_prints_summary_and_writes_csv_and_plot(run_toml, tmp_path, capsys):
    assert run_toml(EXPERIMENT_TOML) == 0
    assert "restarted" in capsys.readouterr().out
    rows = read_csv(tmp_path / "output/experiment.csv")
    assert {row["policy"] for row in rows} == {"linéaire", "restarted"}
    assert (tmp_path / "output/experiment.png").read_bytes().startswith(b"\x89PNG")


def test_run_overwrites_results_only_with_force(run_toml, tmp_path, capsys):
    csv_path = tmp_path / "output/experiment.csv"
    csv_path.parent.mkdir()
    csv_path.write_text("earlier results")
    assert run_toml(EXPERIMENT_TOML) == 2
    assert "--force" in capsys.readouterr().err
    assert csv_path.read_text() == "earlier results"
    assert run_toml(EXPERIMENT_TOML, "--force") == 0
    assert read_csv(csv_path)[-1]["round"] == "500"


def test_run_without_plot_extra_still_writes_csv(tmp_path):
    (tmp_path / "experiment.toml").write_text(EXPERIMENT_TOML, encoding="utf-8")
    program = "import sys; sys.modules['matplotlib'] = None; import fastbandit.__main__"
    arguments = ["run", tmp_path / "experiment.toml", "--output", tmp_path, "--jobs", "1"]
    process = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert "'plot' extra" in process.stderr
    assert read_csv(tmp_path / "experiment.csv")[-1]["round"] == "500"
    assert not (tmp_path / "experiment.png").exists()


def test_run_imports_custom_function_from_experiment_directory(run_toml, tmp_path):
    (tmp_path / "constant_profit.py").write_text(
        "def compute_profit(x):\n    return 0 * x['price'] + 0.125\n"
    )
    assert run_toml(CUSTOM_TOML.format(module="constant_profit")) == 0
    final_row = read_csv(tmp_path / "output/experiment.csv")[-1]
    assert float(final_row["regret"]) == 10 * (0.25 - 0.125)


@pytest.mark.parametrize(("exception", "expected_status"), [("ValueError", 2), ("KeyboardInterrupt", 130)])
def test_run_writes_finished_replicates_after_exception(run_toml, tmp_path, exception, expected_status):
    module = f"raising_{expected_status}"
    (tmp_path / f"{module}.py").write_text(RAISING_MODULE.format(exception=exception))
    output_directory = tmp_path / "output"
    output_directory.mkdir()
    (output_directory / "experiment.partial.csv").write_text("earlier results")

    assert run_toml(CUSTOM_TOML.format(module=module)) == expected_status
    assert {row["replicate"] for row in read_csv(output_directory / "experiment.partial1.csv")} == {"0"}
    assert (output_directory / "experiment.partial.csv").read_text() == "earlier results"
    assert not (output_directory / "experiment.csv").exists()


def test_list_shows_public_policies_problems_and_components(capsys):
    assert main(["list"]) == 0
    output = capsys.readouterr().out
    assert [line for line in output.splitlines() if line[:1].strip()] == [
        "Policies",
        "Problems",
        "Components",
    ]
    classes = [value for name in fb.__all__ if isinstance(value := getattr(fb, name), type)]
    policy_names = [cls.__name__ for cls in classes if issubclass(cls, fb.Policy) and cls is not fb.Policy]
    problem_names = [name for name in fb.problems.__all__ if name != "Problem"]
    for name in [*policy_names, *problem_names, "custom", "Matern", "Gaussian"]:
        assert f"\n  {name}(" in output
    assert "  hidden_bump(height, slot_count, slot_index, noise=0.5)\n" in output
    assert "rng=" not in output


def test_help_names_directory_arguments(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    output = capsys.readouterr().out
    assert "--output DIRECTORY" in output
    assert "--checkpoint DIRECTORY" in output


def test_importing_cli_defers_numba_and_matplotlib():
    program = "import sys, fastbandit.cli; print({'numba', 'matplotlib'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
