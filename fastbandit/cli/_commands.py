"""The subcommands. Each takes the parsed command-line options."""

import dataclasses
import inspect
import itertools
import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy from joblib import parallel_config

from fastbandit._results.comparison import Comparison
from fastbandit._serialization.registry import get_components, get_policies
from fastbandit._utils.optional_imports import require_extra
from fastbandit.cli._builder import INJECTED_PARAMETERS, ExperimentError
from fastbandit.cli._study.experiments import FULL_CONFIG, QUICK_CONFIG
from fastbandit.cli._study.runner import STUDIES
lazy from fastbandit._results.plot import open_figure  # it requires an extra
lazy from fastbandit.cli._experiment import Experiment, get_problem_types  # it imports Numba

FIGURE_DPI = 130
LISTING_WIDTH = 100


class OutputPaths(NamedTuple):
    """The files of one experiment or study."""

    csv: Path
    plot: Path


def _prepare_output_paths(directory: Path, stem: str, overwrite: bool) -> OutputPaths:
    """Create `directory`, and raise `FileExistsError` if an output exists and `overwrite` is false."""
    paths = OutputPaths(directory / f"{stem}.csv", directory / f"{stem}.png")
    for path in paths:
        if path.exists() and not overwrite:
            raise FileExistsError(f"{path} exists; pass --force to replace it, or choose another --output")
    directory.mkdir(parents=True, exist_ok=True)
    return paths


def run_experiment(options: Namespace) -> None:
    """Implement `fastbandit run`."""
    try:
        experiment = Experiment.read(options.file)
        paths = _prepare_output_paths(options.output, options.file.stem, options.force)
        with _connect_scheduler(options.scheduler), _write_partial_results_on_error(paths.csv):
            comparison = experiment.run(n_jobs=options.jobs, checkpoint=options.checkpoint)
    except ExperimentError as error:
        raise ValueError(f"{options.file}: {error}") from None
    comparison.to_csv(paths.csv)
    print(comparison)
    print(f"wrote {paths.csv}")
    try:
        with open_figure() as figure:
            comparison.plot(figure.subplots())
            figure.savefig(paths.plot, dpi=FIGURE_DPI)
    except ModuleNotFoundError as error:
        print(f"no plot: {error}", file=sys.stderr)
    else:
        print(f"wrote {paths.plot}")


@contextmanager
def _connect_scheduler(address: str | None) -> Iterator[None]:
    """Make joblib use the Dask scheduler at `address` within the block, unless `address` is None."""
    if address is None:
        yield
        return
    with require_extra("dask"):
        from distributed import Client
    with Client(address), parallel_config(backend="dask"):
        yield


@contextmanager
def _write_partial_results_on_error(csv_path: Path) -> Iterator[None]:
    """If `compare` raises in the block, write its finished replicates to a new file beside `csv_path`."""
    try:
        yield
    except BaseException as error:
        comparison: Comparison | None = getattr(error, "table", None)
        if comparison is not None and np.isfinite(list(comparison.seconds.values())).any():
            paths = (csv_path.with_suffix(f".partial{number or ''}.csv") for number in itertools.count())
            partial_path = next(path for path in paths if not path.exists())
            comparison.to_csv(partial_path)
            print(f"wrote the finished replicates to {partial_path}", file=sys.stderr)
        raise


def run_studies(options: Namespace) -> None:
    """Implement `fastbandit study`."""
    config = dataclasses.replace(QUICK_CONFIG if options.quick else FULL_CONFIG, n_jobs=options.jobs)
    names = [options.only] if options.only else list(STUDIES)
    paths = {name: _prepare_output_paths(options.output, name, options.force) for name in names}
    for name in names:
        print(f"{name}:", flush=True)
        print(textwrap.indent(STUDIES[name].run(config, paths[name].csv, paths[name].plot), "  "))
    print(f"wrote figures and tables to {options.output}")


def list_types(options: Namespace) -> None:
    """Implement `fastbandit list`."""
    sections: dict[str, Mapping[str, Callable[..., Any]]] = {
        "Policies": get_policies(),
        "Problems": get_problem_types(),
        "Components": get_components(),
    }
    for title, factories in sections.items():
        print(f"{title}\n")
        for name, factory in factories.items():
            print(_format_type(name, factory))
        print()


def _format_type(name: str, factory: Callable[..., Any]) -> str:
    """Return the signature of `factory` as an experiment file sees it, and its docstring's first line."""
    parameters = ", ".join(
        parameter.name if parameter.default is parameter.empty else f"{parameter.name}={parameter.default!r}"
        for parameter in inspect.signature(factory).parameters.values()
        if parameter.name not in INJECTED_PARAMETERS
    )
    indent = " " * 6
    signature = textwrap.fill(
        f"{name}({parameters})", LISTING_WIDTH, initial_indent="  ", subsequent_indent=indent
    )
    summary = (inspect.getdoc(factory) or "").partition("\n")[0]
    return f"{signature}\n{indent}{summary}"
