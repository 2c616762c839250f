"""The user's guesses and earlier maps, as the priors of the latent surfaces."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from hmrf_core.arrays import Floats, Mask
from hmrf_core.models.prevalence import spread_presence
from hmrf_core.models.trend.prior import Covariance, Parts

_LEVEL_VARIANCE, _GUESSED_LEVEL_VARIANCE = 0.22, 0.12
_ABSENCE_WEIGHT = 1.3
"""With no guess, absence is expected this much more often than each other class."""
_RAREST = 0.002


class SurfacePrior(NamedTuple):
    covariance: Covariance
    means: Floats
    """At every site."""
    cuts: Floats


@dataclass(frozen=True, eq=False)
class Guesses:
    """What is expected before any visit."""

    parts: Parts
    classes: int
    stated: Floats | None
    """The classes' shares, if the user gave them."""
    zones: Mapping[str, tuple[Mask, Floats]]
    """The sites of each zone with a guess, and its shares."""
    earlier: Floats | None
    """Each site's chance of presence by an earlier map; NaN in gaps."""

    @cached_property
    def shares(self) -> Floats:
        if self.stated is not None:
            return _bounded(self.stated.ravel())
        if self.earlier is None or np.isnan(self.earlier).all():
            weights = np.r_[_ABSENCE_WEIGHT, np.ones(self.classes - 1)]
            return weights / weights.sum()
        return _bounded(spread_presence(np.nanmean(self.earlier, keepdims=True), self.classes)[0])

    @cached_property
    def ordered(self) -> list[SurfacePrior]:
        """One surface, cut into all classes."""
        spread = np.sqrt(1 + self._covariance.level_variance)
        cuts = spread * ndtri(self.shares.cumsum()[:-1])
        cuts -= cuts.mean()
        return [SurfacePrior(self._covariance, self._means(0) + np.float32(cuts[0]), cuts)]

    @cached_property
    def nested(self) -> list[SurfacePrior]:
        """A surface per class but the last, which is positive at the later classes."""
        choices = range(self.classes - 1)
        return [SurfacePrior(self._covariance, self._means(one), np.zeros(1)) for one in choices]

    @cached_property
    def _covariance(self) -> Covariance:
        variance = _LEVEL_VARIANCE if self.stated is None else _GUESSED_LEVEL_VARIANCE
        return Covariance(self.parts, self.parts.log_sizes, variance)

    def _means(self, choice: int) -> Floats:
        """The latent means at which a class after `choice` has its expected chance."""

        def score(shares: Floats) -> float:
            return ndtri(shares[choice + 1 :].sum() / shares[choice:].sum())

        scores = np.full(len(self.parts.geometry), score(self.shares))
        for sites, shares in self.zones.values():
            scores[sites] = score(_bounded(shares.ravel()))
        if choice == 0 and self.earlier is not None and not np.isnan(self.earlier).all():
            contrast = ndtri(np.clip(self.earlier, _RAREST, 1 - _RAREST))
            level = ndtri(np.clip(np.nanmean(self.earlier), _RAREST, 1 - _RAREST))
            scores += np.nan_to_num(contrast - level)
        return (scores * np.sqrt(self._covariance.variances(slice(None)))).astype(np.float32)


def _bounded(shares: Floats) -> Floats:
    """No class is ruled out by a guess."""
    shares = np.maximum(shares, _RAREST)
    return shares / shares.sum()
