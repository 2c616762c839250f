"""What a sample is expected to achieve."""

from dataclasses import dataclass

from hmrf_core.arrays import Floats, Ints


@dataclass(frozen=True)
class Value:
    """The criterion's expectation once a sample and the pending visits are in, cost aside."""

    mean: float
    error: float
    """The standard error; 0 where the value is exact."""
    method: str
    log_mean: float | None = None
    """For MPE, the natural log of the mean, which itself underflows on large maps."""
    log_error: float = 0.0
    """The standard error of `log_mean`."""


@dataclass(frozen=True, eq=False)
class Curve:
    """The expected share of mapped sites that are right, along a sample."""

    visits: Ints
    """Rising counts of the sample's first visits, from 0 to all."""
    accuracy: Floats
    error: Floats
