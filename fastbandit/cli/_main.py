"""The entry point of the `fastbandit` command: its arguments and its exit status."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

import fastbandit
from fastbandit.cli._commands import list_types, run_experiment, run_studies
from fastbandit.cli._study.runner import STUDIES

EXIT_INVALID_INPUT = 2  # as in argparse
EXIT_INTERRUPTED = 130  # 128 + SIGINT


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fastbandit", description=fastbandit.__doc__)
    parser.add_argument("--version", action="version", version=fastbandit.__version__)
    subparsers = parser.add_subparsers(required=True, metavar="command")

    common_parser = argparse.ArgumentParser(add_help=False)
    common_parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("results"),
        metavar="DIRECTORY",
        help="write the results there (default: results)",
    )
    common_parser.add_argument(
        "-j", "--jobs", type=int, default=-1, metavar="N", help="parallel replicates (default: one per core)"
    )
    common_parser.add_argument("--force", action="store_true", help="overwrite existing results")

    run_parser = subparsers.add_parser(
        "run", parents=[common_parser], help="compare the policies of an experiment file"
    )
    run_parser.add_argument("file", type=Path, help="the experiment, in TOML")
    run_parser.add_argument(
        "--checkpoint", type=Path, metavar="DIRECTORY", help="save progress there, and resume from it"
    )
    run_parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler"
    )
    run_parser.set_defaults(command=run_experiment)

    study_parser = subparsers.add_parser(
        "study", parents=[common_parser], help="measure regret rates and the cost of adaptation"
    )
    study_parser.add_argument(
        "--quick", action="store_true", help="use short horizons: under one minute of CPU time instead of ten"
    )
    study_parser.add_argument("--only", choices=list(STUDIES), help="run only this study")
    study_parser.set_defaults(command=run_studies)

    list_parser = subparsers.add_parser(
        "list", help="list the policies, problems and components, with their parameters"
    )
    list_parser.set_defaults(command=list_types)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `fastbandit` command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments, without the program name. By default they are taken from `sys.argv`.

    Returns
    -------
    int
        The exit status: 0 on success, 2 after an error in the input, and 130 after Ctrl-C.
    """
    options = _build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The terminal's encoding may be unable to represent a policy's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options.command(options)
    except (ValueError, TypeError, OSError, ModuleNotFoundError) as error:
        print("fastbandit: error:", error, *getattr(error, "__notes__", ()), file=sys.stderr)
        return EXIT_INVALID_INPUT
    except KeyboardInterrupt:
        print("fastbandit: interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED
    return 0
