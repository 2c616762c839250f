"""The most probable map (MPE) of a field of any size."""

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.compiled import kernel
from hmrf_core.inference.exact import costs_at_most, maximise
from hmrf_core.inference.field import Explanation, Field
from hmrf_core.inference.max_product import max_product
from hmrf_core.inference.min_cut import min_cut
from hmrf_core.inference.topology import slots_of, subgraph
from hmrf_core.progress import track

_AFFORDABLE = 1e8
_WORTH_REMOVING = 0.1
"""With a smaller share of settled sites, building the smaller graph costs more than it saves."""
_EXPANSION_ROUNDS = 3
_EXPANSION_WORK = 150_000
"""Rounds times sites. The cuts of a larger map can take minutes, so it goes without."""


def most_probable(field: Field) -> Explanation:
    """Settle the obvious sites, then solve the rest by the strongest method that applies."""
    classes = np.full(field.size, -1, np.int8)
    scores = field.site_scores.copy()
    stack = np.arange(field.size, dtype=np.uint32)
    terms = field.weights, field.distances, scores
    _settle(*slots_of(field.graph)[:3], *terms, stack, np.ones(field.size, bool), classes)
    unsettled = classes < 0
    if not unsettled.any():
        return Explanation(classes, proven=True)
    if unsettled.mean() > 1 - _WORTH_REMOVING:
        return _solve(field)
    graph, inside = subgraph(field.graph, unsettled)
    rest = _solve(Field(graph, scores[unsettled], -field.distances, field.weights[inside]))
    classes[unsettled] = rest.classes
    return Explanation(classes, rest.proven)


def _solve(field: Field) -> Explanation:
    if field.classes == 2 and field.is_attractive:
        gains = field.site_scores[:, 1] - field.site_scores[:, 0]
        present = min_cut(field.graph, gains, field.weights * field.distances[0, 1])
        return Explanation(present.astype(np.int8), proven=True)
    if costs_at_most(field, _AFFORDABLE):
        return Explanation(maximise(field)[0], proven=True)
    found = max_product(field)
    return found if found.proven else Explanation(_expand(field, found.classes), proven=False)


def _expand(field: Field, classes: Ints) -> Ints:
    """Let each class in turn take over whichever sites raise the score most, while that pays."""
    score, idle = field.log_score(classes), 0
    rounds = min(_EXPANSION_WORK // field.size, _EXPANSION_ROUNDS)
    gains, costs = np.empty(field.size), np.empty(len(field.weights))
    for turn in track(range(rounds * field.classes), "Improving the most probable map"):
        rising = turn % field.classes
        terms = field.weights, field.distances, field.site_scores
        _pose_expansion(field.graph.edges, *terms, classes, rising, gains, costs)
        proposal = np.where(min_cut(field.graph, gains, costs), np.int8(rising), classes)
        idle += 1
        if (proposed := field.log_score(proposal)) > score:
            classes, score, idle = proposal, proposed, 1
        if idle == field.classes:
            break
    return classes


@kernel
def _pose_expansion(
    edges: Ints,
    weights: Floats,
    distances: Floats,
    site_scores: Floats,
    classes: Ints,
    rising: int,
    gains: Floats,
    costs: Floats,
) -> None:
    """The choice between keeping a class and taking `rising`, as a cut.

    An edge whose cut would pay is given no cost. That understates the score of any change and
    is right for no change, so the move can still only raise the score.
    """
    for site in range(len(classes)):
        gains[site] = site_scores[site, rising] - site_scores[site, classes[site]]
    for edge in range(len(edges)):
        low, high = edges[edge, 0], edges[edge, 1]
        neither = weights[edge] * distances[classes[low], classes[high]]
        only_low = weights[edge] * distances[rising, classes[high]]
        only_high = weights[edge] * distances[classes[low], rising]
        costs[edge] = max((only_low + only_high - neither) / 2, 0.0)
        gains[low] += (neither - only_low + only_high) / 2
        gains[high] += (neither + only_low - only_high) / 2


@kernel
def _settle(
    starts: Ints,
    neighbours: Ints,
    edge_numbers: Ints,
    weights: Floats,
    distances: Floats,
    scores: Floats,
    stack: Ints,
    stacked: Mask,
    classes: Ints,
) -> None:
    """Fix each site whose best class stays best whatever its unsettled neighbours do.

    Its edges then pass into its neighbours' scores, which may settle those in turn.
    """
    count, sway = len(stack), 0.0
    for k in range(len(distances)):
        for rival in range(len(distances)):
            for other in range(len(distances)):
                sway = max(sway, distances[k, other] - distances[rival, other])
    while count:
        count -= 1
        site, best, lead, pull = stack[count], 0, np.inf, 0.0
        stacked[site] = False
        for k in range(1, len(distances)):
            if scores[site, k] > scores[site, best]:
                best = k
        for k in range(len(distances)):
            if k != best:
                lead = min(lead, scores[site, best] - scores[site, k])
        for slot in range(starts[site], starts[site + 1]):
            if classes[neighbours[slot]] < 0:
                pull += sway * abs(weights[edge_numbers[slot]])
            if lead < pull:
                break
        if lead < pull:
            continue
        classes[site] = best
        for slot in range(starts[site], starts[site + 1]):
            other = neighbours[slot]
            for k in range(len(distances)):
                scores[other, k] -= weights[edge_numbers[slot]] * distances[best, k]
            if classes[other] < 0 and not stacked[other]:
                stacked[other], stack[count] = True, other
                count += 1
