"""Comparisons with baselines. Each module listed in `__main__` defines `generate_rows`."""
