"""Which polygons or lines meet, allowing for the small gaps and overlaps of digitised layers."""

import numpy as np
import shapely

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.compiled import in_threads, kernel
from hmrf_core.sites.ground import Geometries
from hmrf_core.sites.outlines import outlines_of

GAP_SHARE = 0.02
WIDEST_GAP = 1.0
"""Sites meet across a gap of up to `GAP_SHARE` of the usual site's width, and this many metres."""

_RUNS_AT_ONCE = 20_000


def line_contacts(lines: Geometries, crossings: bool) -> Ints:
    """Pairs of lines of which one ends on the other or, with `crossings`, that meet anywhere."""
    gap = _gap(shapely.length(lines))
    probes, owners = shapely.get_parts(lines, return_index=True)
    if not crossings:
        probes = np.concatenate([shapely.get_point(probes, 0), shapely.get_point(probes, -1)])
        owners = np.tile(owners, 2)
    found, rows = shapely.STRtree(lines).query(probes, "dwithin", gap)
    return np.column_stack([owners[found], rows])


def polygon_contacts(polygons: Geometries, corners: bool) -> Ints:
    """Pairs of polygons whose outlines run together or cross or, with `corners`, meet anywhere.

    Outlines are cut into short runs of segments, and only runs whose boxes meet are compared, so
    the work follows the number of vertices, however they are shared among the polygons.
    """
    gap = _gap(np.sqrt(shapely.area(polygons)))
    xy, runs, owners = outlines_of(polygons)
    extents = np.empty((len(runs), 4))
    _fill_extents(xy, runs, gap / 2, extents)
    boxes = shapely.linestrings(extents.reshape(-1, 2, 2))
    tree = shapely.STRtree(boxes)

    def compare(start: int) -> tuple[Ints, Floats]:
        first, second = tree.query(boxes[start : start + _RUNS_AT_ONCE])
        first += start
        ordered = owners[first] < owners[second]
        first, second = first[ordered], second[ordered]
        shared, met = np.zeros(len(first)), np.zeros(len(first), bool)
        _compare_runs(xy, runs[first], runs[second], gap, shared, met)
        return (owners[first] * len(polygons) + owners[second])[met], shared[met]

    keys, lengths = zip(*in_threads(compare, range(0, len(runs), _RUNS_AT_ONCE)), strict=True)
    pairs, pair_numbers = np.unique(np.concatenate(keys), return_inverse=True)
    if not corners:
        pairs = pairs[np.bincount(pair_numbers, np.concatenate(lengths)) > 2 * gap]
    return np.column_stack(np.divmod(pairs, len(polygons)))


def _gap(widths: Floats) -> float:
    return min(GAP_SHARE * float(np.median(widths)), WIDEST_GAP)


@kernel
def _fill_extents(xy: Floats, runs: Ints, margin: float, extents: Floats) -> None:
    for run in range(len(runs)):
        for axis in range(2):
            low, high = np.inf, -np.inf
            for vertex in range(runs[run, 0], runs[run, 1] + 1):
                low, high = min(low, xy[vertex, axis]), max(high, xy[vertex, axis])
            extents[run, axis], extents[run, axis + 2] = low - margin, high + margin


@kernel
def _compare_runs(
    xy: Floats, firsts: Ints, seconds: Ints, gap: float, shared: Floats, met: Mask
) -> None:
    for pair in range(len(firsts)):
        for a in range(firsts[pair, 0], firsts[pair, 1]):
            for b in range(seconds[pair, 0], seconds[pair, 1]):
                if _apart(xy, a, b, 0, gap) or _apart(xy, a, b, 1, gap):
                    continue
                # Measuring from both segments keeps the answer free of the order of rows.
                meets_a, along_a, cuts_a = _seen_from(xy, a, b, gap)
                meets_b, along_b, cuts_b = _seen_from(xy, b, a, gap)
                crossing = cuts_a and cuts_b
                met[pair] |= meets_a or meets_b or crossing
                shared[pair] += np.inf if crossing else min(along_a, along_b)


@kernel
def _apart(xy: Floats, a: int, b: int, axis: int, gap: float) -> bool:
    a0, a1, b0, b1 = xy[a, axis], xy[a + 1, axis], xy[b, axis], xy[b + 1, axis]
    return min(a0, a1) > max(b0, b1) + gap or min(b0, b1) > max(a0, a1) + gap


@kernel
def _seen_from(xy: Floats, a: int, b: int, gap: float) -> tuple[bool, float, bool]:
    """Whether segment `b` ends near `a`, how far it runs beside it, and if it cuts its line."""
    dx, dy = xy[a + 1, 0] - xy[a, 0], xy[a + 1, 1] - xy[a, 1]
    length = np.sqrt(dx * dx + dy * dy)
    if length == 0:
        return False, 0.0, False
    x0, y0 = xy[b, 0] - xy[a, 0], xy[b, 1] - xy[a, 1]
    x1, y1 = xy[b + 1, 0] - xy[a, 0], xy[b + 1, 1] - xy[a, 1]
    along0, off0 = (x0 * dx + y0 * dy) / length, (y0 * dx - x0 * dy) / length
    along1, off1 = (x1 * dx + y1 * dy) / length, (y1 * dx - x1 * dy) / length
    foot0, foot1 = min(max(along0, 0.0), length), min(max(along1, 0.0), length)
    nearest = min((along0 - foot0) ** 2 + off0 * off0, (along1 - foot1) ** 2 + off1 * off1)
    beside = 0.0
    if foot0 != foot1:
        slope = (off1 - off0) / (along1 - along0)
        widest = max(abs(off0 + slope * (foot0 - along0)), abs(off0 + slope * (foot1 - along0)))
        beside = abs(foot1 - foot0) if widest <= gap else 0.0
    return nearest <= gap * gap, beside, min(off0, off1) < -gap and max(off0, off1) > gap
