"""Other programs that do the engine's jobs, each timed in a process of its own.

A peer is a module with a function `prepare(log_potentials, beta, steps)`, for a square grid with
log potentials (side, side, classes). It does the set-up and returns the job to time. Peers run
in this interpreter if they are installed here, or else in one of those that the environment
variable HMRF_PEER_PYTHONS lists. docs/benchmarks/speed.md says how to install them.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

NOT_INSTALLED = 3
"""The exit status of a peer whose package is missing."""
_CHECKOUT = Path(__file__).parents[2]


class Timing(NamedTuple):
    seconds: float
    answer: Any


def best_of(job: Callable[[], Any], seconds: float = 1.5) -> Timing:
    """The shortest of as many runs as fit in the time, and of at least two: the first compiles."""
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < seconds:
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return Timing(min(times), answer)


def time_peer(name: str, log_potentials: np.ndarray, beta: float, steps: int = 0) -> Timing | None:
    """Time a peer in the first interpreter that has it. None if none has."""
    others = os.environ.get("HMRF_PEER_PYTHONS", "").split(os.pathsep)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "job.npz"
        np.savez(path, log_potentials=log_potentials, beta=beta, steps=steps)
        for python in [sys.executable, *(Path(other).absolute() for other in others if other)]:
            command = [str(python), "-m", "benchmarks.peers", name, str(path)]
            run = subprocess.run(command, cwd=_CHECKOUT, capture_output=True, text=True)
            if run.returncode == 0:
                with np.load(path) as result:
                    return Timing(float(result["seconds"]), result["answer"])
            if run.returncode != NOT_INSTALLED:
                raise RuntimeError(f"The peer {name} failed:\n{run.stderr}")
    return None


def grid_edges(side: int) -> np.ndarray:
    """(edges, 2): the pairs of sites that share an edge in a row-major grid."""
    sites = np.arange(side * side).reshape(side, side)
    pairs = (sites[:, :-1], sites[:, 1:]), (sites[:-1], sites[1:])
    return np.concatenate([np.column_stack([low.ravel(), high.ravel()]) for low, high in pairs])
