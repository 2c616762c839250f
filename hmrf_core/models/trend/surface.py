"""One latent surface, given the visits."""

from functools import cached_property

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.models.trend import kernels
from hmrf_core.models.trend.blas import one_thread, whiten
from hmrf_core.models.trend.learning import Fit, Task, updated
from hmrf_core.models.trend.link import Normal, Readings
from hmrf_core.models.trend.prior import LOCAL, NUGGET
from hmrf_core.models.trend.windows import Regions, Window
from hmrf_core.progress import track

_EXACT_SITES = 2600
"""Per region: up to this many sites, nothing is interpolated."""
_VARIANCE_NODES = 1024
"""Per region. The variance is smoother than the mean, and far dearer."""


class Surface:
    def __init__(self, task: Task, fit: Fit, regions: Regions) -> None:
        self.task, self.fit, self.regions = task, fit, regions
        self.covariance, self.cuts = fit.covariance, fit.cuts
        self._geometry = regions.geometry
        self._owners = regions.numbers(self._geometry.places[task.sites])
        self._cavities = Normal(*np.empty((2, len(task.sites))))
        self.windows = [self._window(n) for n in track(range(len(regions.members)), "Mapping")]

    def _window(self, region: int) -> Window:
        """Settle the readings, which were learned in smaller blocks, on a region's visits."""
        task = self.task
        sites = np.intersect1d(self.regions.members[region], task.sites, assume_unique=True)
        members = np.searchsorted(task.sites, sites)
        readings = Readings(*(values[members] for values in self.fit.readings))
        matrix, means = self.covariance.between(sites, sites), task.means[sites]
        window = Window.of(self.covariance, sites, matrix.copy(), readings, means)
        for _ in range(1 if len(self.regions.members) == 1 else 3):
            cavities = window.cavities(means)
            readings = updated(readings, cavities, self.cuts, task.likelihoods[members])
            window = Window.of(self.covariance, sites, matrix.copy(), readings, means)
        own = self._owners[members] == region
        for kept, found in zip(self._cavities, window.cavities(means), strict=True):
            kept[members[own]] = found[own]
        return window

    @cached_property
    @one_thread()
    def latent(self) -> Normal:
        """At every site, given the visits to all other sites."""
        if len(self._geometry) <= _EXACT_SITES * len(self.windows):
            shifts, variances = self._exact()
        else:
            shifts = self._kriged([window.weights[:, None] for window in self.windows])[:, 0]
            variances = self._interpolated_variances()
        nugget = self.covariance.shares[NUGGET]
        latent = Normal(self.task.means + shifts, np.maximum(variances, nugget))
        latent.mean[self.task.sites], latent.variance[self.task.sites] = self._cavities
        return latent

    def at(self, sites: Ints | slice) -> Normal:
        return Normal(self.latent.mean[sites], self.latent.variance[sites])

    def readings_at(self, sites: Ints, region: int) -> Readings:
        """A region's readings at these sites; 0 where it has none."""
        window, readings = self.windows[region], Readings(*np.zeros((2, len(sites))))
        _, places, held = np.intersect1d(sites, window.sites, True, return_indices=True)
        values = window.surprises[held] + self.task.means[sites[places]]
        readings.precisions[places] = 1 / window.noises[held]
        readings.pulls[places] = values / window.noises[held]
        return readings

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """(sites, count), by correcting draws from the prior (Matheron's rule)."""
        drawn = self.covariance.draw(count, rng)
        errors = rng.standard_normal((len(self.task.sites), count))
        weights = []
        for window in self.windows:
            error = errors[np.searchsorted(self.task.sites, window.sites)]
            read = drawn[window.sites] + np.sqrt(window.noises)[:, None] * error
            weights.append(window.solve(window.surprises[:, None] - read))
        drawn += self._kriged(weights)
        drawn += self.task.means[:, None]
        return drawn

    @cached_property
    def _region_sites(self) -> list[Ints]:
        return self.regions.split(self._geometry.points)

    def _exact(self) -> tuple[Floats, Floats]:
        shifts = np.empty(len(self._geometry), np.float32)
        variances = self.covariance.variances(slice(None))
        for window, region in zip(self.windows, self._region_sites, strict=True):
            for sites in np.array_split(region, len(region) // _EXACT_SITES + 1):
                between = self.covariance.between(window.sites, sites)
                shifts[sites] = window.weights @ between
                explained = whiten(window.whitener, between)
                variances[sites] -= np.einsum("ij,ij->j", explained, explained)
        return shifts, variances

    def _kriged(self, weights: list[Floats]) -> Floats:
        """(sites, columns), from each window's (readings, columns) kriging weights."""
        covariance, nodes, columns = self.covariance, self._geometry.nodes(), weights[0].shape[1]
        smooth = np.empty((len(nodes), columns), np.float32)
        for window, own, held in zip(
            self.windows, weights, self.regions.split(nodes.points), strict=True
        ):
            smooth[held] = covariance.smooth_sum(window.sites, own, nodes.points.take(held, axis=1))
        kriged = nodes.to_sites(smooth)
        gathered = np.empty((len(self.task.sites), columns), np.float32)
        for region, (window, own) in enumerate(zip(self.windows, weights, strict=True)):
            sites = self._region_sites[region]
            kriged[sites] += covariance.parts.features.take(sites, 0) @ (window.regressors.T @ own)
            members = np.searchsorted(self.task.sites, window.sites)
            inside = self._owners[members] == region
            gathered[members[inside]] = own[inside]
        local = covariance.shares[LOCAL] * gathered
        kernels.sum_local(*self._geometry.links, self.task.sites, local, kriged)
        return kriged

    def _interpolated_variances(self) -> Floats:
        """The smooth surfaces' variance and their covariance with the coefficients, from nodes."""
        covariance, features = self.covariance, self.covariance.parts.features
        nodes = self._geometry.nodes(_VARIANCE_NODES << (len(self.windows) - 1).bit_length())
        removed = np.empty((len(nodes), features.shape[1]), np.float32)
        for window, held in zip(self.windows, self.regions.split(nodes.points), strict=True):
            between = covariance.smooth_between(window.sites, nodes.points.take(held, axis=1))
            explained = whiten(window.whitener, between)
            removed[held] = 2 * explained.T @ (window.whitener @ window.regressors)
            # The first regressor is 1, so it carries the term that has no regressor.
            removed[held, 0] += np.einsum("ij,ij->j", explained, explained)
        variances = covariance.spatial_variance - _dots(nodes.to_sites(removed), features)
        for window, sites in zip(self.windows, self._region_sites, strict=True):
            own = features.take(sites, axis=0)
            variances[sites] += _dots(own @ window.coefficients()[1], own)
        return variances


def _dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->i", first, second)
