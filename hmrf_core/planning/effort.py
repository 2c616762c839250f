"""How long a costly method would take: refusing it in time, and running it in slices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

from scipy.special import comb

from hmrf_core.compiled import in_threads
from hmrf_core.errors import InputError
from hmrf_core.progress import track

Result = TypeVar("Result")

MOST_SECONDS = 120.0
MOST_BYTES = 2e9
_HOPELESS = 1e40
_SLICES_AT_ONCE = 8
_UNITS = (("years", 3.156e7), ("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1))


@dataclass(frozen=True, order=True)
class Effort:
    """An estimate for one core. It comes from counts, so it is the same on every machine."""

    seconds: float
    memory: float = 0.0
    """The peak, in bytes."""

    def __add__(self, later: Self) -> "Effort":
        return Effort(self.seconds + later.seconds, max(self.memory, later.memory))

    def within(self, seconds: float = MOST_SECONDS) -> bool:
        return self.seconds <= seconds and self.memory <= MOST_BYTES

    def check(self, job: str, advice: str) -> None:
        """Raise `InputError` if the job is beyond the limits."""
        if self.within():
            return
        if self.seconds > MOST_SECONDS:
            cost = f"take {_duration(self.seconds)}, and the limit is {MOST_SECONDS:.0f} seconds"
        else:
            cost = (
                f"need about {self.memory / 1e9:.1f} GB, and the limit is {MOST_BYTES / 1e9:g} GB"
            )
        raise InputError(f"{job} would {cost}. {advice}")


def count_sets(items: int, size: int) -> float:
    """The binomial coefficient, capped where it is hopeless so that no estimate overflows."""
    return min(float(comb(items, size)), _HOPELESS)


def count_outcomes(classes: int, visits: int) -> float:
    """How many combinations of results there are, with the same cap."""
    return min(float(classes) ** min(visits, 200), _HOPELESS)


def _duration(seconds: float) -> str:
    if seconds > 1e6 * _UNITS[0][1]:
        return "over a million years"
    unit, length = next((unit, length) for unit, length in _UNITS if seconds >= 2 * length)
    return f"about {float(f'{seconds / length:.2g}'):,.0f} {unit}"


def in_slices(work: Callable[[slice], Result], count: int, size: int, label: str) -> list[Result]:
    """Do `count` items `size` at a time, on all cores, with progress and a chance to cancel."""
    slices = [slice(first, min(first + size, count)) for first in range(0, count, size)]
    done: list[Result] = []
    for first in track(range(0, len(slices), _SLICES_AT_ONCE), label):
        done += in_threads(work, slices[first : first + _SLICES_AT_ONCE])
    return done
