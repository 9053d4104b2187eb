"""Creates data frames with pandas, which is an optional dependency."""

from typing import Any

from fastbandit._utils.optional_imports import require_extra


def make_data_frame(data: Any, **options: Any) -> Any:
    """Return `pandas.DataFrame(data, **options)`, or raise an error that names the `pandas` extra."""
    with require_extra("pandas"):
        import pandas as pd

    return pd.DataFrame(data, **options)
