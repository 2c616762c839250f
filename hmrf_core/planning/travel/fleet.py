"""How crews get around."""

from dataclasses import dataclass
from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from hmrf_core.arrays import Floats
from hmrf_core.errors import InputError
from hmrf_core.frozen import Frozen


class Travel(Frozen):
    """Crews travel in straight lines, from a base and back to it."""

    base: tuple[float, float] | None = None
    """Where crews start and end, as x and y in the sites' CRS. Unset, it is the first site."""
    speed: PositiveFloat = 4.0
    """Kilometres an hour, as the crow flies."""
    crews: int = Field(1, ge=1, le=50)
    """How many crews work at once."""
    day_hours: PositiveFloat | None = None
    """The length of a crew's day. Unset, the campaign is one outing that ends at the base."""
    visit_hours: NonNegativeFloat = 0.25
    """How long a visit takes, where the budget is not in hours. A method's cost multiplies it."""
    hourly_cost: NonNegativeFloat = 0.0
    """What an hour of travel costs, where the budget is in money."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.crews > 1 and self.day_hours is None:
            raise InputError(
                f"To share work among {self.crews} crews, set the length of their day (day_hours)."
            )
        return self


@dataclass(frozen=True, eq=False)
class Fleet:
    """Travel as the planner sees it."""

    base: Floats
    """(2,), on the ground."""
    crews: int
    hours_per_metre: float
    cost_per_metre: float
    """In the unit of the budget; 0 where the budget counts visits."""
    day_hours: float | None
    visit_hours: float | None
    """None where the budget is in hours, so that a visit takes as long as it costs."""
