"""Does it pay to choose sites with the walk in mind? Three hours in simulated weed fields.

The sites, costs and speed are those of the `weeds` example. Each field is a new simulated one, with
patches from 25 to 70 m wide. Run `python -m benchmarks.travel [--fields N]`.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

from benchmarks.table import markdown
from data.make_examples import classes, noise
from hmrf_core.evaluation.comparison import mean_interval
from hmrf_core.evaluation.replay import STATIC, World, final, score
from hmrf_core.files.examples import load_example
from hmrf_core.planning.designs import fit_design
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.strategies import choose

BATCH = 5
OURS = f"With travel, adaptive in batches of {BATCH}"


def one_field(seed: int) -> dict[str, tuple[float, int]]:
    """The cells mapped correctly, and the cells counted, by each way of working."""
    problem = load_example("weeds").state.problem.but(seed=seed)
    rng, xy = np.random.default_rng(seed), problem.layout.xy
    density = noise(rng, rng.uniform(25, 70), (1.7, 1))(xy) + rng.normal(0, 0.15, len(xy))
    world = World(classes(density, rng.dirichlet([16, 11, 7, 5]).tolist()), seed)

    # The fixed designs are told how long each count will take, so that they use all their time.
    costs = problem.costs
    true_costs = costs.sites + costs.results[world.truth]
    told = problem.but(costs=replace(costs, sites=true_costs, results=0 * costs.results))
    ends = {
        OURS: final(problem, world, "auto", BATCH),
        "With travel, planned once and topped up": final(problem, world, STATIC),
        "Planned first, routed afterwards": world.visit(told, _routed_afterwards(problem, told)),
        "Lattice": world.visit(told, choose(told, None, "lattice")),
        "W transect": world.visit(told, choose(told, None, "transect")),
    }
    assert all(end.remaining > -1e-9 for end in ends.values())
    return {
        name: (score(end, world.truth).accuracy * len(xy), len(end.evidence))
        for name, end in ends.items()
    }


def _routed_afterwards(problem: Problem, told: Problem) -> Sample:
    """The largest sample, planned as if walking were free, whose shortest route fits."""
    blind = problem.but(fleet=None, remaining=np.inf)

    def design(draft, count):
        for site in choose(blind, count, "auto").sites:
            if not draft.allowed(np.array([site]))[0]:
                draft.reroute()
            draft.take([site])

    return fit_design(told, None, design).sample()


def table(fields: int) -> str:
    with ProcessPoolExecutor() as pool:
        outcomes = list(pool.map(one_field, range(fields)))
    runs = {name: np.array([outcome[name] for outcome in outcomes]) for name in outcomes[0]}
    rows = []
    for name, run in runs.items():
        margin = "{:.1f} ({:.1f} to {:.1f})".format(*mean_interval(runs[OURS][:, 0] - run[:, 0]))
        right, counted = run.mean(axis=0)
        rows.append([name, f"{counted:.1f}", f"{right:.1f}", "" if name == OURS else margin])
    header = ["way of working", "cells counted", "cells right", "lead of the first (95% interval)"]
    return markdown(header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=100)
    print(table(parser.parse_args().fields))
