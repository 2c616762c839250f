"""A quick model of a static sample's worth, for steps that allow for the visits to come.

Each visit has a footprint: the rise that it alone would bring at each site. Where footprints
overlap, the sample is taken to bring their 4-norm. That lies between the 2-norm of many small
independent effects and the maximum, which is exact for two effects of even chance.
"""

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.compiled import kernel_with

_kernel = kernel_with(fastmath=True)
_PASSES = 5


def best_cover(footprints: Floats, soon: int, count: int) -> Ints:
    """The first `soon` of `count` rows of (visits, sites) `footprints`.

    Greedy choice and then exchanges raise the worth of those first rows plus that of all.
    """
    powers = np.ascontiguousarray((footprints / footprints.max(initial=1e-300)) ** 4, np.float32)
    chosen, taken = np.full(min(count, len(powers)), -1), np.zeros(len(powers), bool)
    others, worths = np.empty(powers.shape[1], np.float32), np.empty(len(powers))
    for _ in range(_PASSES):
        if not _exchange(powers, chosen, soon, taken, others, worths):
            break
    return chosen[:soon]


@_kernel
def _exchange(
    powers: Floats, chosen: Ints, soon: int, taken: Mask, others: Floats, worths: Floats
) -> bool:
    """Give each place in turn its best row, and say whether any changed. -1 is an empty place."""
    changed = False
    for place in range(len(chosen)):
        current = chosen[place]
        worths[:] = 0
        _add_worths(powers, chosen, current, others, worths)
        if place < soon < len(chosen):
            _add_worths(powers, chosen[:soon], current, others, worths)
        best = current
        for row in range(len(powers)):
            if not taken[row] and (best < 0 or worths[row] > worths[best]):
                best = row
        if best != current:
            if current >= 0:
                taken[current] = False
            chosen[place], taken[best], changed = best, True, True
    return changed


@_kernel
def _add_worths(powers: Floats, chosen: Ints, without: int, others: Floats, worths: Floats) -> None:
    """Add the worth of the chosen rows, with each row in the place of `without`."""
    others[:] = 0
    for row in chosen:
        if row >= 0 and row != without:
            for site in range(len(others)):
                others[site] += powers[row, site]
    for row in range(len(powers)):
        worth = np.float32(0)
        for site in range(len(others)):
            worth += np.sqrt(np.sqrt(others[site] + powers[row, site]))
        worths[row] += worth
