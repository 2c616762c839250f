"""From latent surfaces to classes, and from results back to the surfaces.

Ordered classes are the intervals between the cuts of one surface. Unordered classes are nested
choices, each with its own surface: class 0 or a later one, class 1 or a later one, and so on.
With two classes these are the same.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from hmrf_core.arrays import Floats

_LEAST_GAIN, _MOST_GAIN = 1e-3, 0.98
"""Bounds on the share of the variance that a visit removes. A miss where presence is all but
certain would add variance; it moves the mean and leaves the variance."""
_TINY = 1e-12


class Normal(NamedTuple):
    """Independent Gaussian beliefs about latent values."""

    mean: Floats
    variance: Floats

    def chances(self, cuts: Floats) -> Floats:
        """(..., intervals): the chance of lying in each interval between the cuts."""
        return _differences(ndtr(self._scores(cuts)), 1.0)

    def densities(self, cuts: Floats) -> Floats:
        """(..., cuts)"""
        scale = np.sqrt(2 * np.pi * self.variance)[..., None]
        return np.exp(-0.5 * self._scores(cuts) ** 2) / scale

    def slopes(self, cuts: Floats) -> Floats:
        """The derivatives of `chances` by the mean."""
        return -_differences(self.densities(cuts), 0.0)

    def _scores(self, cuts: Floats) -> Floats:
        return (cuts - self.mean[..., None]) / np.sqrt(self.variance)[..., None]


class Readings(NamedTuple):
    """The Gaussian stand-ins for the results at some sites: EP's site approximations."""

    precisions: Floats
    pulls: Floats
    """The value read, times its precision."""

    @classmethod
    def matching(cls, cavity: Normal, cuts: Floats, likelihoods: Floats) -> Self:
        """The readings that move the cavity as (..., intervals) `likelihoods` would."""
        total = (cavity.chances(cuts) * likelihoods).sum(axis=-1) + _TINY
        steps = (likelihoods[..., 1:] - likelihoods[..., :-1]) * cavity.densities(cuts)
        slope = steps.sum(axis=-1) / total
        bend = (steps * (cuts - cavity.mean[..., None])).sum(axis=-1) / total
        gain = np.clip(slope**2 * cavity.variance - bend, _LEAST_GAIN, _MOST_GAIN)
        precisions = gain / (1 - gain) / cavity.variance
        return cls(precisions, precisions * cavity.mean + slope / (1 - gain))

    def removed_from(self, posterior: Normal) -> Normal:
        """The cavity: what the other sites alone say."""
        precisions = np.maximum(1 / posterior.variance - self.precisions, 0.05)
        return Normal(
            (posterior.mean / posterior.variance - self.pulls) / precisions, 1 / precisions
        )


def class_chances(intervals: Sequence[Floats]) -> Floats:
    """(..., classes), from each surface's (..., intervals) chances."""
    if len(intervals) == 1:
        return intervals[0]
    chances = np.empty((*intervals[0].shape[:-1], len(intervals) + 1))
    rest = np.ones(chances.shape[:-1])
    for number, choice in enumerate(intervals):
        chances[..., number] = rest * choice[..., 0]
        rest *= choice[..., 1]
    chances[..., -1] = rest
    return chances


def class_slopes(intervals: Sequence[Floats], surface: int, slopes: Floats) -> Floats:
    """The derivatives of `class_chances` by one surface's mean, from its intervals' `slopes`."""
    changes = class_chances([*intervals[:surface], slopes, *intervals[surface + 1 :]]).copy()
    changes[..., :surface] = 0
    return changes


def interval_likelihoods(likelihoods: Floats, chances: Floats, surface: int) -> Floats:
    """(..., 2): what class `likelihoods` say of one nested choice, given the class `chances`."""
    joint = likelihoods * (chances + _TINY)
    settled = joint[..., :surface].sum(axis=-1)
    reached = (chances[..., surface:] + _TINY).sum(axis=-1)
    later = joint[..., surface + 1 :].sum(axis=-1) / (chances[..., surface + 1 :] + _TINY).sum(-1)
    sides = np.stack([likelihoods[..., surface], later], axis=-1)
    return settled[..., None] + reached[..., None] * sides


def given(chances: Floats, likelihoods: Floats) -> Floats:
    """Bayes' rule along the last axis. Results overrule a chance that has underflowed."""
    joint = (chances + _TINY) * likelihoods
    return joint / joint.sum(axis=-1, keepdims=True)


def _differences(below: Floats, top: float) -> Floats:
    out = np.empty((*below.shape[:-1], below.shape[-1] + 1))
    out[..., :-1], out[..., -1] = below, top
    out[..., 1:] -= below
    return out
