"""A quick model of a static sample's worth, for steps that allow for the visits to come.

Each visit has a footprint: the rise that it alone would bring at each site. Where footprints
overlap, the sample is taken to bring their 4-norm. That lies between the 2-norm of many small
independent effects and the maximum, which is exact for two equal chances of opposite effects.
"""


import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.compiled import kernel_with

_kernel = kernel_with(fastmath=True)
_PASSES = 4


def best_cover(footprints: Floats, count: int) -> Ints:
    """`count` rows of (visits, sites) `footprints`, chosen greedily and then exchanged."""
    powers = np.ascontiguousarray((footprints / footprints.max(initial=1e-300)) ** 4, np.float32)
    chosen = np.full(min(count, len(powers)), -1)
    _cover(powers, chosen, np.zeros(len(powers), bool), np.zeros(powers.shape[1], np.float32))
    return chosen


@_kernel
def _cover(powers: Floats, chosen: Ints, taken: Ints, others: Floats) -> None:
    for _ in range(_PASSES):
        settled = True
        for place in range(len(chosen)):
            others[:] = 0
            for row in chosen:
                if row >= 0 and row != chosen[place]:
                    for site in range(len(others)):
                        others[site] += powers[row, site]
            best, top = chosen[place], np.float32(-1)
            for row in range(len(powers)):
                if row == chosen[place] or not taken[row]:
                    worth = np.float32(0)
                    for site in range(len(others)):
                        worth += np.sqrt(np.sqrt(others[site] + powers[row, site]))
                    if worth > top:
                        best, top = row, worth
            if best != chosen[place]:
                if chosen[place] >= 0:
                    taken[chosen[place]] = False
                chosen[place], taken[best], settled = best, True, False
        if settled:
            return
