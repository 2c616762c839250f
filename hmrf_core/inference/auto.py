"""Marginals by any method, and the choice between the methods."""

from typing import Literal, get_args

import numpy as np

from hmrf_core.errors import InputError
from hmrf_core.inference.bp import propagate
from hmrf_core.inference.exact import costs_at_most, eliminate
from hmrf_core.inference.field import Field, Marginals, Method
from hmrf_core.inference.sampling import sample_marginals
from hmrf_core.inference.trust import trusts_bp

__all__ = ["choose_method", "infer", "trusts_bp"]

_INSTANT = 5e5
"""Table entries that take a few milliseconds."""
_AS_QUICK_AS_SAMPLING = 5e7


def choose_method(field: Field) -> Method:
    """Exact where that is cheap, BP where it can be trusted, and sampling otherwise."""
    if costs_at_most(field, _INSTANT):
        return "exact"
    return "bp" if trusts_bp(field) else _without_bp(field)


def infer(field: Field, method: Method | Literal["auto"] = "auto", seed: int = 0) -> Marginals:
    """Each site's class probabilities. Only sampling uses the seed."""
    if method == "auto":
        marginals = infer(field, choose_method(field), seed)
        if marginals.method == "bp" and not marginals.converged:
            return infer(field, _without_bp(field), seed)
        return marginals
    if method == "exact":
        return Marginals(eliminate(field).probabilities, method, converged=True)
    if method == "bp":
        propagation = propagate(field, tolerance=1e-4 if field.size > 50_000 else 1e-7)
        return Marginals(propagation.probabilities, method, propagation.converged)
    if method == "sampling":
        return sample_marginals(field, np.random.default_rng(seed))
    raise InputError(f"There is no method {method!r}. Use auto, {', '.join(get_args(Method))}.")


def _without_bp(field: Field) -> Method:
    return "exact" if costs_at_most(field, _AS_QUICK_AS_SAMPLING) else "sampling"
