"""Kriging from a bounded number of visits, so that time grows only in step with the visits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from hmrf_core.arrays import Floats, Ints
from hmrf_core.models.trend.blas import whiten, whitener
from hmrf_core.models.trend.geometry import Geometry
from hmrf_core.models.trend.link import Normal, Readings
from hmrf_core.models.trend.prior import NUGGET, Covariance

_MOST_VISITS = 640
_CORE_VISITS = 300
_ANCHORS = 300


@dataclass(frozen=True, eq=False)
class Regions:
    """Runs of the space-filling curve. Each is mapped from the visits in and around it."""

    geometry: Geometry
    bounds: Ints
    """Where on the curve each region but the first starts."""
    members: list[Ints]
    """Per region, the visited sites that it is mapped from, sorted."""

    @classmethod
    def of(cls, geometry: Geometry, visited: Ints) -> Self:
        if len(visited) <= _MOST_VISITS:
            return cls(geometry, np.empty(0, np.int64), [visited])
        along = visited[np.argsort(geometry.places[visited], kind="stable")]
        cores = np.array_split(along, -(-len(visited) // _CORE_VISITS))
        regions = cls(geometry, np.unique([geometry.places[core[0]] for core in cores[1:]]), [])
        tree = KDTree(geometry.at(visited).T)
        owners = regions.numbers(geometry.places[visited])
        for number, sites in enumerate(regions.sites):
            core = np.flatnonzero(owners == number)
            anchors = np.r_[sites[:: len(sites) // _ANCHORS + 1], visited[core[::4]]]
            distances, near = tree.query(geometry.at(anchors).T, 48)
            ranked = np.r_[core, near.ravel()[np.argsort(distances, axis=None, kind="stable")]]
            firsts = np.sort(np.unique(ranked, return_index=True)[1])
            regions.members.append(np.sort(visited[ranked[firsts[: max(_MOST_VISITS, len(core))]]]))
        return regions

    def numbers(self, places: Ints) -> Ints:
        """The regions that hold these places on the curve."""
        return np.searchsorted(self.bounds, places, side="right")

    @cached_property
    def sites(self) -> list[Ints]:
        """Per region, its sites along the curve."""
        order = self.geometry.order
        return np.split(order, np.searchsorted(self.geometry.places, self.bounds, sorter=order))

    def split(self, points: Floats) -> list[Ints]:
        """Per region, which of the (2, count) points it holds, sorted."""
        if not len(self.bounds):
            return [np.arange(points.shape[1])]
        geometry = self.geometry
        places = geometry.places if points is geometry.points else geometry.places_of(points)
        numbers = self.numbers(places).astype(np.int16)
        counts = np.bincount(numbers, minlength=len(self.members))
        return np.split(np.argsort(numbers, kind="stable"), counts.cumsum()[:-1])


@dataclass(frozen=True, eq=False)
class Window:
    """A surface conditioned on the readings at some sites."""

    covariance: Covariance
    sites: Ints
    noises: Floats
    surprises: Floats
    """The readings less the prior mean."""
    whitener: Floats
    """The inverse Cholesky factor of the readings' covariance."""

    @classmethod
    def of(
        cls, covariance: Covariance, sites: Ints, matrix: Floats, readings: Readings, means: Floats
    ) -> Self:
        """`matrix`, the sites' prior covariance, is overwritten; `means` are their prior means."""
        noises = 1 / readings.precisions
        matrix.reshape(-1)[:: len(sites) + 1] += noises
        return cls(covariance, sites, noises, readings.pulls * noises - means, whitener(matrix))

    def solve(self, values: Floats) -> Floats:
        """The kriging weights that interpolate these values of the readings."""
        return self.whitener.T @ (self.whitener @ values.astype(np.float32))

    @cached_property
    def weights(self) -> Floats:
        return self.solve(self.surprises)

    def cavities(self, means: Floats) -> Normal:
        """Each site's belief with its own reading left out."""
        spreads = 1 / np.einsum("ij,ij->j", self.whitener, self.whitener).astype(float)
        variances = np.maximum(spreads - self.noises, self.covariance.shares[NUGGET])
        return Normal(means + self.surprises - self.weights * spreads, variances)

    def explained(self, sites: Ints) -> Floats:
        """(readings, sorted sites): its Gram matrix is the covariance that the readings remove."""
        return whiten(self.whitener, self.covariance.between(self.sites, sites))

    def coefficients(self) -> tuple[Floats, Floats]:
        """The mean and covariance of the regression's coefficients."""
        explained = self.whitener @ self.regressors
        prior = np.diag(self.covariance.coefficients)
        return self.weights @ self.regressors, prior - explained.T @ explained

    @cached_property
    def regressors(self) -> Floats:
        """(readings, regressors): the covariance of the readings with the coefficients."""
        return self.covariance.parts.features[self.sites] * self.covariance.coefficients
