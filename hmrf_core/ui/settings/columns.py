"""Which of the sites' columns suit a setting."""

import numpy as np

from hmrf_core.sites.sites import Sites


def numeric_columns(sites: Sites, low: float, high: float = np.inf) -> list[str]:
    """The columns that hold a number from `low` to `high` at every site."""
    numbers = sites.columns.select_dtypes("number")
    return [name for name in numbers if numbers[name].between(low, high).all()]
