"""Print the comparisons with baselines as Markdown tables."""

import argparse
import importlib

from threadpoolctl import threadpool_limits

from benchmarks.comparisons.measure import Row, format_row

SECTIONS = [
    "holder",
    "linear",
    "kernel",
    "corral",
    "overhead",
    "auto_speed",
    "throughput",
    "coverage",
    "heavy_tails",
    "auto_regret",
    "auto_coco",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks.comparisons", description=__doc__)
parser.add_argument("sections", nargs="*", choices=SECTIONS, help="the tables to print (default: all)")

for section in parser.parse_args().sections or SECTIONS:
    module = importlib.import_module(f"{__package__}.{section}")
    columns = getattr(module, "COLUMNS", Row.COLUMNS)
    print(f"\n## `{section}`\n\n{module.__doc__.splitlines()[0]}\n")
    print(format_row(columns))
    print(f"|{'---|' * len(columns)}")
    with threadpool_limits(1):
        for row in module.generate_rows():
            print(row, flush=True)
