"""Marginals and simulated maps from Markov chains."""

from functools import partial

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.compiled import in_threads
from hmrf_core.inference.chain import Chain, Sampler
from hmrf_core.inference.exact import costs_at_most, draw_exactly
from hmrf_core.inference.field import Field, Marginals
from hmrf_core.inference.trust import is_weak
from hmrf_core.progress import track

_WORK = 4e7
"""Steps times sites times classes that each chain may spend on marginals."""
_FEWEST_STEPS, _MOST_STEPS = 64, 20_000
_ROUNDS = 16
_AIM = 0.004
"""The mean error at which sampling stops early."""
_ACCEPTABLE = 0.02


def sample_marginals(field: Field, rng: np.random.Generator, steps: int | None = None) -> Marginals:
    """Average two chains, one from disorder and one from order, until they agree.

    With `steps`, each takes that many, however soon they agree.
    """
    chains = _chains(field, rng)
    aim = _AIM if steps is None else 0.0
    if steps is None:
        work = _WORK if chains[0].sampler.clusters else 4 * _WORK
        steps = int(np.clip(work / max(field.log_potentials.size, 1), _FEWEST_STEPS, _MOST_STEPS))
    burn_in = min(steps // 4, 400)
    totals = np.zeros((len(chains), field.size, field.classes))
    per_round = -(-(steps - burn_in) // _ROUNDS)

    def advance(number: int) -> None:
        chains[number].run(per_round, totals[number])

    _advance(chains, burn_in, "Warming up the sampler")
    for done in track(range(1, _ROUNDS + 1), "Sampling maps"):
        in_threads(advance, range(len(chains)))
        if done * per_round >= 500 and _error(totals) < aim:
            break
    return Marginals(_normalised(totals.sum(axis=0)), "sampling", _error(totals) < _ACCEPTABLE)


def draw(field: Field, count: int, rng: np.random.Generator) -> Ints:
    """(count, sites): maps from the field; exact where that is cheap, else from chains."""
    if costs_at_most(field, 1e6 if is_weak(field) else 3e7):
        return draw_exactly(field, count, rng)
    chains = _chains(field, rng)[:count]
    burn_in, gap = 40, 6
    if chains and chains[0].sampler.clusters:
        burn_in = int(np.clip(_WORK / 8 / field.log_potentials.size, burn_in, 400))
    _advance(chains, burn_in, "Warming up the sampler")
    maps = np.empty((count, field.size), np.int8)
    at_once = len(chains) * _steps_at_once(field) or 1

    def fill(part: Ints, number: int) -> None:
        for row in part[number :: len(chains)]:
            chains[number].run(gap)
            row[:] = chains[number].state

    for first in track(range(0, count, at_once), "Drawing maps"):
        in_threads(partial(fill, maps[first : first + at_once]), range(len(chains)))
    return maps


def _chains(field: Field, rng: np.random.Generator) -> list[Chain]:
    sampler = Sampler(field, clusters=not is_weak(field))
    scores, allowed = field.site_scores, np.isfinite(field.site_scores)
    disorder = (scores + rng.random(scores.shape)).argmax(axis=1)
    favourite = np.bincount(disorder, minlength=1).argmax()
    order = np.where(allowed[:, favourite], favourite, disorder)
    seeds = rng.integers(1 << 63, size=2)
    return [
        Chain(sampler, start, np.random.default_rng(seed))
        for start, seed in zip((disorder, order), seeds, strict=True)
    ]


def _steps_at_once(field: Field) -> int:
    """How many steps may pass between two reports of progress."""
    return max(1_000_000 // max(field.size, 1), 1)


def _advance(chains: list[Chain], steps: int, label: str) -> None:
    at_once = _steps_at_once(chains[0].sampler.field) if chains else 1
    for done in track(range(0, steps, at_once), label):
        in_threads(partial(Chain.run, steps=min(at_once, steps - done)), chains)


def _normalised(totals: Floats) -> Floats:
    return totals / (totals @ np.ones(totals.shape[-1]))[..., None]


def _error(totals: Floats) -> float:
    """The mean error of two chains' average, which is about half their difference."""
    first, second = _normalised(totals)
    return float(np.abs(first - second).mean() / 2)
