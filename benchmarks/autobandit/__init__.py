"""The problems on which `AutoBandit` is judged. `python -m benchmarks.autobandit` prints its tables."""
