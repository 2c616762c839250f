"""Slow and obvious twins of the engine, by listing every map. They only read a field's arrays."""

import itertools

import numpy as np
from scipy.special import logsumexp


def all_maps(field):
    """(maps, sites): every possible map."""
    sites, classes = field.log_potentials.shape
    return np.array(list(itertools.product(range(classes), repeat=sites)))


def log_scores(field, maps):
    """The log of each map's unnormalised probability."""
    maps = np.atleast_2d(maps)
    scores = np.zeros(len(maps))
    for site, log_potentials in enumerate(field.log_potentials):
        scores += log_potentials[maps[:, site]]
    for (first, second), weight in zip(field.graph.edges, field.weights, strict=True):
        scores += weight * field.pair[maps[:, first], maps[:, second]]
    return scores


def log_z(field):
    return logsumexp(log_scores(field, all_maps(field)))


def joint(field):
    """Every map, and its probability."""
    maps = all_maps(field)
    scores = log_scores(field, maps)
    return maps, np.exp(scores - logsumexp(scores))


def marginals(field):
    """(sites, classes)"""
    maps, chances = joint(field)
    return np.column_stack([chances @ (maps == k) for k in range(len(field.pair))])


def best_score(field):
    """The log score of the most probable map."""
    return log_scores(field, all_maps(field)).max()
