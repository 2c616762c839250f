"""Time the named peer on the job in a file, and put the result in its place."""

import sys
from importlib import import_module

import numpy as np

from benchmarks.peers import NOT_INSTALLED, best_of

name, path = sys.argv[1:]
try:
    peer = import_module(f"benchmarks.peers.{name}")
except ModuleNotFoundError:
    sys.exit(NOT_INSTALLED)
with np.load(path) as job:
    run = peer.prepare(job["log_potentials"], float(job["beta"]), int(job["steps"]))
np.savez(path, **best_of(run)._asdict())
