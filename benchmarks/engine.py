"""The speed of inference, beside other programs on the same simulated fields.

Fields are square grids with beta 0.5 and log site potentials from N(0, 0.5^2). Every peer's answer
is checked against ours. Run `python -m benchmarks.engine [--quick]`.
"""

import argparse
import time
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from math import isqrt

import numpy as np

from benchmarks.peers import Timing, best_of, grid_edges, numpy_bp, time_peer
from benchmarks.table import Row, targets
from hmrf_core.compiled import in_threads
from hmrf_core.inference.auto import infer
from hmrf_core.inference.bp import propagate
from hmrf_core.inference.chain import Chain, Sampler
from hmrf_core.inference.exact import eliminate
from hmrf_core.inference.field import Field
from hmrf_core.inference.mpe import most_probable
from hmrf_core.sites.graph import Graph

BETA = 0.5
PRECISION = 1e-4
_NAMES = {
    "numpy_bp": "NumPy",
    "fbgbp_bp": "fbgbp",
    "pgmax_bp": "PGMax",
    "pyagrum_exact": "pyAgrum",
    "thrml_gibbs": "thrml",
    "ortools_cut": "OR-Tools",
}
_MOST_FOR_PGMAX = 5e5
"""Sites times classes squared. Beyond it, PGMax takes minutes and gigabytes to compile."""


def rows(quick: bool = False) -> Iterator[Row]:
    """Every figure beside its target. A quick run leaves out the large fields."""
    for classes in (2, 5):
        for side in (100,) if quick else (100, 316, 1000):
            yield _propagation(grid_field(side, classes))
    for side in (14,) if quick else (14, 16):
        yield _elimination(grid_field(side, 2))
    for side in (100,) if quick else (100, 316):
        yield _gibbs(grid_field(side, 2))
    yield _cut(grid_field(316 if quick else 1000, 2))
    yield _automatic(grid_field(100, 5, beta=1.2))
    if not quick:
        yield _automatic(grid_field(1000, 2, beta=1.2))
        yield _automatic(grid_field(1000, 5, beta=1.2))
        yield _largest_exact()


def grid_field(side: int, classes: int, beta: float = BETA) -> Field:
    graph = Graph.from_pairs(side * side, grid_edges(side))
    log_potentials = np.random.default_rng(0).normal(0, 0.5, (graph.size, classes))
    return Field(graph, log_potentials, np.eye(classes), np.full(len(graph.edges), beta))


def _propagation(field: Field) -> Row:
    """Peers are told how few rounds suffice, while ours has to find out when to stop."""
    settled = propagate(field, tolerance=1e-10).probabilities
    steps = next(
        number
        for number, belief in enumerate(numpy_bp.rounds(_as_grid(field), BETA), start=1)
        if np.abs(numpy_bp.probabilities(belief) - settled).max() < PRECISION
    )
    ours = best_of(lambda: propagate(replace(field), 0.8 * PRECISION).probabilities)
    names = ["numpy_bp"]
    names += ["fbgbp_bp"] * (field.classes == 2)
    names += ["pgmax_bp"] * (field.size * field.classes**2 <= _MOST_FOR_PGMAX)
    peers = _peers(field, names, steps)
    np.testing.assert_allclose(ours.answer, settled, atol=PRECISION)
    for answer in _answers(peers):
        np.testing.assert_allclose(answer, settled, atol=1.1 * PRECISION)
    job = f"BP to 1e-4, {_shape(field)}" + " (PGMax not run)" * ("pgmax_bp" not in names)
    return _row(job, ours, peers, 3 if field.classes == 2 else 2)


def _elimination(field: Field) -> Row:
    """On a new graph each time, so that finding the order is timed too."""
    ours = best_of(lambda: eliminate(replace(field, graph=replace(field.graph))).probabilities)
    peers = _peers(field, ["pyagrum_exact"])
    for answer in _answers(peers):
        np.testing.assert_allclose(answer, ours.answer, atol=1e-9)
    return _row(f"Exact marginals, {_shape(field)}", ours, peers, 5)


def _largest_exact() -> Row:
    tracemalloc.start()
    start = time.perf_counter()
    eliminate(grid_field(20, 2))
    seconds, gigabytes = time.perf_counter() - start, tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()
    figure = f"{seconds:.2g} s, {gigabytes:.2f} GB"
    return Row("Exact marginals, 20 x 20, 2 classes", figure, "within 4 GB", gigabytes < 4)


def _gibbs(field: Field) -> Row:
    steps = 10_000_000 // field.size

    def run(seed: int) -> np.ndarray:
        chain = Chain(sampler, np.zeros(field.size), np.random.default_rng(seed))
        chain.run(steps)
        return chain.state

    def agreement(maps: np.ndarray) -> float:
        return float(np.equal(*maps[:, field.graph.edges].T).mean())

    sampler = Sampler(field, clusters=False)
    ours = best_of(lambda: np.array(in_threads(run, (0, 1))))
    peers = _peers(field, ["thrml_gibbs"], steps)
    for answer in _answers(peers):
        np.testing.assert_allclose(agreement(answer), agreement(ours.answer), atol=0.015)
    return _row(f"20 million Gibbs updates, {_shape(field)}", ours, peers, 2)


def _cut(field: Field) -> Row:
    ours = best_of(lambda: most_probable(replace(field)).classes)
    peers = _peers(field, ["ortools_cut"])
    for answer in _answers(peers):
        np.testing.assert_allclose(field.log_score(answer), field.log_score(ours.answer), atol=1e-3)
    return _row(f"MPE, {_shape(field)}", ours, peers, 2)


def _automatic(field: Field) -> Row:
    infer(grid_field(30, field.classes, field.weights[0]))
    start = time.perf_counter()
    method = infer(field).method
    seconds = time.perf_counter() - start
    return Row(f"`auto` at beta {field.weights[0]}, {_shape(field)}", f"{seconds:.2g} s ({method})")


def _as_grid(field: Field) -> np.ndarray:
    return field.log_potentials.reshape(isqrt(field.size), -1, field.classes)


def _shape(field: Field) -> str:
    return f"{isqrt(field.size)} x {isqrt(field.size)}, {field.classes} classes"


def _peers(field: Field, names: list[str], steps: int = 0) -> dict[str, Timing | None]:
    return {_NAMES[name]: time_peer(name, _as_grid(field), BETA, steps) for name in names}


def _answers(peers: dict[str, Timing | None]) -> list[np.ndarray]:
    return [timing.answer for timing in peers.values() if timing]


def _row(job: str, ours: Timing, peers: dict[str, Timing | None], target: float) -> Row:
    """A target is not counted as met while a peer is missing."""
    theirs = ", ".join(
        f"{name} {timing.seconds:.2g} s" if timing else f"{name} not installed"
        for name, timing in peers.items()
    )
    figure, met = f"{ours.seconds:.2g} s ({theirs})", None
    if times := [timing.seconds for timing in peers.values() if timing]:
        lead = min(times) / ours.seconds
        figure = f"{lead:.1f}x: {figure}"
        met = None if lead >= target and len(times) < len(peers) else lead >= target
    return Row(job, figure, f"{target}x", met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the large fields")
    print(targets(rows(parser.parse_args().quick)))
